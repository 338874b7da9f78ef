//! The shared folder. No path leads out of it, by `..` or by a link.
//!
//! Each error here is what a model should know, and completes a sentence that starts with the path.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cap_std::fs::{Dir, OpenOptions};

use crate::{StartError, buffer};

pub(super) const OUTSIDE: &str = "give a path from the shared folder, which stays inside it";
pub(super) const TOO_LARGE: &str = "is past the limit on the size of a call's files (`file_bytes`)";

/// The folder that the server shares with its user (`--files`). Clones share it.
#[derive(Clone, Debug)]
pub struct Folder {
    pub(super) root: Arc<Dir>,
    /// The paths of the new files that calls are about to write.
    reserved: Arc<Mutex<HashSet<PathBuf>>>,
    /// The most that one call may read, and the most that it may write.
    pub bytes_a_call: usize,
}

impl Folder {
    /// Opens the folder, from which one call may read at most `bytes_a_call`.
    pub fn open(path: &Path, bytes_a_call: usize) -> Result<Self, StartError> {
        let folder = Dir::open_ambient_dir(path, cap_std::ambient_authority());
        let folder =
            folder.map_err(|error| StartError::new(format!("--files {}: {error}", path.display())));
        Ok(Self { root: Arc::new(folder?), reserved: Arc::default(), bytes_a_call })
    }

    /// A file's bytes, which are taken from `room` if they fit it. It blocks.
    pub fn read(&self, path: &str, room: &mut usize) -> Result<Vec<u8>, String> {
        const NO_FILE: &str = "names a folder or a device, and no file";
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => "names no file in the shared folder".to_owned(),
            io::ErrorKind::PermissionDenied => format!("cannot be read: {OUTSIDE}"),
            kind => format!("cannot be read ({kind})"),
        };
        // Merely opening a device may act on it.
        if !self.root.metadata(path).map_err(failed)?.is_file() {
            return Err(NO_FILE.into());
        }
        // A pipe may have taken the file's place since, and opening one would wait for its writer.
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        let file = self.root.open_with(path, options.read(true)).map_err(failed)?;
        let opened = file.metadata().map_err(failed)?;
        if !opened.is_file() {
            return Err(NO_FILE.into());
        }
        let size = usize::try_from(opened.len()).ok().filter(|size| size <= room);
        let mut bytes = Vec::with_capacity(buffer::capacity(size.ok_or(TOO_LARGE)?));
        file.take((*room as u64).saturating_add(1)).read_to_end(&mut bytes).map_err(failed)?;
        *room = room.checked_sub(bytes.len()).ok_or(TOO_LARGE)?;
        Ok(bytes)
    }

    /// Whether it has a file at this path. It blocks.
    pub(crate) fn has(&self, path: &str) -> bool {
        self.root.is_file(path)
    }

    /// Saves bytes under a name that no file has, and gives that name. Neither the caller nor the API
    /// chooses it.
    pub(crate) fn save(
        &self,
        tool: &str,
        media_type: &str,
        bytes: &[u8],
    ) -> Result<String, String> {
        let stem: String =
            tool.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(64).collect();
        let random = uuid::Uuid::new_v4().simple().to_string();
        let name = format!("{stem}-{}.{}", &random[..12], extension(media_type));
        self.reserve(&name)?.write(bytes)?;
        Ok(name)
    }

    pub(super) fn reserved(&self) -> MutexGuard<'_, HashSet<PathBuf>> {
        self.reserved.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The subtype where that is an extension of the type, as `png` is, and else `bin`.
fn extension(media_type: &str) -> &str {
    let subtype = media_type.rsplit('/').next().unwrap_or_default();
    let is_extension = mime_guess::from_ext(subtype).iter_raw().any(|known| known == media_type);
    if is_extension { subtype } else { "bin" }
}

//! The shared folder. No path leads out of it, by `..` or by a link.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::{Dir, OpenOptions};

use crate::StartError;

/// The folder that the server shares with its user (`--files`). Clones share it.
#[derive(Clone, Debug)]
pub struct Folder {
    root: Arc<Dir>,
    /// The most that one call may read.
    pub(crate) bytes_a_call: usize,
}

impl Folder {
    /// Opens the folder, from which one call may read at most `bytes_a_call`.
    pub fn open(path: &Path, bytes_a_call: usize) -> Result<Self, StartError> {
        let folder = Dir::open_ambient_dir(path, cap_std::ambient_authority());
        let folder =
            folder.map_err(|error| StartError::new(format!("--files {}: {error}", path.display())));
        Ok(Self { root: Arc::new(folder?), bytes_a_call })
    }

    /// A file's bytes if they are at most `most`, or what a model should know of the failure.
    pub(crate) fn read(&self, path: &str, most: usize) -> Result<Vec<u8>, String> {
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => "names no file in the shared folder".to_owned(),
            io::ErrorKind::PermissionDenied => {
                "cannot be read: give a path from the shared folder, which stays inside it"
                    .to_owned()
            }
            kind => format!("cannot be read ({kind})"),
        };
        // Opening a pipe would wait for its writer.
        if !self.root.metadata(path).map_err(failed)?.is_file() {
            return Err("names a folder or a device, and no file".into());
        }
        let mut bytes = Vec::new();
        let file = self.root.open(path).map_err(failed)?;
        file.take(most as u64 + 1).read_to_end(&mut bytes).map_err(failed)?;
        if bytes.len() > most {
            return Err("is past the limit on the size of a call's files (`file_bytes`)".into());
        }
        Ok(bytes)
    }

    /// Saves bytes under a name that no file has, and gives that name. Neither the caller nor the API
    /// chooses it.
    pub(crate) fn save(&self, tool: &str, media_type: &str, bytes: &[u8]) -> io::Result<String> {
        let stem: String =
            tool.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(64).collect();
        let random = uuid::Uuid::new_v4().simple().to_string();
        let name = format!("{stem}-{}.{}", &random[..12], extension(media_type));
        let mut file =
            self.root.open_with(&name, OpenOptions::new().write(true).create_new(true))?;
        if let Err(error) = file.write_all(bytes) {
            let _ = self.root.remove_file(&name);
            return Err(error);
        }
        Ok(name)
    }
}

/// The subtype where that is an extension of the type, as `png` is, and else `bin`.
fn extension(media_type: &str) -> &str {
    let subtype = media_type.rsplit('/').next().unwrap_or_default();
    let is_extension = mime_guess::from_ext(subtype).iter_raw().any(|known| known == media_type);
    if is_extension { subtype } else { "bin" }
}

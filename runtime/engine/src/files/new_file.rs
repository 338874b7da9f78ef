//! A new file in the shared folder. It appears whole or not at all, and replaces nothing.

use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::{Dir, File, OpenOptions};

use super::Folder;
use super::folder::{OUTSIDE, TOO_LARGE};

const TAKEN: &str = "is taken, and no file is ever replaced: give a new name";

/// A path at which there was no file. No other call gets it until this is dropped.
#[derive(Debug)]
pub struct NewFile {
    folder: Folder,
    path: PathBuf,
}

impl Folder {
    /// Reserves a path, if a new file can be written there. It blocks.
    pub fn reserve(&self, path: &str) -> Result<NewFile, String> {
        let is_step = |step: &Component<'_>| *step != Component::CurDir;
        let steps: PathBuf = Path::new(path).components().filter(is_step).collect();
        // Behind a folder that is yet to be made, the system could not tell where `..` leads.
        if !steps.components().all(|step| matches!(step, Component::Normal(_))) {
            return Err(format!("cannot be written: {OUTSIDE}, with no `..`"));
        }
        let is_named =
            steps.file_name().is_some_and(|name| path.ends_with(&*name.to_string_lossy()));
        if !is_named || path.contains(char::is_control) {
            return Err("is no name for a file".into());
        }
        if !self.reserved().insert(steps.clone()) {
            return Err(TAKEN.into());
        }
        let file = NewFile { folder: self.clone(), path: steps };
        match self.root.symlink_metadata(&file.path) {
            Ok(_) => return Err(TAKEN.into()),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(failure(&error)),
        }
        // A folder that takes no file must show before the API is asked for one.
        file.draft().map_err(|error| failure(&error))?;
        Ok(file)
    }
}

impl NewFile {
    /// Its path from the shared folder.
    pub fn path(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    /// Writes the file, and makes the folders that lead to it. It blocks.
    pub fn write(&self, bytes: &[u8]) -> Result<(), String> {
        if bytes.len() > self.folder.bytes_a_call {
            return Err(TOO_LARGE.into());
        }
        self.put(bytes).map_err(|error| failure(&error))
    }

    fn put(&self, bytes: &[u8]) -> io::Result<()> {
        let (root, (draft, mut file)) = (&self.folder.root, self.draft()?);
        file.write_all(bytes)?;
        // Some file systems report a full disk only now.
        file.sync_data()?;
        drop(file);
        root.create_dir_all(self.path.parent().unwrap_or(Path::new("")))?;
        // A link fails if the name has been taken since, where a rename would replace that file.
        match draft.folder.hard_link(&draft.name, root, &self.path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {}
            linked => return linked,
        }
        // On a file system with no links, an empty file claims the name for the rename.
        create(root, &self.path)?;
        draft.folder.rename(&draft.name, root, &self.path).inspect_err(|_| {
            let _ = root.remove_file(&self.path);
        })
    }

    /// An empty file in the nearest folder that exists, and so on the same file system.
    fn draft(&self) -> io::Result<(Draft, File)> {
        let root = &self.folder.root;
        let mut around = self.path.ancestors().skip(1);
        let nearest = around.find(|path| root.symlink_metadata(path).is_ok());
        let folder = root.open_dir(nearest.unwrap_or(Path::new(".")))?;
        let name = format!(".toolsmith-{}.part", uuid::Uuid::new_v4().simple());
        let file = create(&folder, Path::new(&name))?;
        Ok((Draft { folder, name }, file))
    }
}

impl Drop for NewFile {
    fn drop(&mut self) {
        self.folder.reserved().remove(&self.path);
    }
}

/// The temporary name of a file that is being written. Dropping it removes that name.
struct Draft {
    folder: Dir,
    name: String,
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = self.folder.remove_file(&self.name);
    }
}

fn create(folder: &Dir, path: &Path) -> io::Result<File> {
    folder.open_with(path, OpenOptions::new().write(true).create_new(true))
}

fn failure(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::AlreadyExists => TAKEN.into(),
        // The system's own refusal has a code, and that of a path which leads outside has none.
        ErrorKind::PermissionDenied if error.raw_os_error().is_none() => {
            format!("cannot be written: {OUTSIDE}")
        }
        kind => format!("cannot be written ({kind})"),
    }
}

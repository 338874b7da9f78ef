//! A package's own files, which the generator copies into the crates that it writes.

pub use include_dir;

/// One of the runtime's packages.
#[derive(Debug)]
pub struct Source {
    /// As it was written, or as `cargo package` rewrote it.
    pub manifest: &'static str,
    pub src: include_dir::Dir<'static>,
}

impl Source {
    /// Every file under `src`.
    pub fn files(&'static self) -> Vec<&'static include_dir::File<'static>> {
        let (mut files, mut folders) = (Vec::new(), vec![&self.src]);
        while let Some(folder) = folders.pop() {
            files.extend(folder.files());
            folders.extend(folder.dirs());
        }
        files
    }
}

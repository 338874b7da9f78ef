//! A generated crate and its folder, as `generate` and `cargo xtask regen` report on them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::emit::{self, Changes, Files, Runtime};
use crate::wording::count;
use crate::{Diagnostic, Model};

/// A crate's files, in memory.
#[derive(Debug)]
pub struct Generated(Files);

impl Generated {
    /// `runtime_path` goes into the manifest as it is.
    pub fn new(model: &Model, runtime_path: Option<&Path>) -> Result<Self, Diagnostic> {
        Self::with(model, &runtime_path.map_or(Runtime::Copy, |path| Runtime::Path(path.into())))
    }

    pub(super) fn with(model: &Model, runtime: &Runtime) -> Result<Self, Diagnostic> {
        emit::emit(model, runtime).map(Self)
    }

    /// Brings the folder up to date.
    pub fn write(&self, out: &Path) -> Result<Drift, Diagnostic> {
        self.0.write(out).map(Drift)
    }

    /// What `write` would do.
    pub fn check(&self, out: &Path) -> Result<Drift, Diagnostic> {
        self.0.check(out).map(Drift)
    }

    /// Whether toolsmith wrote every file in the folder, so that nothing is lost with it.
    pub fn is_only_output(out: &Path) -> bool {
        // Against a crate with no files, all that was generated is left over.
        let Ok(ours) = Files::default().check(out) else { return false };
        let ours = ours.removed.len() + ours.written.len();
        count_files(out).is_ok_and(|found| found <= ours)
    }
}

/// How a folder differs, or differed, from the generated files.
#[derive(Debug)]
pub struct Drift(Changes);

impl Drift {
    /// Whether the folder is up to date.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `Cargo.toml` is among the files.
    pub fn touches_manifest(&self) -> bool {
        self.0.written.iter().any(|file| file == Path::new("Cargo.toml"))
    }

    /// What was done, in a few words.
    pub fn summary(&self) -> String {
        match (self.0.written.len(), self.0.removed.len()) {
            (0, 0) => "up to date".to_owned(),
            (written, 0) => format!("{} written", count(written, "file")),
            (written, removed) => format!("{} written, {removed} removed", count(written, "file")),
        }
    }

    /// A line for each file, under the folder `out`.
    pub fn stale_files(&self, out: &Path) -> String {
        let line = |state, file: &PathBuf| format!("{state}: {}\n", out.join(file).display());
        let stale = self.0.written.iter().map(|file| line("stale", file));
        stale.chain(self.0.removed.iter().map(|file| line("left over", file))).collect()
    }
}

fn count_files(folder: &Path) -> io::Result<usize> {
    let in_entry = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        if entry.file_type()?.is_dir() { count_files(&entry.path()) } else { Ok(1) }
    };
    fs::read_dir(folder)?.map(in_entry).sum()
}

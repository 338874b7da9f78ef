//! What the tests share.

pub(crate) mod recorder;
pub(crate) mod server;
pub(crate) mod values;
pub(crate) mod workspace;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// A path under `generator/tests`.
pub(crate) fn tests_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(relative)
}

/// The files of one of the tests' folders, by their names without the extension.
pub(crate) fn listed(folder: &str) -> BTreeMap<String, PathBuf> {
    let paths = fs::read_dir(tests_path(folder)).unwrap().map(|entry| entry.unwrap().path());
    let stem = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let listed: BTreeMap<_, _> = paths.map(|path| (stem(&path), path)).collect();
    assert!(!listed.is_empty(), "{folder} is empty");
    listed
}

/// Every file under a folder, by its path from there.
pub(crate) fn files_under(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let name = path.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/");
            files.insert(name, fs::read(path).unwrap());
        }
    }
    files
}

/// A command that none of the developer's own settings reach.
pub(crate) fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("TOOLSMITH_") {
            command.env_remove(name);
        }
    }
    command
}

pub(crate) fn serve(source: &Path) -> Command {
    let mut serve = command(env!("CARGO_BIN_EXE_toolsmith"));
    serve.arg("serve").arg(source);
    serve
}

pub(crate) fn generate(source: &Path, out: &Path, name: &str) -> Command {
    let mut generate = command(env!("CARGO_BIN_EXE_toolsmith"));
    generate.arg("generate").arg(source).arg("--out").arg(out).args(["--name", name]);
    generate
}

pub(crate) fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder);
    cargo
}

#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{command:?} failed:\n{out}{err}");
    output
}

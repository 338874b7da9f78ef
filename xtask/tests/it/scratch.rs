//! A workspace with the real runtime's manifest, and specs of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A document with one GET for each of these names.
pub(crate) fn document(operations: &[&str]) -> String {
    let paths = operations.iter().map(|name| {
        format!(
            "  /{name}:\n    get: {{operationId: {name}, summary: Get {name}, responses: {{}}}}\n"
        )
    });
    format!(
        "openapi: 3.0.3\ninfo: {{title: Zoo, version: '1'}}\npaths:\n{}",
        paths.collect::<String>()
    )
}

pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    /// Has `specs/zoo`, with the operations `cats` and `dogs`, and its crate.
    pub(crate) fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        let real = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        scratch.write("Cargo.lock", &fs::read_to_string(real.join("Cargo.lock")).unwrap());
        // The runtime's tests need the generator, which is not here.
        let folders = fs::read_dir(real.join("runtime")).unwrap();
        for folder in folders.map(|entry| entry.unwrap().file_name()).chain([".".into()]) {
            let package = format!("runtime/{}", folder.display());
            if let Ok(manifest) = fs::read_to_string(real.join(&package).join("Cargo.toml")) {
                let library = manifest.split("[dev-dependencies]").next().unwrap();
                scratch.write(&format!("{package}/Cargo.toml"), library);
                scratch.write(&format!("{package}/src/lib.rs"), "");
            }
        }
        let manifest = "[workspace]\nresolver = '3'\nmembers = ['generated/*']\n[workspace.lints]";
        scratch.write("Cargo.toml", manifest);
        scratch.write("xtask/Cargo.toml", "");
        scratch.spec("zoo", &["cats", "dogs"]);
        assert!(scratch.xtask("regen", 0).contains("== zoo\nThe server is new."));
        scratch
    }

    pub(crate) fn spec(&self, name: &str, operations: &[&str]) {
        self.write(&format!("specs/{name}/openapi.yaml"), &document(operations));
        self.write(&format!("specs/{name}/toolsmith.toml"), "spec = 'openapi.yaml'");
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub(crate) fn write(&self, file: &str, content: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
    }

    pub(crate) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    #[track_caller]
    pub(crate) fn xtask(&self, arguments: &str, status: i32) -> String {
        self.run(env!("CARGO_BIN_EXE_xtask"), arguments, status)
    }

    /// Returns standard output, then standard error. The arguments are separated by spaces.
    #[track_caller]
    pub(crate) fn run(&self, program: &str, arguments: &str, status: i32) -> String {
        let mut command = Command::new(program);
        // Under a git hook these would name the real repository.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(variable);
        }
        let output =
            command.args(arguments.split(' ')).current_dir(self.0.path()).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{printed}");
        printed
    }
}

#[track_caller]
pub(crate) fn assert_has(printed: &str, texts: &[&str]) {
    for text in texts {
        assert!(printed.contains(text), "no {text:?} in:\n{printed}");
    }
}

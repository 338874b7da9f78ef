//! Every fixture's crate, compiled in one scratch workspace by one run of cargo.
//!
//! The workspace is an app that holds several generated crates: the first has the copy of the
//! runtime, and the others name that copy. Its one program, `probe`, reports on them all.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{cargo, command, files_under, generate, listed, succeed, tests_path};

/// The fixture whose crate holds the runtime, and whose own binary is built.
pub(crate) const FIRST: &str = "pets";

pub(crate) static WORKSPACE: LazyLock<Workspace> = LazyLock::new(Workspace::build);

pub(crate) struct Workspace {
    root: PathBuf,
    /// The project's own, so that dependencies are compiled once.
    target: PathBuf,
    /// What cargo and rustc printed.
    pub(crate) build_log: String,
}

impl Workspace {
    fn build() -> Self {
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let root = scratch.join("fixtures");
        fs::create_dir_all(&root).unwrap();
        // Some test runners give each test a process of its own.
        let lock = fs::File::create(root.join("building")).unwrap();
        lock.lock().unwrap();

        let (mut dependencies, mut crates) = (String::new(), String::new());
        for (name, source) in listed("fixtures") {
            let mut generate = generate(&source, &root.join(&name), &name);
            if name != FIRST {
                generate.args(["--runtime-path", &format!("../{FIRST}/runtime")]);
            }
            succeed(generate.current_dir(&root));
            dependencies += &format!("{name}-mcp = {{ path = \"{name}\" }}\n");
            crates += &format!("{name}_mcp: [{}],\n", structs(&root.join(&name)).join(", "));
        }
        let manifest = format!(
            include_str!("../probe/manifest.toml"),
            main = tests_path("it/probe/main.rs"),
            dependencies = dependencies,
        );
        update(&root.join("Cargo.toml"), &manifest);
        update(&root.join("crates.rs"), &format!("crates! {{\n{crates}}}\n"));
        fs::copy(root.join(FIRST).join("Cargo.lock"), root.join("Cargo.lock")).unwrap();

        let target = scratch.parent().unwrap().to_owned();
        let mut workspace = Self { root, target, build_log: String::new() };
        let packages = ["--package", "probe", "--package", &format!("{FIRST}-mcp")];
        let built = succeed(workspace.cargo().arg("build").args(packages));
        workspace.build_log = String::from_utf8(built.stderr).unwrap();
        workspace
    }

    pub(crate) fn cargo(&self) -> Command {
        let mut cargo = cargo(&self.root);
        cargo.env("CARGO_TARGET_DIR", &self.target);
        cargo
    }

    pub(crate) fn folder(&self, fixture: &str) -> PathBuf {
        self.root.join(fixture)
    }

    pub(crate) fn program(&self, name: &str) -> Command {
        command(self.target.join("debug").join(name))
    }

    /// `probe`, set to do `task` with a fixture's crate.
    pub(crate) fn probe(&self, task: &str, fixture: &str) -> Command {
        let mut probe = self.program("probe");
        probe.env("PROBE_TASK", task).env("PROBE_API", fixture);
        probe
    }
}

/// The path of each tool's struct in a generated crate.
fn structs(folder: &Path) -> Vec<String> {
    let mut paths = Vec::new();
    for (file, code) in files_under(&folder.join("src")) {
        let module = file.trim_end_matches(".rs");
        let exported = str::from_utf8(&code).unwrap().lines().filter_map(|line| {
            line.strip_prefix("pub use ")?.strip_suffix(';')?.rsplit("::").next()
        });
        paths.extend(exported.filter(|_| module != "lib").map(|name| format!("{module}::{name}")));
    }
    paths
}

/// Leaves a file that has not changed alone, so that cargo does too.
fn update(path: &Path, content: &str) {
    if fs::read_to_string(path).ok().as_deref() != Some(content) {
        fs::write(path, content).unwrap();
    }
}

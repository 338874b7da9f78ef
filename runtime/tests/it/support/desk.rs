//! A server with a shared folder, in front of `desk.yaml`.

use std::fs;
use std::path::PathBuf;
use std::process::Output;

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use super::server::program;
use super::{Launch, Mock, Reply, Served, within_time};

pub(crate) struct Desk {
    pub api: Mock,
    pub server: Served,
    /// Holds the shared folder, and a private file beside it.
    pub home: TempDir,
}

const DOCUMENT: &str = include_str!("desk.yaml");

impl Desk {
    pub(crate) async fn start(config: &str) -> Self {
        let (api, home) = (Mock::start().await, TempDir::new().unwrap());
        let shared = home.path().join("shared");
        fs::create_dir(&shared).unwrap();
        fs::write(home.path().join("private.txt"), "private").unwrap();
        let launch = Launch::new(&api.url, config).file("shop.yaml", DOCUMENT);
        let server = launch.args(&["--files", shared.to_str().unwrap()]).start().await;
        Self { api, server, home }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join("shared").join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names in a folder, in order. `""` is the shared one.
    pub(crate) fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Makes links that lead out of the folder. Each text that it returns leads there too, if a
    /// file's name is added to it.
    pub(crate) fn ways_out(&self) -> [String; 5] {
        std::os::unix::fs::symlink("..", self.path("door")).unwrap();
        for name in ["private.txt", "new.txt"] {
            let link = self.path(&format!("link-{name}"));
            std::os::unix::fs::symlink(self.home.path().join(name), link).unwrap();
        }
        let absolute = format!("{}/", self.home.path().display());
        ["../", "absent/../../", &absolute, "door/", "link-"].map(str::to_owned)
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.server.client().call(tool, arguments).await
    }

    /// The message of a call that is refused before anything is sent.
    pub(crate) async fn refusal(&self, tool: &str, arguments: Value) -> String {
        self.api.take();
        let refusal = self.call(tool, arguments).await.refusal();
        assert!(self.api.take().is_empty(), "it was sent");
        refusal["message"].as_str().unwrap().to_owned()
    }

    /// `toolsmith call`, in a process whose writes to a file fail after a few KiB, as on a full disk.
    pub(crate) async fn call_on_a_full_disk(&self, tool: &str, arguments: Value) -> Output {
        fs::write(self.home.path().join("desk.yaml"), DOCUMENT).unwrap();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"trap "" XFSZ; ulimit -f 8; exec "$0" "$@""#]).arg(program());
        command.args(["call", "desk.yaml", tool, &arguments.to_string()]);
        command.args(["--files", "shared", "--base-url", &self.api.url]);
        let output = command.current_dir(&self.home).env_clear().output();
        within_time("the call's exit", output).await.unwrap()
    }
}

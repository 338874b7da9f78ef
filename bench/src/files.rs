//! The memory that a large file takes on its way out of the API and back in.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use crate::api::{Api, LARGE_BYTES, LAST_FIELD};
use crate::client::{Connection, Target, Work};
use crate::process::{Running, free_port};

/// One server's peaks, in MiB.
pub(crate) struct Passage {
    pub what: &'static str,
    pub idle: f64,
    pub peak: f64,
}

impl Passage {
    /// What the server grew by, as a multiple of the file's size.
    pub(crate) fn ratio(&self) -> f64 {
        (self.peak - self.idle) * f64::from(1 << 20) / LARGE_BYTES as f64
    }
}

/// Each passage has a new `toolsmith serve`, which saves a file and then sends it.
pub(crate) async fn measure(program: &Path, work: &Path, api: &Api) -> Result<Vec<Passage>> {
    eprintln!("measuring files");
    let (document, folder) = (work.join("files.yaml"), work.join("shared"));
    fs::write(&document, include_str!("../assets/files.yaml"))?;
    let as_body = json!({"_body_file": "file"});
    let mut passages = Vec::new();
    for (what, source, sink, arguments) in [
        ("JSON, by `_save` and `_body_file`", "list", "json", as_body.clone()),
        ("Text, by `_save` and `_body_file`", "list", "text", as_body),
        (
            "Bytes, by `_save` and a part's `path`",
            "blob",
            "upload",
            json!({"file": {"path": "file"}}),
        ),
    ] {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        let (port, mut command) = (free_port()?, Command::new(program));
        command.arg("serve").arg(&document).args(["--base-url", &api.url, "--files"]).arg(&folder);
        let server =
            Running::start(command.arg(format!("--listen=127.0.0.1:{port}")), port).await?;
        let idle = server.peak_mebibytes()?;
        call(port, source, json!({"_save": "file"}), "media_type").await?;
        call(port, sink, arguments, LAST_FIELD).await?;
        passages.push(Passage { what, idle, peak: server.peak_mebibytes()? });
    }
    Ok(passages)
}

async fn call(port: u16, tool: &str, arguments: Value, wanted: &str) -> Result<()> {
    Connection::open(&Target::new(port, Work::call(tool, arguments, wanted))).await?.send().await
}

//! Generates and builds our servers as a user would: outside the workspace, in release.

use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;

use crate::client::Work;
use crate::measure::{Contender, Document, Family};
use crate::nginx;
use crate::process::{cargo, free_port, run};

const TOOL: &str = "repos_get";

pub(crate) struct Toolsmith {
    program: PathBuf,
    /// The workspace's own, so that dependencies are shared where they can be.
    target: PathBuf,
    work: PathBuf,
}

impl Toolsmith {
    pub(crate) fn new(built: Option<PathBuf>, work: &Path) -> Result<Self> {
        let target = path::absolute(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))?;
        if built.is_none() {
            eprintln!("building toolsmith");
            run(cargo().args(["build", "--release", "--package", "toolsmith"]))?;
        }
        let program = built.unwrap_or_else(|| target.join("release/toolsmith"));
        Ok(Self { program, target, work: work.to_owned() })
    }

    /// The folder of the crate, and the CPU that writing it took.
    pub(crate) fn generate(&self, document: &Path) -> Result<(PathBuf, Duration)> {
        let folder = self.work.join("crate");
        let time = run(Command::new(&self.program)
            .arg("generate")
            .arg(document)
            .args(["--name", "measured", "--out"])
            .arg(&folder))?;
        Ok((folder, time))
    }

    pub(crate) fn compile(&self, folder: &Path, arguments: &[&str]) -> Result<Duration> {
        let mut build = cargo();
        build.arg("build").args(arguments).arg("--target-dir").arg(&self.target);
        // What an earlier build left must not make a later one look quick.
        run(build.env("CARGO_INCREMENTAL", "0").current_dir(folder))
    }

    pub(crate) fn contenders(&self, document: &Document, api: &str) -> Result<Vec<Contender>> {
        let host = self.host(document)?;
        let mut ways = vec![
            ("", "alone", Work::Call(TOOL)),
            (", embedded", "embedded", Work::Call(TOOL)),
            (", revision 2026-07-28", "alone", Work::StatelessCall(TOOL)),
            (", key lookup and rate limit", "auth", Work::Call(TOOL)),
            (", `fields`", "alone", Work::ShapedCall(TOOL)),
            (", both", "auth", Work::ShapedCall(TOOL)),
        ];
        ways.extend(document.is_large.then_some((", a search", "alone", Work::Search)));
        let contender = |(suffix, mode, work): (&str, &str, Work)| {
            let port = free_port()?;
            let mut command = Command::new(&host);
            command.env("MODE", mode).env("ANSWER", nginx::answer());
            command.env("TOOLSMITH_LISTEN", format!("127.0.0.1:{port}")).args(["--base-url", api]);
            if mode == "auth" {
                command.args(["--reads-per-minute", "1000000000"]);
            }
            let family = if mode != "auth" && work == Work::Call(TOOL) {
                Family::Ours
            } else {
                Family::OursWithMore
            };
            Ok(Contender {
                name: format!("toolsmith{suffix}"),
                document: document.name,
                family,
                command,
                port,
                work,
            })
        };
        ways.into_iter().map(contender).collect()
    }

    fn host(&self, document: &Document) -> Result<PathBuf> {
        eprintln!("building the server of the {} document", document.name);
        let (folder, _) = self.generate(&document.file)?;
        fs::write(folder.join("src/main.rs"), include_str!("../assets/host.rs"))?;
        run(cargo()
            .args(["add", "--no-default-features", "axum@0.8", "tokio@1"])
            .current_dir(&folder))?;
        self.compile(&folder, &["--release"])?;
        let host = self.work.join(format!("host-{}", document.name));
        fs::copy(self.target.join("release/measured-mcp"), &host)?;
        Ok(host)
    }
}

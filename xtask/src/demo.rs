//! `cargo xtask demo`: from the records API's document to its running MCP server.

use anyhow::Context;

use crate::regen::Regen;
use crate::workspace::Workspace;

#[derive(Debug, clap::Args)]
pub(crate) struct Demo {
    /// The port on loopback; 0 takes any free one
    #[arg(long, default_value_t = 8740)]
    port: u16,
}

impl Demo {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        Regen::default().run()?;
        let mut cargo = Workspace::locate()?.cargo();
        cargo.args(["run", "--package", "records", "--", "demo", "--data", "target/demo"]);
        cargo.args(["--port", &self.port.to_string()]);

        // The server takes this process's place, so that a signal to it leaves nothing running.
        #[cfg(unix)]
        let status: std::io::Result<std::process::ExitStatus> =
            Err(std::os::unix::process::CommandExt::exec(&mut cargo));
        #[cfg(not(unix))]
        let status = cargo.status();
        anyhow::ensure!(status.context("cannot run cargo")?.success(), "the demo failed");
        Ok(())
    }
}

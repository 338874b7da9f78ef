//! `cargo xtask bench`: the benchmark is a package of its own, since its load must come from a
//! release build.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Context;

use crate::workspace::Workspace;

#[derive(Debug, clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Bench {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    options: Vec<OsString>,
}

impl Bench {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        let mut cargo = Workspace::locate()?.cargo();
        cargo.args(["run", "--release", "--package", "toolsmith-bench", "--"]).args(self.options);
        let status = cargo.status().context("cannot run cargo")?;
        Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

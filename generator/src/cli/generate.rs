//! `toolsmith generate`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::fetch::FetchFlags;
use super::{Generated, Source, status, terminal};
use crate::Diagnostic;
use crate::emit::Runtime;
use crate::wording::count;

#[derive(Debug, clap::Args)]
pub(super) struct Generate {
    #[command(flatten)]
    source: Source,
    /// The crate's folder: new, empty, or an earlier output
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write nothing, and fail if the crate is not up to date
    #[arg(long)]
    check: bool,
    /// Depend on the runtime at this path (absolute, or relative to the crate), not on a copy
    #[arg(long, value_name = "DIR", group = "runtime")]
    runtime_path: Option<PathBuf>,
    /// Depend on the runtime in this git repository, not on a copy
    #[arg(long, value_name = "URL", group = "runtime")]
    runtime_git: Option<String>,
    /// The commit or tag of --runtime-git, in place of its default branch
    #[arg(long, value_name = "REV", requires = "runtime_git")]
    #[arg(conflicts_with_all = ["runtime_path", "runtime_version"])]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    runtime_rev: Option<String>,
    /// Depend on this version's runtime from crates.io, not on a copy
    #[arg(long, group = "runtime")]
    runtime_version: bool,
    #[command(flatten)]
    fetch: FetchFlags,
}

impl Generate {
    pub(super) fn run(self) -> Result<ExitCode, Diagnostic> {
        let runtime = match (self.runtime_path, self.runtime_git) {
            (Some(path), _) => Runtime::Path(path),
            (_, Some(url)) => Runtime::git(&url, self.runtime_rev)?,
            _ if self.runtime_version => Runtime::Registry,
            _ => Runtime::Copy,
        };
        let model = self.source.read(&self.fetch.fetcher())?;
        terminal::warn(&model);
        let generated = Generated::with(&model, &runtime)?;
        let out = self.out.display();

        if self.check {
            let drift = generated.check(&self.out)?;
            if drift.is_empty() {
                terminal::print(format!("{out} is up to date\n"))?;
            } else {
                terminal::print(drift.stale_files(&self.out))?;
                terminal::report(format!(
                    "error: {out} is out of date\n  = help: run the same command without `--check`"
                ));
            }
            return Ok(status(drift.is_empty()));
        }

        let drift = generated.write(&self.out)?;
        let tools = count(model.api.tools.len(), "tool");
        terminal::print(format!(
            "{}-mcp in {out}: {tools}, {}\n",
            model.api.name,
            drift.summary()
        ))?;
        if let Runtime::Path(path) = runtime
            && !self.out.join(&path).join("Cargo.toml").is_file()
        {
            terminal::report(format!(
                "warning: there is no runtime at {}\n  = help: a relative `--runtime-path` starts \
                 from the generated crate",
                self.out.join(path).display()
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}

//! `toolsmith diff`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::fetch::{FetchFlags, Fetcher};
use super::source::Overrides;
use super::{Source, status, terminal};
use crate::Diagnostic;
use crate::diff::{Contract, Format, Report};

#[derive(Debug, clap::Args)]
pub(super) struct Diff {
    /// What agents use today: a document, its URL, a toolsmith.toml, or a generated crate's folder
    old: PathBuf,
    /// What is to replace it, in any of those forms
    new: PathBuf,
    /// How to print the changes
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    fetch: FetchFlags,
}

impl Diff {
    pub(super) fn run(self) -> Result<ExitCode, Diagnostic> {
        let fetcher = self.fetch.fetcher();
        if is_crate(&self.old) && is_crate(&self.new) && !self.overrides.set.is_empty() {
            return Err(Diagnostic::new("--set", "a generated crate has no config to change"));
        }
        let (old, new) = (self.contract(&self.old, &fetcher)?, self.contract(&self.new, &fetcher)?);
        let report = Report::new(&old, &new);
        terminal::print(report.render(if self.json { Format::Json } else { self.format }))?;
        Ok(status(!report.is_breaking()))
    }

    fn contract(&self, source: &Path, fetcher: &Fetcher) -> Result<Contract, Diagnostic> {
        if is_crate(source) {
            Contract::of_crate(source)
        } else {
            Contract::of_model(&Source::of(source, &self.overrides).read(fetcher)?)
        }
    }
}

fn is_crate(source: &Path) -> bool {
    [".toolsmith", "Cargo.toml"].iter().any(|file| source.join(file).is_file())
}

//! `toolsmith verify`: tries the reads on the running API, and reports where it differs from its
//! document.
//!
//! `run` chooses what to call next. `arguments` fills a call with values that `known` has gathered
//! from earlier answers, `trial` makes the call, and `answers` judges what came. `lists` then has
//! `walk` follow each list, and `experiments` look for a better rule where that fails. Every request
//! goes through the server's own engine and through `meter`, and `vitals` ends a hopeless run.

mod answers;
mod arguments;
mod experiments;
mod fix;
mod known;
mod lists;
mod meter;
mod read;
mod report;
mod run;
mod trial;
mod vitals;
mod walk;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use toolsmith_runtime::{Effect, Settings};

use super::doctor::Setup;
use super::fetch::DocumentFlags;
use super::{Source, base_url, call, status, terminal};
use crate::{Diagnostic, Model, load, lower, normalise};
use arguments::Given;
use read::Read;
use report::{Report, Status};

const LIKELY_READ: &str = "it is a POST that is named like a read: if it changes nothing, follow the advice of `toolsmith inspect`";

#[derive(Debug, clap::Args)]
#[command(mut_args = call::hide_unless_it_bears_on_a_call)]
pub(super) struct Verify {
    #[command(flatten)]
    source: Source,
    /// A value for every argument of this name, or with TOOL.NAME for one tool's. May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    with: Vec<(String, String)>,
    /// The most requests to send
    #[arg(long, value_name = "COUNT", default_value = "500")]
    max_requests: NonZeroUsize,
    /// Add the paging rules that were proved to the toolsmith.toml
    #[arg(long, conflicts_with = "dry_run")]
    fix: bool,
    /// List the tools that it would call, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON, with every tool's outcome
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    document: DocumentFlags,
    #[command(flatten)]
    settings: Settings,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("it takes NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Verify {
    pub(super) fn run(self) -> Result<ExitCode, Diagnostic> {
        if self.fix && !load::is_config(&self.source.source) {
            return Err(Diagnostic::new(
                self.source.label(),
                "--fix needs a toolsmith.toml to write to",
            )
            .help("make one with `toolsmith init DOCUMENT`"));
        }
        let fetcher = self.document.fetcher(&self.settings);
        let mut config = self.source.config()?;
        let document = self.source.document(&mut config, &|url, file| fetcher.get(url, file))?;
        let outline = normalise::outline(&document)?;
        let (Model { mut api, likely_reads, .. }, _) =
            lower::model(&outline, &config, self.source.name.as_deref())?;
        let mut documented = lower::documented(&outline, &config)?;
        base_url::warn_of_dropped_prefix(&api, &self.settings);

        // The server's rates are for its callers. This run has a limit of its own.
        api.limits.reads_per_minute = None;
        let setup = Setup::new(api, self.settings, self.source.url());
        let rows = setup.api.tools.iter().filter(|row| row.definition.effect == Effect::Read);
        let reads: Vec<_> = rows
            .map(|row| Read::new(row, documented.remove(&*row.definition.name).unwrap_or_default()))
            .collect();
        let given = Given::new(self.with, &reads)?;

        let mut report = Report::new(&setup.api);
        for name in &likely_reads.tools {
            report.set(name, Status::NotTried, LIKELY_READ);
        }
        if self.dry_run {
            run::plan(&reads, &mut report);
            terminal::print(if self.json { report.json() } else { report.plan_text() })?;
            return Ok(ExitCode::SUCCESS);
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Diagnostic::new("verify", error.to_string()))?;
        runtime.block_on(run::verify(
            &setup,
            &reads,
            &given,
            self.max_requests.get(),
            &mut report,
        ))?;
        let fixed = if self.fix { fix::apply(&self.source.source, &mut report) } else { Ok(()) };
        terminal::print(if self.json { report.json() } else { report.text() })?;
        fixed.map(|()| status(report.has_passed()))
    }
}

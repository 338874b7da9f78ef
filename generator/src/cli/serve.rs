//! `toolsmith serve`.

use std::process::ExitCode;

use super::{Source, terminal};
use crate::Diagnostic;

#[derive(Debug, clap::Args)]
pub(super) struct Serve {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    flags: toolsmith_runtime::Flags,
}

impl Serve {
    pub(super) fn run(mut self) -> Result<ExitCode, Diagnostic> {
        let model = self.source.read()?;
        terminal::warn(&model);
        // A client starts the printed stdio command from a folder of its own.
        let Source { source, name } = self.source;
        let source = std::path::absolute(&source).unwrap_or(source);
        self.flags.command = vec!["serve".to_owned(), source.display().to_string()];
        self.flags.command.extend(name.map(|name| format!("--name={name}")));
        Ok(toolsmith_runtime::run_with(&model.api, self.flags))
    }
}

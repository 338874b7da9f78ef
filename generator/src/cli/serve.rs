//! `toolsmith serve`.

use std::io::{self, BufWriter, Write};
use std::process::{Command, ExitCode, Stdio};

use toolsmith_runtime::Api;

use super::fetch::DocumentFlags;
use super::watch::Watch;
use super::{Source, base_url, terminal};
use crate::{Diagnostic, Model};

/// Set for the child process that reads the document.
const IS_READER: &str = "TOOLSMITH_SERVE_READER";

#[derive(Debug, clap::Args)]
pub(super) struct Serve {
    #[command(flatten)]
    source: Source,
    /// Follow the document and the config, and serve their new tools
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    document: DocumentFlags,
    #[command(flatten)]
    flags: toolsmith_runtime::Flags,
}

impl Serve {
    pub(super) fn run(mut self) -> Result<ExitCode, Diagnostic> {
        let failed = |error: io::Error| Diagnostic::new("serve", error.to_string());
        self.flags.command = self.command();
        self.flags.variables = self.variables();
        let settings = &self.flags.settings;
        let fetcher = self.document.fetcher(settings);
        let warn = |model: &Model| {
            terminal::warn(model);
            base_url::warn_of_dropped_prefix(&model.api, settings);
        };
        if self.watch {
            let mut watch = Watch::new(self.source, fetcher, settings);
            let model = watch.read()?;
            warn(&model);
            let first = model.api.clone();
            let follow = move |reloader| watch.run(&first, &reloader);
            return Ok(toolsmith_runtime::run_reloading(&model.api, self.flags, follow));
        }
        if std::env::var_os(IS_READER).is_some() {
            let model = (self.source)
                .read_publishing(settings.serve_document, &|url, file| fetcher.get(url, file))?;
            warn(&model);
            return hand_over(&model.api).map(|()| ExitCode::SUCCESS).map_err(failed);
        }
        Ok(match read_in_child().map_err(failed)? {
            Ok(api) => toolsmith_runtime::run_with(&api, self.flags),
            Err(status) => status,
        })
    }

    /// For the printed stdio configuration, which a client starts from a folder of its own.
    fn command(&self) -> Vec<String> {
        let source = match (self.source.url(), std::path::absolute(&self.source.source)) {
            (None, Ok(path)) => path.display().to_string(),
            _ => self.source.label(),
        };
        let mut command = vec!["serve".to_owned(), source];
        command.extend(self.source.name.as_ref().map(|name| format!("--name={name}")));
        command.extend(self.source.overrides.set.iter().map(|one| format!("--set={}", one.line())));
        command.extend(self.document.send_key.then(|| "--send-key".to_owned()));
        command.extend(self.watch.then(|| "--watch".to_owned()));
        command
    }

    /// For the same configuration. A header that opens the document is a secret.
    fn variables(&self) -> Vec<(String, String)> {
        let given = self.document.document_header.iter();
        let names = given.filter_map(|line| Some(line.expose().split_once(':')?.0));
        let lines: Vec<_> = names.map(|name| format!("{name}:YOUR_VALUE")).collect();
        let variable = ("TOOLSMITH_DOCUMENT_HEADER".to_owned(), lines.join("\n"));
        Vec::from_iter((!lines.is_empty()).then_some(variable))
    }
}

/// Reading a document takes ten times the memory of its tables, and an allocator keeps what it has
/// once had. So this command runs again as a child, which ends when the tables are made. If it
/// fails it has said why, and its status is given.
fn read_in_child() -> io::Result<Result<Api, ExitCode>> {
    let mut reader = Command::new(std::env::current_exe()?);
    reader.args(std::env::args_os().skip(1)).env(IS_READER, "1");
    let output = reader.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output()?;
    match output.status.code().and_then(|code| u8::try_from(code).ok()) {
        Some(0) => Ok(Ok(serde_json::from_slice(&output.stdout)?)),
        Some(code) => Ok(Err(code.into())),
        None => Err(io::Error::other(format!("reading the document ended with {}", output.status))),
    }
}

fn hand_over(api: &Api) -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut output, api)?;
    output.flush()
}

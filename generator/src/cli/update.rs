//! `toolsmith update`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use url::Url;

use super::destinations::Destinations;
use super::fetch::FetchFlags;
use super::source::{Overrides, Snapshot, Source};
use super::{CONFIG_FILE, status, terminal};
use crate::config::Config;
use crate::diff::{Contract, Format, Report};
use crate::load::remote::{WITHHELD, url_of};
use crate::{Diagnostic, Model, load};

#[derive(Debug, clap::Args)]
pub(super) struct Update {
    /// The config, whose `spec_url` says where its document came from
    #[arg(default_value = CONFIG_FILE)]
    config: PathBuf,
    /// Fetch this URL in place of `spec_url`, which holds no secret
    #[arg(long, value_name = "URL")]
    from: Option<String>,
    /// Write nothing, and fail if the copy is out of date
    #[arg(long)]
    check: bool,
    /// Agree that the new document sends the credential to this server. May be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_server: Vec<Url>,
    /// How to print the changes
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    fetch: FetchFlags,
}

impl Update {
    pub(super) fn run(self) -> Result<ExitCode, Diagnostic> {
        let config = load::config(&self.config, &self.overrides.set)?;
        let (url, fetcher) = (self.url(&config)?, self.fetch.fetcher());
        // The copy is replaced only by a document that the config fits.
        let new = Snapshot::of(&url, &|file| fetcher.get(&url, file))?;
        let model = crate::model_of(crate::overlaid(new.document, &config)?, &config, None)?;
        terminal::warn(&model);
        let old = self.source().read(&fetcher);
        self.check_servers(&config, old.as_ref().ok(), &model)?;
        let old = match old {
            Ok(old) => Contract::of_model(&old)?,
            Err(error) => {
                terminal::report(format!("warning: the copy cannot be compared: {error}"));
                Contract::default()
            }
        };
        let report = Report::new(&old, &Contract::of_model(&model)?);

        let copy = config.spec.display();
        let is_current = fs::read(&config.spec).is_ok_and(|bytes| bytes == new.bytes);
        if !is_current && !self.check {
            replace(&config.spec, &new.bytes).map_err(|error| {
                Diagnostic::new(copy.to_string(), format!("cannot write the file: {error}"))
            })?;
        }
        terminal::print(report.render(self.format))?;
        terminal::report(match (is_current, self.check) {
            (true, _) => format!("{copy} is up to date"),
            (false, true) => format!("error: {copy} is out of date"),
            (false, false) => format!("{copy} is updated"),
        });
        Ok(status(is_current || !self.check && !report.is_breaking()))
    }

    fn source(&self) -> Source {
        Source::of(&self.config, &self.overrides)
    }

    /// Whoever can change the document must not thereby get the credential.
    fn check_servers(
        &self,
        config: &Config,
        old: Option<&Model>,
        new: &Model,
    ) -> Result<(), Diagnostic> {
        let before = match old {
            Some(old) => Destinations::of(&old.api),
            // The config may already be the new document's.
            None => unconfigured(config).map_or_else(
                |_| Destinations::of_document(config),
                |old| Destinations::of(&old.api),
            ),
        };
        let now = Destinations::of(&new.api);
        let added = now.new_since(&before, config, &self.allow_server);
        if added.is_empty() {
            return Ok(());
        }
        let message = format!(
            "the new document would send the credential to {}, so nothing was written",
            added.join(" and ")
        );
        let flags: String =
            added.iter().map(|origin| format!(" --allow-server {origin}")).collect();
        Err(Diagnostic::new(config.spec.display().to_string(), message)
            .help(format!("if you trust that, run this again with{flags}")))
    }

    fn url(&self, config: &Config) -> Result<Url, Diagnostic> {
        if let Some(from) = &self.from {
            return url_of(from)
                .ok_or_else(|| Diagnostic::new("--from", "this is no http or https URL"));
        }
        match config.spec_url.as_deref().and_then(url_of) {
            None => Err(Diagnostic::new(self.source().label(), "no `spec_url` is set").help(
                "set it in toolsmith.toml to the document's URL, as `toolsmith init URL` does",
            )),
            Some(url) if url.query_pairs().any(|(_, value)| value == WITHHELD) => Err((config
                .problem(&["spec_url"], "the URL had a secret, which was not kept"))
            .help("give the whole URL with --from")),
            Some(url) => Ok(url),
        }
    }
}

/// The copy, read with nothing of the config but where it came from.
fn unconfigured(config: &Config) -> Result<Model, Diagnostic> {
    let mut bare = Config::default();
    (bare.spec_url, bare.base_url) = (config.spec_url.clone(), config.base_url.clone());
    crate::model_of(load::document(config)?, &bare, None)
}

/// All of the new content or none of it, in the file that a link leads to.
pub(super) fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let Ok(file) = file.canonicalize() else { return fs::write(file, bytes) };
    let mut new = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
    new.write_all(bytes)?;
    new.as_file().set_permissions(fs::metadata(&file)?.permissions())?;
    new.persist(&file).map(drop).map_err(|failure| failure.error)
}

//! What a command reads: a document, a config, or a document's URL.

use std::path::{Path, PathBuf};

use url::Url;

use super::CONFIG_FILE;
use super::fetch::Fetcher;
use crate::config::{Config, Override};
use crate::load::remote::{self, Download, Fetch};
use crate::load::{self, Document, docs_page};
use crate::{Diagnostic, Model, model_of, overlaid};

#[derive(Clone, Debug, clap::Args)]
pub(super) struct Source {
    /// An OpenAPI document, its URL or that of its docs page, or a toolsmith.toml
    #[arg(default_value = CONFIG_FILE)]
    pub source: PathBuf,
    /// The server is NAME-mcp [default: the config's name, else one made from the title]
    #[arg(long)]
    pub name: Option<String>,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Clone, Debug, clap::Args)]
pub(super) struct Overrides {
    /// Set a key of toolsmith.toml, over what the file says. May be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<Override>,
}

/// Is given the URL that the user named, and that of the file to get.
type Get<'a> = &'a dyn Fn(&Url, &Url) -> Result<Download, Diagnostic>;

impl Source {
    pub(super) fn of(source: &Path, overrides: &Overrides) -> Self {
        Self { source: source.to_owned(), name: None, overrides: overrides.clone() }
    }

    pub(super) fn url(&self) -> Option<Url> {
        remote::url_of(self.source.to_str()?)
    }

    /// The source as it may be printed.
    pub(super) fn label(&self) -> String {
        match self.url() {
            Some(url) => remote::without_secrets(&url).into(),
            None => self.source.display().to_string(),
        }
    }

    /// The file's keys or the defaults, with `--set` over them.
    pub(super) fn config(&self) -> Result<Config, Diagnostic> {
        if self.source.as_os_str() == CONFIG_FILE && !self.source.exists() {
            return Err(Diagnostic::new(CONFIG_FILE, "there is no such file in this folder")
                .help("name a document, or make the file with `toolsmith init DOCUMENT`"));
        }
        load::config(&self.source, &self.overrides.set)
    }

    /// The document, with the config's overlays applied. A fetched one gives the config its URL.
    pub(super) fn document(
        &self,
        config: &mut Config,
        get: Get<'_>,
    ) -> Result<Document, Diagnostic> {
        let document = match self.url() {
            Some(url) => {
                let copy = Snapshot::of(&url, &|file| get(&url, file))?;
                config.spec_url.get_or_insert(remote::without_secrets(&copy.url).into());
                copy.document
            }
            None => load::document(config)?,
        };
        overlaid(document, config)
    }

    pub(super) fn read(&self, fetcher: &Fetcher) -> Result<Model, Diagnostic> {
        self.read_publishing(None, &|document, file| fetcher.get(document, file))
    }

    /// `serve_document` wins over the config's `openapi_json`.
    pub(super) fn read_publishing(
        &self,
        serve_document: Option<bool>,
        get: Get<'_>,
    ) -> Result<Model, Diagnostic> {
        let mut config = self.config()?;
        config.http.openapi_json = serve_document.unwrap_or(config.http.openapi_json);
        model_of(self.document(&mut config, get)?, &config, self.name.as_deref())
    }
}

/// A fetched document as one file, which needs no network.
pub(super) struct Snapshot {
    /// The URL that was given, or else the one that its docs page names.
    pub url: Url,
    /// They are as they came, unless the document has several files.
    pub bytes: Vec<u8>,
    pub document: Document,
}

impl Snapshot {
    pub(super) fn of(url: &Url, fetch: Fetch<'_>) -> Result<Self, Diagnostic> {
        let (mut url, mut root, mut warning) = (url.clone(), fetch(url)?, None);
        if docs_page::is_page(&root) {
            (root, warning) = docs_page::document(&root, fetch)?;
            url = root.url.clone();
        }
        let mut document = remote::document(&root, fetch)?;
        document.warnings.extend(warning);
        let is_split = document.files.len() > 1;
        let bytes = if is_split { format!("{:#}\n", document.root).into() } else { root.bytes };
        Ok(Self { url, bytes, document })
    }
}

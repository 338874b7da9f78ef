//! The operator's first-party apps: the folders of `--apps DIR`, read once at start.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use serde::Serialize;
use serde_json::Value;

use crate::connectors::app::Config;
use crate::text::{BRIEF, cut};

const SOURCES: [&str; 4] = ["toolsmith.toml", "openapi.yaml", "openapi.yml", "openapi.json"];

#[derive(Default)]
pub(crate) struct Gallery(Vec<GalleryApp>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct GalleryApp {
    /// Its folder's name.
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) tool_count: usize,
    /// The config's, or else the document's first server, if that is a whole URL.
    pub(crate) base_url: Option<String>,
    /// Whether its document or its config says where a credential goes.
    #[serde(skip)]
    pub(crate) takes_credential: bool,
    /// With its other files and its overlays worked in.
    #[serde(skip)]
    pub(crate) document: Arc<str>,
    #[serde(skip)]
    pub(crate) config: Config,
}

impl Gallery {
    pub(crate) fn apps(&self) -> &[GalleryApp] {
        &self.0
    }

    /// The config of the app that has just this document.
    pub(crate) fn config_of(&self, document: &str) -> Option<&Config> {
        self.0.iter().find(|app| *app.document == *document).map(|app| &app.config)
    }

    /// A folder that cannot be an app stops the start, so that the operator hears of it.
    pub(crate) fn read(folder: &Path) -> anyhow::Result<Self> {
        let mut apps = Vec::new();
        let place = || format!("--apps {}", folder.display());
        for entry in std::fs::read_dir(folder).with_context(place)? {
            let entry = entry.with_context(place)?;
            let source =
                SOURCES.iter().map(|name| entry.path().join(name)).find(|file| file.is_file());
            if let Some(source) = source {
                let app = read_app(entry.file_name().to_string_lossy().into_owned(), &source);
                apps.push(app.with_context(|| format!("--apps: {}", source.display()))?);
            }
        }
        anyhow::ensure!(
            !apps.is_empty(),
            "{}: no folder in it has a toolsmith.toml or an openapi.yaml",
            place()
        );
        apps.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(Self(apps))
    }
}

fn read_app(id: String, source: &Path) -> anyhow::Result<GalleryApp> {
    let (document, config) = toolsmith::bundle(source)?;
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let urls = [&config["base_url"], &document["servers"][0]["url"]];
    let is_whole = |url: &String| url.starts_with("http") && !url.contains('{');
    let base_url = urls.into_iter().filter_map(text).find(is_whole);
    let name = text(&document["info"]["title"]).unwrap_or_else(|| id.clone());
    let description = cut(&text(&document["info"]["description"]).unwrap_or_default(), BRIEF);
    let schemes = [
        &document["components"]["securitySchemes"],
        &document["securityDefinitions"],
        &config["credential"],
    ];
    let takes_credential =
        schemes.iter().any(|schemes| schemes.as_object().is_some_and(|all| !all.is_empty()));

    let (config, document) = (Config::of_folder(config), document.to_string());
    let tool_count =
        toolsmith::read_configured(&document, &config.to_json(), "app")?.api.tools.len();
    Ok(GalleryApp {
        id,
        name,
        description,
        tool_count,
        base_url,
        takes_credential,
        document: document.into(),
        config,
    })
}

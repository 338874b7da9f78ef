//! Installing and updating apps, which is never a tool.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use toolsmith::Model;

use super::install::{Compared, ToolReport, install};
use super::{Admin, Versioned, connectors, oauth};
use crate::connectors::app::{self, App, Config};
use crate::connectors::{Auth, Connector, Pairs};
use crate::error::{Error, Result};
use crate::secrets::HoldsSecrets;
use crate::store::{
    Change, Directory, Page, Paging, Reader, Slot, Status, StoredConnector, Version,
};
use crate::text::{cut, display_name};

const MOST_WARNINGS: usize = 100;

/// What is left out stays. A new app needs a name, a base URL and one source of its document.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct AppChanges {
    pub(crate) name: Option<String>,
    /// An object, or JSON or YAML text.
    pub(crate) document: Option<Box<RawValue>>,
    /// Fetched now, and not kept.
    pub(crate) document_url: Option<String>,
    /// The id of an app in the gallery, which also gives a name, a base URL and a config that
    /// `config` cannot undo.
    pub(crate) gallery: Option<String>,
    pub(crate) base_url: Option<String>,
    pub(crate) auth: Option<Auth>,
    pub(crate) headers: Option<Pairs>,
    /// An object, or TOML text.
    pub(crate) config: Option<Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AppView {
    pub(crate) id: String,
    pub(crate) name: String,
    #[serde(skip)]
    pub(crate) version: Version,
    /// As the key may read it.
    #[serde(flatten)]
    pub(crate) app: App,
    pub(crate) status: Status,
    pub(crate) last_error: Option<String>,
    pub(crate) tool_count: i64,
    pub(crate) created_at: String,
    /// Only in the answer to an install or an update.
    #[serde(flatten)]
    pub(crate) findings: Option<Findings>,
}

/// What the generator made of the document, and what that changed.
#[derive(Serialize)]
pub(crate) struct Findings {
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) warnings: Vec<String>,
    pub(crate) changes: Vec<ToolReport>,
}

#[derive(Serialize)]
pub(crate) struct Skipped {
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) reason: String,
}

impl Versioned for AppView {
    fn version(&self) -> Version {
        self.version
    }
}

impl Admin {
    pub(crate) async fn apps(&self, paging: &Paging) -> Result<Page<AppView>> {
        self.hub.recorder.flush().await?;
        let (read, mut views) = (self.read(), Vec::new());
        let Page { items, next_cursor } = read.connectors(paging).await?;
        for app in items {
            views.push(self.app_view(&read, app, None).await?);
        }
        Ok(Page { items: views, next_cursor })
    }

    pub(crate) async fn app(&self, id: &str) -> Result<AppView> {
        // An app's status follows from its calls.
        self.hub.recorder.flush().await?;
        self.app_view(&self.read(), self.read().connector(id).await?, None).await
    }

    pub(crate) async fn install_app(&self, mut new: AppChanges) -> Result<AppView> {
        let _permit = self.begin_install("install_app")?;
        if let Some(offered) = new.gallery.as_ref().map(|id| self.gallery_app(id)).transpose()? {
            new.name.get_or_insert_with(|| cut(&offered.name, 99));
            new.base_url = new.base_url.or_else(|| offered.base_url.clone());
        }
        let document = self.document_of(&mut new).await?;
        let missing = |field| Error::invalid_field(field, "an app needs one");
        let name = new.name.as_ref().ok_or_else(|| missing("name"))?;
        new.base_url.as_ref().ok_or_else(|| missing("baseUrl"))?;
        let document = document
            .ok_or_else(|| Error::invalid_field("document", "an app needs one, or its URL"))?;
        let name = display_name(name)?;
        let settings = self.app_settings(new, None)?;
        let app = StoredConnector::new(&self.workspace.id, name, Status::Untried, settings);
        self.save_app("install_app", app, document, None).await
    }

    pub(crate) async fn update_app(&self, id: &str, mut changes: AppChanges) -> Result<AppView> {
        let _permit = self.begin_install("update_app")?;
        // A call that was made with the old settings must not count for the new ones.
        self.hub.recorder.flush().await?;
        let mut app = self.read().connector::<App>(id).await?;
        let stored = app::document(&self.read(), &app).await;
        self.check_connector_version(id).await?;
        let stored = stored?;
        let document = self.document_of(&mut changes).await?.unwrap_or_else(|| Arc::clone(&stored));
        app.name = display_name(changes.name.as_ref().unwrap_or(&app.name))?;
        let settings = self.app_settings(changes, Some(&app.settings))?;
        let mut before = None;
        if document != stored
            || (&settings.config, &settings.gallery_config)
                != (&app.settings.config, &app.settings.gallery_config)
        {
            // One that this version cannot read is compared by its entries.
            before = Some(self.hub.connectors.lowering.lower(&app, stored).await.ok());
        }
        app.settings = settings;
        self.save_app("update_app", app, document, before).await
    }

    /// The text of the document that the changes name, if they name one.
    async fn document_of(&self, changes: &mut AppChanges) -> Result<Option<Arc<str>>> {
        Ok(Some(match (changes.document.take(), changes.document_url.take(), &changes.gallery) {
            (None, None, None) => return Ok(None),
            (Some(json), None, None) => serde_json::from_str::<String>(json.get())
                .map_or_else(|_| json.get().into(), Arc::from),
            (None, Some(url), None) => self.hub.outbound.fetch_document(&url).await?.into(),
            (None, None, Some(id)) => Arc::clone(&self.gallery_app(id)?.document),
            _ => {
                return Err(Error::invalid_field(
                    "document",
                    "give only one of a document, its URL and an app of the gallery",
                ));
            }
        }))
    }

    fn app_settings(&self, changes: AppChanges, stored: Option<&App>) -> Result<App> {
        let old = stored.map(App::redacted).unwrap_or_default();
        let wanted = App {
            base_url: changes.base_url.unwrap_or(old.base_url),
            auth: changes.auth.unwrap_or(old.auth),
            headers: changes.headers.unwrap_or(old.headers),
            config: changes.config.map(Config::given).transpose()?.unwrap_or(old.config),
            gallery_config: match &changes.gallery {
                Some(id) => Some(self.gallery_app(id)?.config.clone()),
                None => stored.and_then(|old| old.gallery_config.clone()),
            },
        };
        wanted.checked(stored, &self.hub.outbound)
    }

    /// `before` is set if the document or the config has changed, to what was made of the old ones.
    async fn save_app(
        &self,
        action: &'static str,
        mut app: StoredConnector<App>,
        document: Arc<str>,
        before: Option<Option<Model>>,
    ) -> Result<AppView> {
        let model = self.hub.connectors.lowering.lower(&app, Arc::clone(&document)).await?;
        let has_new_carrier =
            before.as_ref().is_some_and(|before| app::has_new_carrier(before.as_ref(), &model));
        let before = before.flatten();
        let (shared, built) = (Arc::clone(&self.hub.connectors), app.clone());
        let prepared = tokio::task::spawn_blocking(move || {
            let (entries, tools) = app::build(&shared, &built, &model)?;
            let compared = match before.map(|before| toolsmith::tool_differences(&before, &model)) {
                Some(found) => Compared::Documents(found.map_err(Error::internal)?),
                None => Compared::Definitions,
            };
            Ok::<_, Error>((entries, tools, compared, model))
        });
        let (entries, tools, compared, model) = prepared.await.map_err(Error::internal)??;

        let change = match app.revision {
            0 => self.begin(action).await?,
            _ => self.begin_update(action, &mut app).await?,
        };
        let auth = &app.settings.auth;
        if auth.is_oauth()
            && !auth.is_personal()
            && !change.has_credential(&Slot::shared(&app.id)).await?
        {
            (app.status, app.last_error) = (Status::PendingAuth, None);
        }
        change.put_connector(&mut app).await?;
        if has_new_carrier {
            change.disconnect_everyone(&app.id).await?;
        }
        change.put_document(&app.id, &document).await?;
        let changes = install(&change, &app, &entries, compared).await?;
        self.vet(&changes)?;
        let saved = self.app_view(&change, app.clone(), Some(findings(model, changes))).await?;
        change.commit(app.subject()).await?;
        self.hub.connectors.keep(&app, tools).await;
        Ok(saved)
    }

    /// Gives the app its next version, and the status that its calls have earned it until now, unless
    /// they say nothing of the new settings.
    async fn begin_update(
        &self,
        action: &'static str,
        app: &mut StoredConnector<App>,
    ) -> Result<Change> {
        let change = self.begin_save(action, Directory::Connectors, &app.id).await?;
        let current = change.connector::<App>(&app.id).await?;
        if current.revision != app.revision {
            return Err(connectors::changed_meanwhile());
        }
        // With no tools, its error is that an upgrade could not read its document.
        let has_tools =
            change.connector_summary(&app.id).await?.is_some_and(|one| one.tool_count > 0);
        (app.status, app.last_error) =
            match has_tools && app.settings.connects_as(&current.settings) {
                true => (current.status, current.last_error),
                false => (Status::Untried, None),
            };
        app.version = current.version;
        oauth::sign_out_if_moved(&change, app, &current.settings).await?;
        Ok(change)
    }

    async fn app_view(
        &self,
        read: &Reader,
        app: StoredConnector<App>,
        findings: Option<Findings>,
    ) -> Result<AppView> {
        let StoredConnector { id, name, status, last_error, version, created_at, settings, .. } =
            app;
        let tool_count = read.connector_summary(&id).await?.map_or(0, |summary| summary.tool_count);
        let app = self.shown(&settings);
        Ok(AppView { id, name, version, app, status, last_error, tool_count, created_at, findings })
    }
}

fn findings(model: Model, changes: Vec<ToolReport>) -> Findings {
    let warnings = model.warnings.iter().take(MOST_WARNINGS).map(ToString::to_string).collect();
    let skipped = model.skipped.into_iter();
    let skipped =
        skipped.map(|one| Skipped { method: one.method, path: one.path, reason: one.reason });
    Findings { skipped: skipped.collect(), warnings, changes }
}

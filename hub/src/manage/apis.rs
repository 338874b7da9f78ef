//! Custom APIs, from draft to enabled to paused.

use serde::{Deserialize, Serialize};

use super::install::{Compared, ToolReport, install};
use super::{Admin, Versioned, oauth};
use crate::connectors::api::{self, Changes, CustomApi, Tried};
use crate::connectors::{Arguments, Connector};
use crate::error::{Error, Result};
use crate::secrets::HoldsSecrets;
use crate::store::{
    Activity, ActivityKind, AgentIdentity, Change, Directory, Page, Paging, Reader, Status,
    StoredConnector, Version,
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ApiView {
    pub(crate) id: String,
    pub(crate) status: Status,
    /// None for a draft.
    pub(crate) tool_id: Option<String>,
    pub(crate) created_at: String,
    #[serde(skip)]
    pub(crate) version: Version,
    /// As the key may read it.
    #[serde(flatten)]
    pub(crate) api: CustomApi,
    /// What the request that this answers changed for agents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) changes: Option<Vec<ToolReport>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Trial {
    pub(crate) variables: Arguments,
    pub(crate) dry_run: bool,
    pub(crate) agent_id: Option<String>,
}

/// A custom API that is being written, with values for its `ai` variables.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Draft {
    pub(crate) api: CustomApi,
    #[serde(default)]
    pub(crate) variables: Arguments,
}

impl Versioned for ApiView {
    fn version(&self) -> Version {
        self.version
    }
}

impl Admin {
    pub(crate) async fn api_tools(&self, paging: &Paging) -> Result<Page<ApiView>> {
        let (read, mut views) = (self.read(), Vec::new());
        let Page { items, next_cursor } = read.connectors(paging).await?;
        for api in items {
            views.push(self.api_view(&read, api, None).await?);
        }
        Ok(Page { items: views, next_cursor })
    }

    pub(crate) async fn api_tool(&self, id: &str) -> Result<ApiView> {
        self.api_view(&self.read(), self.read().connector(id).await?, None).await
    }

    /// `status` is `Draft`, or `Enabled` to put it in the catalog at once.
    pub(crate) async fn create_api_tool(&self, new: CustomApi, status: Status) -> Result<ApiView> {
        let change = self.begin("create_api_tool").await?;
        let api = new.checked(None, &self.hub.outbound)?;
        self.save_api(
            change,
            StoredConnector::new(&self.workspace.id, api.name.clone(), status, api),
        )
        .await
    }

    pub(crate) async fn update_api_tool(&self, id: &str, changes: Changes) -> Result<ApiView> {
        let change = self.begin_save("update_api_tool", Directory::Connectors, id).await?;
        let mut connector = change.connector::<CustomApi>(id).await?;
        let stored = &connector.settings.clone();
        // Starting from the redacted settings, a secret that is left out is as one that is sent back.
        connector.settings =
            changes.apply(stored.redacted()).checked(Some(stored), &self.hub.outbound)?;
        oauth::sign_out_if_moved(&change, &connector, stored).await?;
        connector.name.clone_from(&connector.settings.name);
        self.save_api(change, connector).await
    }

    pub(crate) async fn enable_api_tool(&self, id: &str) -> Result<ApiView> {
        let change = self.begin_save("enable_api_tool", Directory::Connectors, id).await?;
        let connector = change.connector(id).await?;
        self.save_api(change, StoredConnector { status: Status::Enabled, ..connector }).await
    }

    pub(crate) async fn pause_api_tool(&self, id: &str) -> Result<ApiView> {
        let change = self.begin_save("pause_api_tool", Directory::Connectors, id).await?;
        let connector = change.connector(id).await?;
        if connector.status == Status::Draft {
            return Err(Error::conflict("A draft is not in the catalog, so it cannot be paused"));
        }
        self.save_api(change, StoredConnector { status: Status::Paused, ..connector }).await
    }

    /// Sends the real request, which is recorded, unless it is a dry run.
    pub(crate) async fn test_api_tool(&self, id: &str, trial: Trial) -> Result<Tried> {
        let (_permit, started) = (self.begin_install("test_api_tool")?, std::time::Instant::now());
        let connector = self.read().connector::<CustomApi>(id).await?;
        let agent = match &trial.agent_id {
            Some(id) => self.read().agent(id).await?.identity(&self.workspace),
            None => self.stand_in(),
        };
        if trial.dry_run {
            return api::dry_run(&connector.settings, &agent, &trial.variables);
        }
        let tried = api::test(
            &self.hub.connectors,
            self.hub.runtimes.engine(),
            &connector,
            agent,
            &trial.variables,
        )
        .await?;
        let (kind, subject) = (ActivityKind::Call, connector.subject());
        let row = Activity::new(&self.workspace.id, kind, &self.actor(), "test_api_tool", subject);
        let row = row.took(started.elapsed()).ended(if tried.outcome == "success" {
            "ok"
        } else {
            "error"
        });
        self.hub.recorder.add(Activity { http_status: tried.http_status.map(i64::from), ..row });
        Ok(tried)
    }

    /// Checks a custom API that is not saved, and shows its request. A secret may be `[REDACTED]`.
    pub(crate) fn preview_api_tool(&self, Draft { api, variables }: Draft) -> Result<Tried> {
        let api = api.with_stand_in_secrets().checked(None, &self.hub.outbound)?;
        api::dry_run(&api, &self.stand_in(), &variables)
    }

    fn stand_in(&self) -> AgentIdentity {
        let (workspace_id, workspace_name) =
            (self.workspace.id.clone(), self.workspace.name.clone());
        AgentIdentity { id: "test".into(), name: "test".into(), workspace_id, workspace_name }
    }

    /// The catalog holds its entry exactly while it is enabled.
    async fn save_api(
        &self,
        change: Change,
        mut connector: StoredConnector<CustomApi>,
    ) -> Result<ApiView> {
        let entry = (connector.status == Status::Enabled)
            .then(|| connector.settings.entry())
            .transpose()?;
        change.put_connector(&mut connector).await?;
        let changes = install(&change, &connector, entry.as_slice(), Compared::Definitions).await?;
        self.vet(&changes)?;
        let subject = connector.subject();
        let saved = self.api_view(&change, connector, Some(changes)).await?;
        change.commit(subject).await?;
        Ok(saved)
    }

    async fn api_view(
        &self,
        read: &Reader,
        api: StoredConnector<CustomApi>,
        changes: Option<Vec<ToolReport>>,
    ) -> Result<ApiView> {
        let StoredConnector { id, status, version, created_at, settings, .. } = api;
        let tool_id = read.placements(&id).await?.pop().map(|entry| entry.id);
        Ok(ApiView {
            id,
            status,
            tool_id,
            created_at,
            version,
            api: self.shown(&settings),
            changes,
        })
    }
}

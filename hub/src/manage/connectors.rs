//! What connectors of every kind have in common.

use serde::Serialize;

use super::grants::{Cause, Snapshot};
use super::{Admin, Deleted, Versioned};
use crate::connectors::{Connector, with_kind};
use crate::error::{Error, Result};
use crate::secrets::HoldsSecrets;
use crate::store::{AgentLoss, ConnectorSummary, Kind, Named, Page, Paging};
use crate::store::{Directory, Subject, Version};

/// A connector, with all that deleting it would take with it.
#[derive(Serialize)]
pub(crate) struct ConnectorDetails {
    #[serde(flatten)]
    pub(crate) connector: ConnectorSummary,
    pub(crate) services: Vec<Service>,
    /// Those that hold its tools.
    pub(crate) agents: Vec<AgentLoss>,
    /// Those that have its tools, or a rule about it.
    pub(crate) toolsets: Vec<Named>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Service {
    pub(crate) name: String,
    pub(crate) tool_count: i64,
}

impl Versioned for ConnectorDetails {
    fn version(&self) -> Version {
        self.connector.version
    }
}

impl Admin {
    /// What to register with an issuer as a client's redirect URI.
    pub(crate) fn redirect_uri(&self) -> &str {
        &self.hub.connectors.redirect_uri
    }

    /// A connector's settings, as this key may read them.
    pub(super) fn shown<S: HoldsSecrets>(&self, settings: &S) -> S {
        if self.may_change() { settings.redacted() } else { settings.masked() }
    }

    /// Fails early for a stale `If-Match`. What was read before it passed is of a version that the
    /// request allows.
    pub(super) async fn check_connector_version(&self, id: &str) -> Result<()> {
        self.read().check_version(Directory::Connectors, id, &self.precondition).await
    }

    pub(crate) async fn connectors(&self, paging: &Paging) -> Result<Page<ConnectorSummary>> {
        self.read().connector_summaries(paging).await
    }

    pub(crate) async fn connector(&self, id: &str) -> Result<ConnectorDetails> {
        let read = self.read();
        let connector =
            read.connector_summary(id).await?.ok_or_else(|| Error::not_found("connector"))?;
        let services = self.services(id).await?;
        let (agents, toolsets) =
            (read.connector_holders(id).await?, read.toolsets_using(id).await?);
        Ok(ConnectorDetails { connector, services, agents, toolsets })
    }

    /// None for a connector that is not this workspace's.
    pub(crate) async fn services(&self, connector_id: &str) -> Result<Vec<Service>> {
        let services = self.read().services(connector_id).await?.into_iter();
        Ok(services.map(|(name, tool_count)| Service { name, tool_count }).collect())
    }

    /// Removes it with its secrets, its entries, their grants and the rules about it.
    pub(crate) async fn delete_connector(&self, kind: Kind, id: &str) -> Result<Deleted> {
        let action = with_kind!(kind, C => C::DELETE);
        let change = self.begin_save(action, Directory::Connectors, id).await?;
        let found = change.connector_summary(id).await?.filter(|found| found.kind == kind);
        let connector = found.ok_or_else(|| Error::not_found(kind.noun()))?;
        let before = Snapshot::of_connector(&change, id).await?;
        change.delete_connector(&connector).await?;
        let losses = before.settle(&change, Some(Cause::ConnectorDeleted)).await?;
        change.commit(Subject::default().connector(id, &connector.name)).await?;
        self.hub.connectors.forget(&self.workspace.id, id).await;
        Ok(Deleted::new(id, losses))
    }
}

pub(super) fn changed_meanwhile() -> Error {
    Error::conflict(
        "The connector was changed by another request meanwhile. Read it, and try again",
    )
}

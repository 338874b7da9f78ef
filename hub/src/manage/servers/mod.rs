//! Remote MCP servers: what they offer, and which of it is installed.

mod views;

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::install::{Compared, ToolReport, install};
use super::oauth::SignedIn;
use super::{Admin, connectors};
use crate::connectors::mcp::{self, Remote};
use crate::connectors::oauth::{Attempt, Grant};
use crate::connectors::{Auth, Connector, Pairs};
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::secrets::HoldsSecrets;
use crate::store::{
    Change, Directory, NewEntry, Page, Paging, Precondition, Reader, Slot, Status, StoredConnector,
};
use crate::text::{cut, display_name};
pub(crate) use views::{Preview, RemoteTool, ServerDetails, ServerView};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Address {
    pub(crate) url: String,
    #[serde(default)]
    pub(crate) auth: Auth,
    #[serde(default)]
    pub(crate) headers: Pairs,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewServer {
    pub(crate) name: String,
    pub(crate) url: String,
    #[serde(default)]
    pub(crate) auth: Auth,
    #[serde(default)]
    pub(crate) headers: Pairs,
    /// All, if it is left out.
    pub(crate) tools: Option<Vec<String>>,
}

/// What is left out stays.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ServerChanges {
    pub(crate) name: Option<String>,
    pub(crate) url: Option<String>,
    pub(crate) auth: Option<Auth>,
    pub(crate) headers: Option<Pairs>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Selection {
    pub(crate) tools: Vec<String>,
    /// Chosen tools that are away, and are not to be installed when they return.
    #[serde(default)]
    pub(crate) forget: Vec<String>,
}

impl Admin {
    pub(crate) async fn servers(&self, paging: &Paging) -> Result<Page<ServerView>> {
        let servers = self.read().connectors::<Remote>(paging).await?;
        Ok(servers.map(|server| ServerView::of(&server, self.shown(&server.settings))))
    }

    pub(crate) async fn server(&self, id: &str) -> Result<ServerDetails> {
        let server = self.read().connector::<Remote>(id).await?;
        ServerDetails::of(&self.read(), &server, self.shown(&server.settings), None).await
    }

    /// Stores nothing.
    pub(crate) async fn preview_server(
        &self,
        Address { url, auth, headers }: Address,
    ) -> Result<Preview> {
        let _permit = self.begin_install("preview_mcp_server")?;
        let remote = Remote::new(url, auth, headers, None).checked(None, &self.hub.outbound)?;
        Ok(Preview::of(&mcp::preview(&self.hub.connectors, &remote).await?))
    }

    pub(crate) async fn connect_server(&self, new: NewServer) -> Result<ServerDetails> {
        let _permit = self.begin_install("connect_mcp_server")?;
        let remote = Remote::new(new.url, new.auth, new.headers, new.tools)
            .checked(None, &self.hub.outbound)?;
        let mut server = StoredConnector::new(
            &self.workspace.id,
            display_name(&new.name)?,
            Status::PendingAuth,
            remote,
        );
        let offered = try_credential(&self.hub, &mut server).await?;
        if let (Some(offered), Some(chosen)) = (&offered, &server.settings.chosen) {
            check_offered(offered, chosen)?;
        }
        let change = self.begin("connect_mcp_server").await?;
        change.put_connector(&mut server).await?;
        finish(change, server, offered, Some(self)).await
    }

    /// A new address or credential is tried first, and kept only if it works.
    pub(crate) async fn update_server(
        &self,
        id: &str,
        changes: ServerChanges,
    ) -> Result<ServerDetails> {
        let _permit = self.begin_install("update_mcp_server")?;
        let mut server = self.read().connector::<Remote>(id).await?;
        self.check_connector_version(id).await?;
        server.name = display_name(changes.name.as_ref().unwrap_or(&server.name))?;
        let (stored, shown) = (server.settings.clone(), server.settings.redacted());
        let (url, auth) = (changes.url.unwrap_or(shown.url), changes.auth.unwrap_or(shown.auth));
        let wanted = Remote::new(url, auth, changes.headers.unwrap_or(shown.headers), shown.chosen);
        server.settings = wanted.checked(Some(&stored), &self.hub.outbound)?;

        let is_other_account =
            (&server.settings.url, &server.settings.auth) != (&stored.url, &stored.auth);
        let is_tried = is_other_account
            || server.settings.headers != stored.headers && !stored.auth.is_oauth();
        let offered = if is_tried { try_credential(&self.hub, &mut server).await? } else { None };
        let change = self.begin_save("update_mcp_server", Directory::Connectors, id).await?;
        let current = change.connector::<Remote>(id).await?;
        if current.revision != server.revision {
            return Err(connectors::changed_meanwhile());
        }
        server.version = current.version;
        if !is_tried {
            (server.status, server.last_error) = (current.status, current.last_error);
        }
        if is_other_account {
            change.sign_out(id).await?;
        }
        // What one server offered is no list to choose another's tools from.
        if server.settings.url != stored.url {
            change.delete_document(id).await?;
        }
        change.put_connector(&mut server).await?;
        let details = finish(change, server, offered, Some(self)).await?;
        if is_other_account {
            self.hub.connectors.forget(&self.workspace.id, id).await;
        }
        Ok(details)
    }

    pub(crate) async fn refresh_server(&self, id: &str) -> Result<ServerDetails> {
        let _permit = self.begin_install("refresh_mcp_server")?;
        let asked = self.read().connector(id).await?;
        self.check_connector_version(id).await?;
        let offered = mcp::discover(&self.hub.connectors, &asked).await?;
        refreshed(self.begin("refresh_mcp_server").await?, &asked, offered).await
    }

    /// Makes the installed set equal `tools`, from what the server last offered. A chosen tool that is
    /// away was not there to be chosen again, so it stays chosen.
    pub(crate) async fn sync_server_tools(
        &self,
        id: &str,
        Selection { mut tools, forget }: Selection,
    ) -> Result<ServerDetails> {
        let change = self.begin_save("sync_mcp_server_tools", Directory::Connectors, id).await?;
        let mut server = change.connector::<Remote>(id).await?;
        let Some(offered) = last_offer(&change, id).await? else {
            let advice = "The server's tools are not known yet. Sign in to it first";
            return Err(Error::conflict(advice));
        };
        let mut away = views::away(&server.settings, &offered);
        let [is_away, is_forgotten] =
            [&away, &forget].map(|names| names.iter().cloned().collect::<HashSet<_>>());
        tools.retain(|name| !is_away.contains(name));
        check_offered(&offered, &tools)?;
        away.retain(|name| !is_forgotten.contains(name));
        server.settings.chosen = Some([tools, away].concat());
        change.put_connector(&mut server).await?;
        finish(change, server, Some(offered), Some(self)).await
    }
}

/// Stores the tokens of a server's sign-in, and asks it for its tools.
pub(super) async fn finish_sign_in(
    hub: &Hub,
    attempt: &Attempt,
    grant: &Grant,
) -> Result<SignedIn> {
    let begin = |action| hub.store.change(&attempt.workspace_id, attempt.actor.clone(), action);
    let change = begin("finish_mcp_server_oauth").await?;
    let mut server = change.connector::<Remote>(&attempt.connector_id).await?;
    attempt.check_is_for(&server.settings)?;
    let is_lasting = grant.can_be_refreshed() || !attempt.is_offline;
    server.settings.needs_consent |= !is_lasting;
    (server.status, server.last_error) = (Status::Connected, None);
    change.put_connector(&mut server).await?;
    change.hold(&Slot::shared(&server.id), grant).await?;
    change.commit(server.subject()).await?;

    let offered = mcp::discover(&hub.connectors, &server).await?;
    refreshed(begin("refresh_mcp_server").await?, &server, offered).await?;
    Ok(SignedIn { id: server.id, name: server.name, is_lasting })
}

/// `None` until the server has been reached.
pub(super) async fn last_offer(read: &Reader, id: &str) -> Result<Option<Vec<Definition>>> {
    Ok(read.document(id).await?.as_deref().map(serde_json::from_str).transpose()?)
}

/// Sets the status that a new credential earns, and answers the tools if they can be had yet.
async fn try_credential(
    hub: &Hub,
    server: &mut StoredConnector<Remote>,
) -> Result<Option<Vec<Definition>>> {
    server.last_error = None;
    if server.settings.auth.is_oauth() {
        server.status = Status::PendingAuth;
        return Ok(None);
    }
    server.status = Status::Connected;
    mcp::preview(&hub.connectors, &server.settings).await.map(Some)
}

async fn refreshed(
    mut change: Change,
    asked: &StoredConnector<Remote>,
    offered: Vec<Definition>,
) -> Result<ServerDetails> {
    let mut server = change.connector::<Remote>(&asked.id).await?;
    if !server.settings.has_address_of(&asked.settings) {
        return Err(connectors::changed_meanwhile());
    }
    // The tools that agents share are built anew only for a new revision.
    if last_offer(&change, &server.id).await?.as_ref() != Some(&offered) {
        change = change.saving(Directory::Connectors, &server.id, &Precondition::default()).await?;
        server = change.connector(&server.id).await?;
        change.put_connector(&mut server).await?;
    }
    finish(change, server, Some(offered), None).await
}

/// Stores what the server offers, if it was asked, and commits. A refresh has no `editor` to veto it,
/// since the server has changed already.
async fn finish(
    change: Change,
    mut server: StoredConnector<Remote>,
    offered: Option<Vec<Definition>>,
    editor: Option<&Admin>,
) -> Result<ServerDetails> {
    let mut changes = None;
    if let Some(offered) = offered {
        change.put_document(&server.id, &serde_json::to_string(&offered)?).await?;
        changes = Some(install_chosen(&change, &mut server, offered, Compared::Definitions).await?);
    }
    editor.map_or(Ok(()), |admin| admin.vet(changes.as_deref().unwrap_or_default()))?;
    let details = ServerDetails::of(&change, &server, server.settings.redacted(), changes).await?;
    change.commit(server.subject()).await?;
    Ok(details)
}

/// The choice is kept apart from the entries, so a tool that leaves the server's list and returns is
/// installed again.
pub(super) async fn install_chosen(
    change: &Change,
    server: &mut StoredConnector<Remote>,
    offered: Vec<Definition>,
    compared: Compared,
) -> Result<Vec<ToolReport>> {
    // "All" means those of the first list that has any.
    if server.settings.chosen.is_none() && !offered.is_empty() {
        server.settings.chosen = Some(offered.iter().map(|tool| tool.name.clone()).collect());
        change.put_connector(server).await?;
    }
    // A rule may name the service, so a rename of the server leaves it as it is.
    let first = change.placements(&server.id).await?.pop().map(|entry| entry.service);
    let service =
        first.filter(|service| !service.is_empty()).unwrap_or_else(|| server.name.clone());
    let mut offered: HashMap<_, _> =
        offered.into_iter().map(|tool| (tool.name.clone(), tool)).collect();
    let chosen = server.settings.chosen.iter().flatten().filter_map(|name| offered.remove(name));
    let entries: Vec<_> = chosen.map(|definition| NewEntry::new(definition, &service)).collect();
    install(change, server, &entries, compared).await
}

fn check_offered(offered: &[Definition], names: &[String]) -> Result<()> {
    let known: Vec<&str> = offered.iter().map(|tool| tool.name.as_str()).collect();
    let set: HashSet<_> = known.iter().collect();
    match names.iter().find(|name| !set.contains(&name.as_str())) {
        None => Ok(()),
        Some(name) => Err(Error::invalid_field(
            "tools",
            format!(
                "the server offered no `{}`. It offered: {}",
                cut(name, 100),
                cut(&known.join(", "), 1000)
            ),
        )),
    }
}

//! What is shown of an MCP server.

use std::collections::HashSet;

use serde::Serialize;
use toolsmith_runtime::Effect;

use super::last_offer;
use crate::catalogs::SEARCH_NAMES;
use crate::connectors::mcp::Remote;
use crate::connectors::{Auth, Pairs};
use crate::definition::{Definition, Parameter};
use crate::error::Result;
use crate::manage::Versioned;
use crate::manage::install::ToolReport;
use crate::store::{Reader, Status, StoredConnector, Version};
use crate::text::{BRIEF, cut};

/// As the key may read it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ServerView {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) url: String,
    pub(crate) auth: Auth,
    pub(crate) headers: Pairs,
    pub(crate) status: Status,
    pub(crate) last_error: Option<String>,
    pub(crate) created_at: String,
    #[serde(skip)]
    pub(crate) version: Version,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ServerDetails {
    #[serde(flatten)]
    pub(crate) server: ServerView,
    pub(crate) warnings: Vec<&'static str>,
    /// What the request that this answers changed, if it asked the server or chose its tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) changes: Option<Vec<ToolReport>>,
    pub(crate) installed_tool_ids: Vec<String>,
    pub(crate) installed_tools: Vec<InstalledTool>,
    pub(crate) discovered_tools: Vec<RemoteTool>,
    /// The chosen tools that the server does not offer now. Each is installed again when it returns.
    pub(crate) away_tools: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InstalledTool {
    pub(crate) name: String,
    pub(crate) tool_id: String,
}

#[derive(Serialize)]
pub(crate) struct RemoteTool {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) effect: Effect,
    /// In a preview.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) parameters: Option<Vec<Parameter>>,
    /// For a stored server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) installed: Option<bool>,
}

#[derive(Serialize)]
pub(crate) struct Preview {
    pub(crate) warnings: Vec<&'static str>,
    pub(crate) tools: Vec<RemoteTool>,
}

impl Versioned for ServerDetails {
    fn version(&self) -> Version {
        self.server.version
    }
}

impl ServerView {
    /// `shown` is its settings, as the key may read them.
    pub(super) fn of(server: &StoredConnector<Remote>, shown: Remote) -> Self {
        let StoredConnector { id, name, status, last_error, version, created_at, .. } =
            server.clone();
        let Remote { url, auth, headers, .. } = shown;
        Self { id, name, url, auth, headers, status, last_error, created_at, version }
    }
}

impl ServerDetails {
    pub(super) async fn of(
        read: &Reader,
        server: &StoredConnector<Remote>,
        shown: Remote,
        changes: Option<Vec<ToolReport>>,
    ) -> Result<Self> {
        let installed = read.installed(&server.id).await?;
        let offered = last_offer(read, &server.id).await?.unwrap_or_default();
        let names: HashSet<_> = installed.iter().map(|entry| &entry.name).collect();
        let discovered = |tool: &Definition| RemoteTool {
            installed: Some(names.contains(&tool.name)),
            ..brief(tool)
        };
        Ok(Self {
            server: ServerView::of(server, shown),
            away_tools: away(&server.settings, &offered),
            warnings: warnings(&offered),
            changes,
            discovered_tools: offered.iter().map(discovered).collect(),
            installed_tool_ids: installed.iter().map(|entry| entry.id.clone()).collect(),
            installed_tools: (installed.into_iter())
                .map(|entry| InstalledTool { name: entry.name, tool_id: entry.id })
                .collect(),
        })
    }
}

impl Preview {
    pub(super) fn of(offered: &[Definition]) -> Self {
        let tool =
            |tool: &Definition| RemoteTool { parameters: Some(tool.parameters()), ..brief(tool) };
        Self { warnings: warnings(offered), tools: offered.iter().map(tool).collect() }
    }
}

/// The chosen tools that are not among those offered.
pub(super) fn away(remote: &Remote, offered: &[Definition]) -> Vec<String> {
    let offered: HashSet<_> = offered.iter().map(|tool| &tool.name).collect();
    remote.chosen.iter().flatten().filter(|name| !offered.contains(name)).cloned().collect()
}

fn brief(tool: &Definition) -> RemoteTool {
    let (name, description) = (tool.name.clone(), cut(&tool.description, BRIEF));
    RemoteTool { name, description, effect: tool.effect(), parameters: None, installed: None }
}

fn warnings(offered: &[Definition]) -> Vec<&'static str> {
    let [_, runners @ ..] = SEARCH_NAMES;
    let has_runner = offered.iter().any(|tool| runners.contains(&tool.name.as_str()));
    let warning = "This server lists a search and runners in place of its tools. A runner grants \
        every tool of its effect there, and the hub can neither pin nor hold those. To grant single \
        tools, install the server's OpenAPI document as an app.";
    has_runner.then_some(warning).into_iter().collect()
}

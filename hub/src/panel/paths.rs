//! Every address of the panel. Each type is what a handler extracts, and its `url` is how a page
//! links to it, so a link cannot name a route that does not exist.

use std::fmt::{self, Display};

use axum_extra::routing::TypedPath;
use maud::Render;
use serde::Deserialize;

use super::Fields;
use crate::error::Error;

macro_rules! paths {
    ($($name:ident($($part:ident),*) = $path:literal;)*) => {$(
        #[derive(TypedPath, Deserialize)]
        #[typed_path($path, rejection(Error))]
        pub(crate) struct $name { $(pub(crate) $part: String),* }

        impl $name {
            pub(crate) fn url($($part: &str),*) -> Address {
                Address::parse(&Self { $($part: $part.to_owned()),* }.to_string())
            }
        }
    )*};
}

paths! {
    Home() = "/";
    SignIn() = "/sign-in";
    SignOut() = "/sign-out";
    Asset(version, name) = "/assets/{version}/{name}";

    Me(workspace) = "/me/{workspace}";
    OwnApproval(workspace, id) = "/me/{workspace}/approvals/{id}";
    EnterPanel(workspace) = "/me/{workspace}/panel";
    EndClient(workspace) = "/me/{workspace}/clients";
    Connect(workspace, id, ticket) = "/me/{workspace}/connect/{id}/{ticket}";
    EndConnection(workspace) = "/me/{workspace}/connections";

    Connectors() = "/connectors";
    NewConnector() = "/connectors/new";
    NewApp() = "/connectors/new/app";
    NewServer() = "/connectors/new/server";
    NewApi() = "/connectors/new/api";
    Connector(id) = "/connectors/{id}";
    EditConnector(id) = "/connectors/{id}/edit";
    DeleteConnector(id) = "/connectors/{id}/delete";
    SaveApp(id) = "/connectors/{id}/app";
    SaveServer(id) = "/connectors/{id}/server";
    RefreshServer(id) = "/connectors/{id}/refresh";
    ServerTools(id) = "/connectors/{id}/tools";
    ConnectorSignIn(id) = "/connectors/{id}/sign-in";
    SaveApi(id) = "/connectors/{id}/api";
    EnableApi(id) = "/connectors/{id}/enable";
    PauseApi(id) = "/connectors/{id}/pause";
    TestApi(id) = "/connectors/{id}/test";

    Catalog() = "/catalog";
    ReviewTools() = "/catalog/review";
    GrantTools() = "/catalog/grant";
    Tool(id) = "/catalog/{id}";

    Agents() = "/agents";
    NewAgent() = "/agents/new";
    Agent(id) = "/agents/{id}";
    AgentModel(id) = "/agents/{id}/model";
    AgentClients(id) = "/agents/{id}/connect";
    AgentSettings(id) = "/agents/{id}/settings";
    AgentPeople(id) = "/agents/{id}/people";
    AgentStatus(id) = "/agents/{id}/status";
    AgentGuards(id) = "/agents/{id}/guards";
    AgentKey(id) = "/agents/{id}/key";
    TrimAgent(id) = "/agents/{id}/trim";
    DeleteAgent(id) = "/agents/{id}/delete";
    Grant(id, tool_id) = "/agents/{id}/tools/{tool_id}";
    GrantStatus(id, tool_id) = "/agents/{id}/tools/{tool_id}/status";
    GrantPins(id, tool_id) = "/agents/{id}/tools/{tool_id}/pins";
    RemoveGrant(id, tool_id) = "/agents/{id}/tools/{tool_id}/remove";
    ToolsetPins(id, toolset_id) = "/agents/{id}/toolsets/{toolset_id}/pins";
    RevokeToolset(id, toolset_id) = "/agents/{id}/toolsets/{toolset_id}";

    Toolsets() = "/toolsets";
    NewToolset() = "/toolsets/new";
    GrantToolset() = "/toolsets/grant";
    Toolset(id) = "/toolsets/{id}";
    RenameToolset(id) = "/toolsets/{id}/name";
    AddRule(id) = "/toolsets/{id}/rules";
    RemoveRule(id) = "/toolsets/{id}/rules/remove";
    RemoveTools(id) = "/toolsets/{id}/tools/remove";
    DeleteToolset(id) = "/toolsets/{id}/delete";

    Playground() = "/playground";
    Approval(id) = "/approvals/{id}";
    Changes() = "/changes";
    Change(id) = "/changes/{id}";
    Activity() = "/activity";
    Export() = "/activity.csv";
    People() = "/people";
    DeletePerson(id) = "/people/{id}/delete";
    EditSignIn() = "/settings/sign-in/edit";
    DeleteSignIn() = "/settings/sign-in/delete";
    Settings() = "/settings";
    NewKey() = "/settings/keys";
    RevokeKey(id) = "/settings/keys/{id}";
}

/// A path and a query, relative to the panel's root. That root is each page's `<base>`, so an
/// address is right behind any path prefix.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Address {
    pub(super) path: String,
    pub(super) query: Fields,
}

impl Address {
    /// Text that no browser would have written gives the home page's.
    pub(super) fn parse(text: &str) -> Self {
        let text = if text.bytes().all(|byte| byte.is_ascii_graphic()) { text } else { "" };
        let (path, query) = text.split_once('?').unwrap_or((text, ""));
        Self { path: path.trim_matches('/').to_owned(), query: Fields::parse(query.as_bytes()) }
    }

    /// Sets a value of the query. An empty one is left out.
    pub(super) fn with(self, name: &str, value: &str) -> Self {
        Self { query: self.query.with(name, value), ..self }
    }
}

impl Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.query.encoded() {
            query if query.is_empty() => formatter.write_str(&self.path),
            query => write!(formatter, "{}?{query}", self.path),
        }
    }
}

impl Render for Address {
    fn render_to(&self, buffer: &mut String) {
        // Without this, an empty path would mean the page itself, and one with a colon a scheme.
        if self.path.is_empty() || self.path.contains([':', '\\']) {
            buffer.push_str("./");
        }
        self.to_string().render_to(buffer);
    }
}

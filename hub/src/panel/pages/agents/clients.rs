//! What a client needs to act as an agent.

use serde_json::json;

use crate::manage::agents::AgentView;
use crate::manage::keys::WithKey;
use crate::panel::pages::prelude::*;

pub(crate) async fn page(
    paths::AgentClients { id }: paths::AgentClients,
    visit: Visit,
) -> Result<Screen> {
    let view = visit.admin.agent(&id).await?;
    let body = html! {
        (super::people::summary(&view))
        (prompt(
            Tone::Plain,
            "Put the agent's key in place of AGENT_KEY. The hub cannot show it again.",
            offer(&visit, "small", paths::AgentSettings::url(&id), "Replace a lost key"),
        ))
        (configurations(&view, "AGENT_KEY"))
    };
    Ok(super::framed(&visit, &view, paths::AgentClients::url(&id), body))
}

/// The one page that shows an agent's key.
pub(super) fn with_key(
    WithKey { holder, key }: &WithKey<AgentView>,
    news: &str,
    next: Markup,
    old_keys: Markup,
) -> Reply {
    let (address, title) =
        (paths::Agent::url(&holder.agent.id), format!("{} {news}", holder.label));
    let actions = html! { (next) a .button href=(address) { "Go to the agent" } };
    let body = html! {
        (Heading { actions, ..Heading::under(paths::Agents::url(), "Agents", &title) })
        (old_keys)
        (shown_once(html! { (code("Agent key", key)) (configurations(holder, key)) }))
    };
    Reply::Shown { screen: Screen::new(&title, body), address }
}

fn configurations(view: &AgentView, key: &str) -> Markup {
    // Only what a shell and every client take as it is.
    let words = view.agent.name.split(|character: char| !character.is_ascii_alphanumeric());
    let name =
        words.filter(|word| !word.is_empty()).take(3).collect::<Vec<_>>().join("-").to_lowercase();
    let name = if (1..=24).contains(&name.len()) { &name } else { "hub" };
    let (url, bearer) = (&view.mcp_url, format!("Bearer {key}"));
    let server = json!({"type": "http", "url": url, "headers": {"Authorization": bearer}});
    let command = format!(
        "claude mcp add --transport http {name} '{}' --header 'Authorization: {bearer}'",
        url.replace('\'', "%27")
    );
    html! {
        (code("MCP endpoint", url))
        (code("Claude Code", &command))
        (code("Cursor, and other clients with mcpServers", &format!("{:#}", json!({"mcpServers": {name: server}}))))
        (code("VS Code", &format!("{:#}", json!({"servers": {name: server}}))))
    }
}

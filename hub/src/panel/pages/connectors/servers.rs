//! Remote MCP servers: a preview, the choice of tools, and signing in.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::removals::Removals;
use super::{Particulars, auth, saved, shown_pairs};
use crate::manage::servers::{Preview, RemoteTool, Selection, ServerDetails};
use crate::panel::pages::changes;
use crate::panel::pages::prelude::*;
use crate::secrets::keys;
use crate::store::{Kind, Status};

const PROGRESS: &str = "Asking the server";

pub(crate) async fn new(_: paths::NewServer, visit: Visit) -> Result<Screen> {
    Ok(new_page(&visit, None, html! {}))
}

/// `news` says why a preview is shown in place of a connected server.
fn new_page(visit: &Visit, preview: Option<(Preview, String)>, news: Markup) -> Screen {
    let form = Form::new(visit, paths::NewServer::url())
        .class("card padded stack narrow")
        .updating("offer");
    let typed = form.values();
    let fields = html! {
        (settings(&form))
        #offer .stack {
            (news)
            @if let Some((Preview { warnings, tools }, of)) = &preview {
                @for warning in warnings { (banner(Tone::Warning, warning)) }
                // A second preview of the same server keeps the choice.
                @let chosen: HashSet<_> = typed.all("tools").iter().collect();
                @let is_first = typed.get("previewed.url") != typed.get("url");
                (hidden("previewed", of))
                (hidden("previewed.url", typed.get("url")))
                (checklist(&form, tools, |tool| is_first || chosen.contains(&tool.name)))
            } @else if typed.has("previewed") && visit.mistake.is_some() {
                // Without this, the next try would install every tool.
                @for name in ["previewed", "previewed.url"] { (hidden(name, typed.get(name))) }
                fieldset .stack.tight {
                    (form.legend("tools", "Chosen tools"))
                    @for name in typed.all("tools") { label .check { input type="checkbox" name="tools" value=(name) checked; code { (name) } } }
                }
            } @else {
                p .hint { "Preview it to choose its tools. Otherwise all are installed, and you can choose later." }
            }
        }
        .actions {
            button name="preview" value="yes" formnovalidate data-progress=(PROGRESS) data-unless="oauth" { "Preview its tools" }
            button .primary data-progress=(PROGRESS) { "Connect" }
            a .button.quiet href=(paths::NewConnector::url()) { "Cancel" }
        }
    };
    let title = "Connect an MCP server";
    let heading = Heading {
        about: "The hub speaks Streamable HTTP to it.",
        ..Heading::under(paths::NewConnector::url(), "Add a connector", title)
    };
    Screen::new(title, html! { (heading) (form.wrap(fields)) })
}

pub(super) async fn edit_form(visit: &Visit, id: &str, revision: &Revision) -> Result<Markup> {
    let server = visit.admin.server(id).await?.server;
    let mut initial = Fields::default().with("name", &server.name).with("url", &server.url);
    auth::fill(&mut initial, &json!(server.auth));
    initial.add_pairs("headers", &json!(server.headers));
    let form = Form::new(visit, paths::SaveServer::url(id))
        .editing(revision, initial)
        .class("card padded stack narrow");
    Ok(form.wrap(html! { (settings(&form)) (submit("Save", PROGRESS, paths::Connector::url(id))) }))
}

fn settings(form: &Form) -> Markup {
    html! {
        (form.field("name", "Name").required().text())
        (form.field("url", "URL").example("https://mcp.example.com/mcp").required().mono().text())
        (auth::fields(form, Kind::Mcp))
        details open[!form.values().pairs("headers").is_empty()] {
            summary { "Headers" }
            (form.pairs("headers", "Headers", "Sent with every request. One that holds {{person.email}}, {{person.subject}} or {{agent.name}} is sent only with calls.", false))
        }
    }
}

fn checklist(form: &Form, tools: &[RemoteTool], is_chosen: impl Fn(&RemoteTool) -> bool) -> Markup {
    html! {
        fieldset .checklist {
            (form.legend("tools", "Chosen tools"))
            p .hint { "It offers " (count(tools.len(), "tool")) "." }
            @if tools.len() > 1 {
                .checklist-bar.scripted {
                    input type="search" data-narrow aria-label="Find a tool" placeholder="Find a tool";
                    button .small type="button" data-choose="all" { "All" }
                    button .small type="button" data-choose="read" { "Reads only" }
                    button .small type="button" data-choose="none" { "None" }
                    p .hint role="status" {}
                }
            }
            .checks { @for tool in tools {
                label .check {
                    input type="checkbox" name="tools" value=(tool.name) checked[is_chosen(tool)] data-effect=(tool.effect.as_str());
                    span { code { (tool.name) } span .hint { (words::first_line(&tool.description)) } }
                    (effect(tool.effect))
                }
            } }
        }
    }
}

fn address(form: &Fields) -> Result<Value> {
    Ok(
        json!({"url": form.get("url"), "auth": auth::read(form, Kind::Mcp)?, "headers": form.listed_pairs("headers")}),
    )
}

pub(crate) async fn preview_or_connect(_: paths::NewServer, visit: Visit) -> Result<Reply> {
    let (form, mut new) = (&visit.form, address(&visit.form)?);
    let signs_in = new["auth"]["type"] == "oauth";
    // Another address, or another account at the same one, may offer other tools under the same names.
    let identity = keys::digest(&new.to_string());
    let is_outdated = form.given("previewed").is_some_and(|previewed| previewed != identity);
    // The Enter key presses the first button, even where it is hidden.
    let is_asked = form.has("preview") && !signs_in;
    if is_asked || is_outdated {
        let preview = match signs_in {
            true => None,
            false => Some((visit.admin.preview_server(typed(new)?).await?, identity)),
        };
        let news = "It is not connected yet: the URL, the credential or a header has changed since the preview. Check its tools again.";
        let news = html! { @if !is_asked { (banner(Tone::Warning, news)) } };
        return Ok(Reply::Asked(new_page(&visit, preview, news)));
    }
    new["name"] = form.get("name").into();
    new["tools"] = json!(form.has("previewed").then(|| form.all("tools")));
    let ServerDetails { server, installed_tools, .. } =
        visit.admin.connect_server(typed(new)?).await?;
    let notice = match signs_in {
        true => format!("{} is saved. Sign in to get its tools.", server.name),
        false => {
            format!("{} is connected, with {}.", server.name, count(installed_tools.len(), "tool"))
        }
    };
    Ok(Reply::done(paths::Connector::url(&server.id), notice))
}

pub(crate) async fn update(
    paths::SaveServer { id }: paths::SaveServer,
    visit: Visit,
) -> Result<Reply> {
    let mut changes = address(&visit.form)?;
    changes["name"] = visit.form.get("name").into();
    let removals = Removals::watch(&visit);
    let details = removals.admin.update_server(&id, typed(changes)?).await;
    if let Some(question) = removals.question() {
        return Ok(question);
    }
    let details = details?;
    Ok(reported(&visit, &details, &format!("{} is saved.", details.server.name)).await)
}

pub(crate) async fn refresh(
    paths::RefreshServer { id }: paths::RefreshServer,
    visit: Visit,
) -> Result<Reply> {
    let details = visit.admin.refresh_server(&id).await?;
    let is_same = details.changes.as_ref().is_none_or(Vec::is_empty);
    let notice = if is_same { "Refreshed. No installed tool has changed." } else { "Refreshed." };
    Ok(reported(&visit, &details, notice).await)
}

pub(crate) async fn choose(
    paths::ServerTools { id }: paths::ServerTools,
    visit: Visit,
) -> Result<Reply> {
    let (tools, mut forget) = (visit.form.all("tools").to_vec(), visit.form.all("away").to_vec());
    let ticked: HashSet<_> = tools.iter().collect();
    forget.retain(|name| !ticked.contains(name));
    let removals = Removals::watch(&visit);
    let details = removals.admin.sync_server_tools(&id, Selection { tools, forget }).await;
    if let Some(question) = removals.question() {
        return Ok(question);
    }
    let details = details?;
    let notice =
        format!("It now has {} in the catalog.", count(details.installed_tools.len(), "tool"));
    Ok(reported(&visit, &details, &notice).await)
}

async fn reported(visit: &Visit, details: &ServerDetails, notice: &str) -> Reply {
    saved(
        visit,
        &details.server.id,
        notice,
        changes::report(visit, details.changes.as_deref().unwrap_or_default()),
    )
    .await
}

pub(super) async fn particulars(visit: &Visit, id: &str) -> Result<Particulars> {
    let revision = Revision::read(visit, Directory::Connectors, id).await?;
    let ServerDetails { server, warnings, discovered_tools: tools, away_tools, .. } =
        visit.admin.server(id).await?;
    let needs_sign_in = matches!(server.status, Status::PendingAuth | Status::NeedsReauth);
    let actions = html! {
        @if server.auth.is_oauth() { (auth::sign_in_button(visit, id, needs_sign_in)) }
        @if !needs_sign_in {
            (one_button(visit, paths::RefreshServer::url(id), html! { button data-progress=(PROGRESS) { "Refresh" } }))
        }
    };
    let mut facts = vec![("URL", html! { code { (server.url) } })];
    facts.extend(auth::particulars(visit, id, &server.auth).await?);
    facts.push(("Headers", shown_pairs(&server.headers)));
    let installed = tools.iter().filter(|tool| tool.installed == Some(true)).map(|tool| &tool.name);
    let mut stored = Fields::default();
    installed.chain(&away_tools).for_each(|name| stored.add("tools", name));
    let form = Form::new(visit, paths::ServerTools::url(id))
        .editing(&revision, stored)
        .class("card padded stack");
    let chosen: HashSet<_> = form.values().all("tools").iter().collect();
    let is_chosen = |tool: &RemoteTool| chosen.contains(&tool.name);
    let offer = html! {
        @if tools.is_empty() && (away_tools.is_empty() || needs_sign_in) {
            (empty("No tools", if needs_sign_in { "They appear once a person has signed in." } else { "The server offered none. Refresh to ask again." }, html! {}))
        } @else if visit.may_change() {
            (form.wrap(html! {
                (checklist(&form, &tools, is_chosen))
                @if !away_tools.is_empty() {
                    fieldset .stack.tight {
                        legend { "Chosen, but not offered now" }
                        p .hint { "Each is installed again when it returns, unless you untick it." }
                        @for name in &away_tools {
                            (hidden("away", name))
                            label .check { input type="checkbox" name="tools" value=(name) checked[chosen.contains(&name)]; code { (name) } }
                        }
                    }
                }
                p .hint { "A tool that you untick leaves the catalog, and no agent can call it. Its grants work again when it is back." }
                .actions { button .primary { "Save the choice" } }
            }))
        } @else {
            (table(&["Tool", "Effect", "Installed"], html! { @for tool in &tools { tr {
                td .main { code { (tool.name) } p .hint { (words::first_line(&tool.description)) } }
                td { (effect(tool.effect)) }
                td data-label="Installed:" { @if is_chosen(tool) { "Yes" } @else { "No" } }
            } } }))
        }
    };
    let body = html! { @for warning in warnings { (banner(Tone::Warning, warning)) } (section("Tools", html! {}, offer)) };
    Ok(Particulars { actions, facts, body })
}

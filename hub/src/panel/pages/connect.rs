//! Where a person connects their own account to a connector, and the list of those on their page.

use axum::body::Body;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use url::Url;

use super::prelude::*;
use crate::connectors::oauth::{Attempt, Callback};
use crate::connectors::{Account, Auth};
use crate::hub::Hub;
use crate::panel::{Browser, PersonVisit, session};
use crate::people::connections;
use crate::secrets::keys;
use crate::store::OwnConnection;

/// The hidden field that stands for the [`Terms`] that the page showed.
const TERMS: &str = "_terms";

/// What a person is told of where their credential goes.
struct Terms {
    facts: Markup,
    digest: String,
}

pub(crate) async fn page(path: paths::Connect, visit: PersonVisit) -> Result<Screen> {
    let account = connections::linked(&visit.hub, &visit.person, &path.id, &path.ticket).await?;
    screen(&visit, &account, None).await
}

pub(crate) async fn decide(
    path: paths::Connect,
    visit: PersonVisit,
    request: Parts,
) -> Result<Response> {
    let PersonVisit { hub, person, form, .. } = &visit;
    let account = connections::linked(hub, person, &path.id, &path.ticket).await?;
    match form.get("decision") {
        "deny" => return Ok(Reply::done(visit.home(), "Nothing was changed.").into_response()),
        "allow" if form.get(TERMS) == terms(&account).await?.digest => {}
        "allow" => return Err(connections::moved()),
        _ => return Err(Error::invalid_field("decision", "must be allow or deny")),
    }
    let key = match account.auth {
        Auth::Oauth { .. } => {
            return Ok(connections::start_sign_in(hub, person, &account, &request)
                .await?
                .map(Body::from));
        }
        Auth::Basic { .. } => connections::basic(form.get("username"), form.raw("password")),
        _ => connections::bearer(form.raw("key")),
    };
    match key {
        Ok(key) => connections::give_key(hub, person, &account, &key).await?,
        Err(mistake) => {
            let screen = screen(&visit, &account, Some(&mistake)).await?;
            return Ok((StatusCode::BAD_REQUEST, screen).into_response());
        }
    }
    Ok(Reply::done(visit.home(), connected(&account)).into_response())
}

/// Takes the browser back from the connector's issuer.
pub(super) async fn after_sign_in(
    hub: &Hub,
    browser: &Browser,
    request: &Parts,
    (attempt, callback): (Attempt, Callback),
) -> Result<Response> {
    let visitor = session::visitor(hub, browser, Some(&attempt.workspace_id)).await?;
    let signed_in = visitor.as_ref().map(|visitor| &*visitor.person);
    let (flow, person) = connections::resume(hub, &attempt, signed_in, request).await?;
    let account = connections::finish_sign_in(hub, person, &attempt, callback).await?;
    Ok(flow.end(browser.go(&paths::Me::url(&attempt.workspace_id), &connected(&account))))
}

fn connected(account: &Account) -> String {
    format!("Connected. Go back to your assistant, and ask it to try {} again.", account.name)
}

/// With its port, and with its scheme unless that is https.
pub(super) fn host(url: &str) -> Markup {
    let origin = Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
    html! { code { (origin.strip_prefix("https://").unwrap_or(&origin)) } }
}

fn link(visit: &PersonVisit, connector_id: &str) -> Address {
    let ticket = visit.hub.connectors.ticket(&visit.person, connector_id);
    paths::Connect::url(&visit.workspace.id, connector_id, &ticket)
}

async fn terms(account: &Account) -> Result<Terms> {
    let carriers = account.carriers().await?;
    let mut about = vec![
        ("Connector", html! { bdi { (account.name) } }),
        ("Credential goes to", host(&account.origin)),
        (
            "It may be sent in",
            html! { @for place in carriers.iter() { div { code { bdi { (place) } } } } },
        ),
    ];
    if let Auth::Oauth { authorization_url, token_url, scopes, .. } = &account.auth {
        let (sign_in, tokens) =
            (authorization_url.as_deref().map(host), token_url.as_deref().map(host));
        let tokens = tokens.filter(|tokens| sign_in.as_ref().is_none_or(|it| it.0 != tokens.0));
        about.extend([
            (
                "You sign in at",
                sign_in.unwrap_or_else(|| html! { "The site that this server names" }),
            ),
            ("Tokens come from", tokens.unwrap_or_default()),
            ("It asks for", html! { @for scope in scopes { div { code { (scope) } } } }),
        ]);
    }
    let facts = facts(&about);
    Ok(Terms { digest: keys::digest(&format!("{} {}", account.destination, facts.0)), facts })
}

async fn screen(visit: &PersonVisit, account: &Account, mistake: Option<&Error>) -> Result<Screen> {
    let read = visit.hub.store.read(&visit.workspace.id);
    let is_connected = read.has_credential(&account.slot_of(&visit.person)).await?;
    let field = |name: &str, label: &str, hint: &str| {
        let problem = mistake.filter(|mistake| mistake.field() == Some(name));
        let (is_secret, notes) = (name != "username", format!("about-{name}"));
        html! {
            .field {
                label for=(name) { (label) }
                // The browser must not offer what it has saved for the hub itself.
                input id=(name) .mono name=(name) type=(if is_secret { "password" } else { "text" })
                    value=[(!is_secret).then(|| visit.form.get(name))] required[name != "password"]
                    autocomplete=(if is_secret { "new-password" } else { "off" }) autocapitalize="none"
                    spellcheck="false" autofocus[problem.is_some()] aria-invalid=[problem.map(|_| "true")]
                    aria-describedby=(notes);
                div id=(notes) {
                    @if let Some(problem) = problem { p .problem role="alert" { (words::capital(&words::sentence(problem.problem()))) } }
                    @if !hint.is_empty() { p .hint { (hint) } }
                }
            }
        }
    };
    let untried = "It is first tried by your next call.";
    let terms = terms(account).await?;
    let fields = html! {
        (hidden(TERMS, &terms.digest))
        @match account.auth {
            Auth::Oauth { .. } => {}
            Auth::Basic { .. } => { (field("username", "User name", "")) (field("password", "Password", untried)) }
            _ => (field("key", "Your key or token", untried)),
        }
        .actions {
            button .primary name="decision" value="allow" { @if account.auth.is_oauth() { "Continue to sign in" } @else { "Connect" } }
            button name="decision" value="deny" formnovalidate { "Cancel" }
        }
    };
    let title = format!("Connect {}", account.name);
    let body = html! {
        (Heading { title: &title, ..Heading::default() })
        p { "Your assistant will act as you there, with the tools of your agents. The hub keeps your credential encrypted, and shows it to no assistant, colleague or admin. You can disconnect on your page." }
        @if is_connected { (banner(Tone::Plain, "You are connected already. This replaces that connection.")) }
        (terms.facts)
        (visit.form_to(link(visit, &account.connector_id), "stack", fields))
    };
    Ok(Screen::new(&title, body))
}

/// For a person's page.
pub(super) async fn list(visit: &PersonVisit) -> Result<Markup> {
    let all = visit.hub.store.read(&visit.workspace.id).own_connections(&visit.person.id).await?;
    let item = |OwnConnection { connector_id, name, created_at }: &OwnConnection| {
        let end = html! {
            button .small name="end" value=(connector_id) aria-label={ "Disconnect " (name) } { "Disconnect" }
        };
        html! {
            li {
                .stack.tight {
                    p { bdi .name { (name) } }
                    p .hint {
                        "Connected " (when(Some(created_at))) ". "
                        a href=(link(visit, connector_id)) aria-label={ "Connect again to " (name) } { "Connect again" }
                    }
                }
                (visit.form_to(paths::EndConnection::url(&visit.workspace.id), "inline", end))
            }
        }
    };
    let body = html! {
        @if all.is_empty() {
            p .muted { "None yet. When a tool needs your own account, your assistant gives you a link." }
        } @else {
            ul .card.items { @for one in &all { (item(one)) } }
        }
    };
    Ok(section("Your connections", html! {}, body))
}

pub(crate) async fn end(_: paths::EndConnection, visit: PersonVisit) -> Result<Reply> {
    let notice = match connections::end(&visit.hub, &visit.person, visit.form.get("end")).await? {
        Some(name) => format!("{name} is disconnected, and the hub has deleted your credential."),
        None => "That was disconnected already.".to_owned(),
    };
    Ok(Reply::done(visit.home(), notice))
}

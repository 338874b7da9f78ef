//! A connector's credential, as fields, and its shared sign-in.

use serde_json::{Map, Value, json};
use toolsmith_runtime::template;
use url::Url;

use crate::connectors::Auth;
use crate::panel::pages::prelude::*;
use crate::secrets::REDACTED;
use crate::store::Kind;

const TYPES: [(&str, &str); 6] = [
    ("none", "None"),
    ("bearer", "Bearer token or API key"),
    ("basic", "User name and password"),
    ("headers", "Secret headers"),
    ("client_credentials", "OAuth client credentials"),
    ("oauth", "OAuth: a person signs in"),
];

/// The facts for a connector's page, from redacted settings.
pub(super) async fn particulars(
    visit: &Visit,
    id: &str,
    auth: &Auth,
) -> Result<[(&'static str, Markup); 3]> {
    Ok([
        ("Credential", described(auth)),
        (
            "Account",
            html! { @if auth.is_personal() {
                "Each person's own. Connected: " (number(visit.admin.connected_people(id).await?))
            } },
        ),
        ("Redirect URI", html! { @if auth.is_oauth() { code { (visit.admin.redirect_uri()) } } }),
    ])
}

fn described(auth: &Auth) -> Markup {
    let auth = json!(auth);
    let members = auth.as_object().into_iter().flatten();
    html! {
        @for (_, name) in TYPES.iter().filter(|(kind, _)| auth["type"] == *kind) { (name) }
        @for (name, value) in members.filter(|(name, value)| !["type", "personal"].contains(&name.as_str()) && *value != REDACTED && *value != "") {
            @match value {
                Value::Object(secrets) => @for header in secrets.keys() { div { code { (header) } } },
                _ => div { code { (name) ": " (template::text_of(value)) } },
            }
        }
    }
}

/// From redacted settings.
pub(super) fn fill(fields: &mut Fields, auth: &Value) {
    for (name, value) in auth.as_object().into_iter().flatten() {
        let name = format!("auth.{name}");
        match value {
            Value::Object(_) => fields.add_pairs(&name, value),
            Value::Array(scopes) => {
                fields.add(&name, &scopes.iter().map(text).collect::<Vec<_>>().join(" "))
            }
            Value::Bool(true) => fields.add(&name, "yes"),
            _ => fields.add(&name, text(value)),
        }
    }
}

/// Every type's fields. The style sheet shows those of the one that is chosen.
pub(super) fn fields(form: &Form, kind: Kind) -> Markup {
    let is_server = kind == Kind::Mcp;
    let types = TYPES.into_iter().filter(|(name, _)| !is_server || *name != "client_credentials");
    let (personal, client_id, unless) = match is_server {
        true => (
            "The credential here then only lists the tools, and an agent's key cannot call them. A new host or type disconnects everyone.",
            "Leave it empty, and the hub registers itself.",
            None,
        ),
        false => (
            "An agent's key then cannot call its tools. A new host, type or token URL disconnects everyone.",
            "",
            Some("personal"),
        ),
    };
    html! {
        .switch.stack {
            (form.field("auth.type", "Credential").select(&Vec::from_iter(types)))
            div data-case="bearer basic oauth" {
                (form.field("auth.personal", "Each person connects their own account").hint(personal).checkbox())
            }
            .stack data-case="bearer" data-unless=[unless] { (form.field("auth.token", "Token").mono().secret()) }
            .stack data-case="basic" data-unless=[unless] {
                (form.field("auth.username", "User name").mono().text())
                (form.field("auth.password", "Password").mono().secret())
            }
            div data-case="headers" { (form.pairs("auth.headers", "Secret headers", "", true)) }
            .stack data-case="oauth" {
                (code("Redirect URI to register", form.visit.admin.redirect_uri()))
                @if !is_server { (form.field("auth.authorizationUrl", "Authorization URL").mono().text()) }
            }
            .stack data-case="client_credentials oauth" {
                @if !is_server { (form.field("auth.tokenUrl", "Token URL").mono().text()) }
                (form.field("auth.clientId", "Client ID").hint(client_id).mono().text())
                (form.field("auth.clientSecret", "Client secret").mono().secret())
                (form.field("auth.scopes", "Scopes").hint("Optional, with spaces between them.").mono().text())
            }
            div data-case="oauth" {
                (form.pairs("auth.authorizeParams", "Authorize parameters", "Optional, such as Google's access_type with offline.", false))
            }
            @if !is_server {
                div data-case="client_credentials" {
                    (form.pairs("auth.tokenParams", "Token parameters", "Optional, such as audience.", false))
                }
            }
        }
    }
}

/// The chosen type's fields alone, as the REST API takes them.
pub(super) fn read(form: &Fields, connector: Kind) -> Result<Value> {
    let object = |name: &str| {
        let mut members = Map::new();
        for (key, value) in form.pairs(name) {
            if members.insert(key.to_owned(), value.into()).is_some() {
                return Err(Error::invalid_field(format!("{name}.{key}"), "its name stands twice"));
            }
        }
        Ok(members)
    };
    let (kind, client_secret) =
        (form.given("auth.type").unwrap_or("none"), form.secret("auth.clientSecret"));
    let scopes: Vec<_> = form.get("auth.scopes").split_whitespace().collect();
    let is_personal = form.has("auth.personal") && ["bearer", "basic", "oauth"].contains(&kind);
    let mut auth = match kind {
        // The fields are hidden then, and a stored secret goes.
        "bearer" | "basic" if is_personal && connector != Kind::Mcp => json!({}),
        "bearer" => json!({"token": form.secret("auth.token")}),
        "basic" => {
            json!({"username": form.get("auth.username"), "password": form.secret("auth.password")})
        }
        "headers" => json!({"headers": object("auth.headers")?}),
        "client_credentials" => json!({
            "tokenUrl": form.get("auth.tokenUrl"), "clientId": form.get("auth.clientId"),
            "clientSecret": client_secret, "scopes": scopes, "tokenParams": object("auth.tokenParams")?,
        }),
        "oauth" => {
            // A stored secret goes when its client does.
            let id = form.given("auth.clientId");
            let secret = if id.is_some() { client_secret } else { form.raw("auth.clientSecret") };
            json!({
                "clientId": id, "clientSecret": Some(secret).filter(|secret| !secret.is_empty()),
                "scopes": scopes, "authorizeParams": object("auth.authorizeParams")?,
            })
        }
        _ => json!({}),
    };
    if kind == "oauth" && connector != Kind::Mcp {
        for url in ["authorizationUrl", "tokenUrl"] {
            auth[url] = form.get(&format!("auth.{url}")).into();
        }
    }
    if is_personal {
        auth["personal"] = true.into();
    }
    auth["type"] = kind.into();
    Ok(auth)
}

pub(super) fn sign_in_button(visit: &Visit, id: &str, is_needed: bool) -> Markup {
    one_button(
        visit,
        paths::ConnectorSignIn::url(id),
        html! {
            button .primary[is_needed] data-progress="Asking the server" { @if is_needed { "Sign in" } @else { "Sign in again" } }
        },
    )
}

/// A link, since no form may lead to another site. It also shows where the person is sent.
pub(crate) async fn sign_in(
    paths::ConnectorSignIn { id }: paths::ConnectorSignIn,
    visit: Visit,
) -> Result<Reply> {
    let url = visit.admin.start_connector_sign_in(&id).await?.authorize_url;
    let connector = visit.admin.connector(&id).await?.connector;
    let only_lists =
        connector.kind == Kind::Mcp && visit.admin.server(&id).await?.server.auth.is_personal();
    let host = Url::parse(&url).map_err(Error::internal)?.authority().to_owned();
    let address = paths::Connector::url(&id);
    let body = html! {
        (Heading::under(address.clone(), &connector.name, "Sign in"))
        .card.padded.stack.narrow {
            p { strong { (connector.name) } " asks you to sign in at " code { (host) } "." }
            p .muted {
                @if only_lists { "The account that you use there only lists its tools." }
                @else { "Every agent that has its tools will act as the account that you use there." }
                " The link works for ten minutes."
            }
            .actions { a .button.primary href=(url) { "Continue to " (host) } a .button.quiet href=(address) { "Cancel" } }
        }
    };
    Ok(Reply::Shown { address, screen: Screen::new("Sign in", body) })
}

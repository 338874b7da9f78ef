//! A connector's credential, as fields.

use serde_json::{Map, Value, json};
use toolsmith_runtime::template;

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

/// From redacted settings.
pub(super) fn described(auth: &Auth) -> Markup {
    let auth = json!(auth);
    let members = auth.as_object().into_iter().flatten();
    html! {
        @for (_, name) in TYPES.iter().filter(|(kind, _)| auth["type"] == *kind) { (name) }
        @for (name, value) in members.filter(|(name, value)| *name != "type" && *value != REDACTED) {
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
            _ => fields.add(&name, text(value)),
        }
    }
}

/// Every type's fields. The style sheet shows those of the one that is chosen.
pub(super) fn fields(form: &Form, kind: Kind) -> Markup {
    let other = if kind == Kind::Mcp { "client_credentials" } else { "oauth" };
    let types: Vec<_> = TYPES.into_iter().filter(|(name, _)| *name != other).collect();
    let scopes = || {
        form.field("auth.scopes", "Scopes")
            .hint("Optional, with spaces between them.")
            .mono()
            .text()
    };
    html! {
        .switch.stack {
            (form.field("auth.type", "Credential").select(&types))
            .stack data-case="bearer" { (form.field("auth.token", "Token").mono().secret()) }
            .stack data-case="basic" {
                (form.field("auth.username", "User name").mono().text())
                (form.field("auth.password", "Password").mono().secret())
            }
            div data-case="headers" { (form.pairs("auth.headers", "Secret headers", "", true)) }
            @if kind == Kind::Mcp {
                .stack data-case="oauth" {
                    (form.field("auth.clientId", "Client ID").hint("Leave it empty, and the hub registers itself.").mono().text())
                    (code("Redirect URI to register", form.visit.admin.redirect_uri()))
                    (form.field("auth.clientSecret", "Client secret").mono().secret())
                    (scopes())
                    (form.pairs("auth.authorizeParams", "Authorize parameters", "Optional, such as Google's access_type with offline.", false))
                }
            } @else {
                .stack data-case="client_credentials" {
                    (form.field("auth.tokenUrl", "Token URL").mono().text())
                    (form.field("auth.clientId", "Client ID").mono().text())
                    (form.field("auth.clientSecret", "Client secret").mono().secret())
                    (scopes())
                    (form.pairs("auth.tokenParams", "Token parameters", "Optional, such as audience.", false))
                }
            }
        }
    }
}

/// The chosen type's fields alone, as the REST API takes them.
pub(super) fn read(form: &Fields) -> Result<Value> {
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
    let mut auth = match kind {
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
    auth["type"] = kind.into();
    Ok(auth)
}

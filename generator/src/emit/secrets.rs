//! Keeps credentials out of a crate, which is committed and shipped.

use serde_json::Value;
use toolsmith_runtime::tables::CredentialPlace;
use toolsmith_runtime::{Api, names_credential};

use crate::Diagnostic;

/// Refuses a fixed header or a pin that holds a credential. The error quotes no value.
pub(crate) fn check(api: &Api) -> Result<(), Diagnostic> {
    let refusal = |table: &str, name: &str| {
        let message = "this holds a credential, which would be written into the output";
        Diagnostic::new(format!("[{table}] {name}"), message)
    };
    for header in api.headers.iter().filter(|header| !header.value.trim().is_empty()) {
        let name = header.name.as_str();
        if is_secret_header(api, name, &header.value) {
            return Err(refusal("headers", name).help(format!(
                "take it out of the config, and start the server with TOOLSMITH_HEADER=\"{name}: VALUE\""
            )));
        }
    }
    for pin in api.pins.iter() {
        let (name, value) = (pin.name.as_str(), pin.value.parse().unwrap_or_default());
        if holds_secret(api, is_key(api, name), &value) {
            let (key, empty) = (toml::Value::from(name), blank(&value));
            return Err(refusal("pins", name).help(format!(
                "write {key} = {empty} in the config, and start the server with TOOLSMITH_PIN=\"{name}=VALUE\""
            )));
        }
    }
    Ok(())
}

/// A pin's value in the config gives the type of the one at start.
fn blank(value: &Value) -> &'static str {
    match value {
        Value::Object(_) => "{}",
        Value::Array(_) => "[]",
        _ => "\"\"",
    }
}

/// Whether the document, the config or the name itself says that this is a credential's place.
fn is_key(api: &Api, name: &str) -> bool {
    let places = api.security.schemes.iter().map(|scheme| &scheme.place).chain([&api.credential]);
    let mut names = places.map(|place| place.name.as_str()).chain(api.security.second_keys.iter());
    names_credential(name) || names.any(|known| known.eq_ignore_ascii_case(name))
}

fn is_secret_header(api: &Api, name: &str, value: &str) -> bool {
    if name.eq_ignore_ascii_case("cookie") {
        // A session may have any name, but a language or a theme is short.
        let mut cookies = value.split(';').map(|pair| pair.split_once('=').unwrap_or(("", pair)));
        return cookies.any(|(name, value)| is_key(api, name.trim()) || value.trim().len() >= 8);
    }
    // Unlike a parameter, a header seldom holds a record's key.
    is_key(api, name) || CredentialPlace::of_header(name).sounds_secret() || shows_secret(value)
}

/// Whether a text is an `Authorization` value, or a URL with a password or a key.
fn shows_secret(text: &str) -> bool {
    let has_scheme = text.trim().split_once(' ').is_some_and(|(scheme, rest)| {
        ["bearer", "basic", "token"].contains(&&*scheme.to_ascii_lowercase())
            && rest.len() >= 8
            && !rest.contains(' ')
    });
    has_scheme
        || url::Url::parse(text).is_ok_and(|url| {
            url.password().is_some() || url.query_pairs().any(|(name, _)| names_credential(&name))
        })
}

/// `is_named` if the value, or one around it, has a credential's name. A flag is only a setting.
fn holds_secret(api: &Api, is_named: bool, value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) => false,
        Value::Number(_) => is_named,
        Value::String(text) => is_named && !text.is_empty() || shows_secret(text),
        Value::Array(items) => items.iter().any(|item| holds_secret(api, is_named, item)),
        Value::Object(members) => {
            members.iter().any(|(name, one)| holds_secret(api, is_named || is_key(api, name), one))
        }
    }
}

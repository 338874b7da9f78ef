//! Security schemes and requirements.

use indexmap::IndexMap;
use openapiv3::APIKeyLocation;
use serde_json::{Map, Value};

use super::is_token;
use crate::diagnostic::Diagnostic;
use crate::load::Site;

/// Where a security scheme wants the credential.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scheme {
    /// Bearer, OAuth, OpenID Connect, or a key in that header.
    Authorization,
    Basic,
    Key(APIKeyLocation, String),
    /// Mutual TLS, or a scheme that makes no sense.
    Unusable,
}

impl Scheme {
    pub(crate) fn key(location: APIKeyLocation, name: String) -> Self {
        match location {
            APIKeyLocation::Header if name.eq_ignore_ascii_case("authorization") => {
                Self::Authorization
            }
            location => Self::Key(location, name),
        }
    }
}

/// The schemes by name, where OpenAPI 3 and Swagger 2.0 each keep them.
pub(super) fn declared<'a>(root: &Site<'a>) -> impl Iterator<Item = (&'a str, Site<'a>)> {
    let components =
        root.get("components").into_iter().flat_map(|all| all.members_of("securitySchemes"));
    components.chain(root.members_of("securityDefinitions"))
}

pub(super) fn schemes<'a>(
    root: &Site<'a>,
    warnings: &mut Vec<Diagnostic>,
) -> IndexMap<&'a str, Scheme> {
    let read = |(name, site): (&'a str, Site<'a>)| {
        let scheme = site.follow().ok().and_then(|site| scheme(&site)).unwrap_or_else(|| {
            let message = format!("a security scheme is not understood, and is not used: `{name}`");
            warnings.push(
                site.problem(message)
                    .help("say where it goes, as in --set 'credential.header=\"NAME\"'"),
            );
            Scheme::Unusable
        });
        (name, scheme)
    };
    declared(root).map(read).collect()
}

/// By scheme, what goes before its key.
pub(super) fn key_prefixes<'a>(root: &Site<'a>) -> IndexMap<&'a str, String> {
    let stated =
        |(name, site): (&'a str, Site<'a>)| Some((name, key_prefix(&site.follow().ok()?)?));
    declared(root).filter_map(stated).collect()
}

/// OpenAPI has no field for it. Fern has an extension, and drf-spectacular writes
/// `with required prefix "Token"`.
fn key_prefix(site: &Site<'_>) -> Option<String> {
    if let Some(prefix) = site.get("x-fern-header").and_then(|fern| fern.text("prefix")) {
        // A word is followed by a space, whether or not that is written. `key=` is not.
        let space = if prefix.ends_with(char::is_alphanumeric) { " " } else { "" };
        return (!prefix.contains(char::is_control))
            .then(|| format!("{}{space}", prefix.trim_start()));
    }
    let description =
        site.text("description").filter(|_| scheme(site) == Some(Scheme::Authorization))?;
    let (word, _) = description.split_once("required prefix \"")?.1.split_once('"')?;
    is_token(word).then(|| format!("{word} "))
}

fn scheme(site: &Site<'_>) -> Option<Scheme> {
    let word = |key| site.text(key).map(|text| text.trim().to_ascii_lowercase());
    match word("type")?.as_str() {
        "basic" => Some(Scheme::Basic),
        "http" if word("scheme").as_deref() == Some("basic") => Some(Scheme::Basic),
        "http" | "oauth2" | "openidconnect" => Some(Scheme::Authorization),
        "mutualtls" => Some(Scheme::Unusable),
        "apikey" => {
            let name = site.text("name")?.trim().to_owned();
            let location = serde_json::from_value(word("in")?.into()).ok()?;
            (location == APIKeyLocation::Query || is_token(&name))
                .then(|| Scheme::key(location, name))
        }
        _ => None,
    }
}

/// The operation's `security`, or else the document's. One that cannot be read is an error, since
/// ignoring it would show the tool to everyone.
pub(super) fn requirements(operation: &Site<'_>) -> Result<Value, Diagnostic> {
    let root = operation.document.site();
    let owner = if operation.get("security").is_some() { operation } else { &root };
    let alternative = |site: &Site<'_>| match site.value {
        Value::Object(schemes) if site.reference().is_none() => {
            let with_scopes = |name: &String| (name.clone(), Value::from(site.texts(name)));
            Ok(Value::from(schemes.keys().map(with_scopes).collect::<Map<_, _>>()))
        }
        Value::String(name) => Ok(serde_json::json!({name: []})),
        _ => Err(site.problem("a security requirement is not an object of schemes and scopes")),
    };
    owner.items_of("security").iter().map(alternative).collect()
}

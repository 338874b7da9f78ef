//! The page on which a person gives their key, or their user and password.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::StatusCode;
use maud::html;
use toolsmith_authorization::{Consent, Flow, Params, Response, is_token, page};
use toolsmith_engine::Credential;

use crate::method::Method;

pub(crate) const KEY_PATH: &str = "/oauth/key";
const LONGEST: usize = 8192;

/// What a person has typed.
pub(crate) struct Given {
    /// The credential, as it is stored.
    pub text: String,
    pub credential: Credential,
    /// The user whose password it is, or may be taken for.
    pub user: Option<String>,
}

/// The credential in the page's form, or what is wrong with it.
pub(crate) fn read(method: &Method, form: &Params) -> Result<Given, &'static str> {
    let field = |name| form.get(name).unwrap_or_default();
    let (user, password, key) = (field("username").trim(), field("password"), field("key").trim());
    if [user, password, key]
        .iter()
        .any(|text| text.len() > LONGEST || text.contains(char::is_control))
    {
        return Err("It must be one line, of at most 8,192 characters.");
    }
    let text = match method.is_basic {
        true if user.is_empty() || user.contains(':') => {
            return Err("Give a user name, with no colon in it.");
        }
        true => format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))),
        false => bare(key, &method.prefix)?.to_owned(),
    };
    let credential = Credential::from_key(&text).ok_or("Paste your key.")?;
    if [credential.secret(), user, password].into_iter().any(is_token) {
        return Err("That is a token of this server. Give your own credential for the API.");
    }
    // An operation that takes Basic is sent a key with a colon as a user and a password.
    let user =
        if method.is_basic { Some(user) } else { text.split_once(':').map(|(user, _)| user) };
    Ok(Given { user: user.map(str::to_lowercase), text, credential })
}

/// The key without the scheme that people paste with it. It goes out under the API's own scheme
/// alone, since an API takes a request with any other for anonymous, or for a password.
fn bare<'k>(key: &'k str, prefix: &str) -> Result<&'k str, &'static str> {
    let after = |scheme: &str| {
        let (start, rest) = key.split_at_checked(scheme.len())?;
        (scheme.contains(' ') && start.eq_ignore_ascii_case(scheme)).then_some(rest.trim_start())
    };
    let key = [prefix, "Bearer ", "token "].into_iter().find_map(after).unwrap_or(key);
    if key.contains(char::is_whitespace) {
        return Err("Paste the key alone. It has no space in it.");
    }
    Ok(key)
}

/// `fault` says why the last attempt failed. What was typed is never shown again, but for the user.
pub(crate) fn show(
    method: &Method,
    flow: &Flow<Consent>,
    user: Option<&str>,
    fault: Option<(StatusCode, &str)>,
) -> Response {
    let (name, consent) = (&method.resource.name, &flow.payload);
    let what = if method.is_basic { "password" } else { "key" };
    let effects: Vec<_> = consent.effects.iter().map(|effect| effect.as_str()).collect();
    let content = html! {
        header {
            h1 { "Sign in to " bdi { (name) } }
            p.muted {
                "Your " (what) " is kept encrypted on this server, and is sent only to the API. The \
                 application never sees it."
            }
        }
        dl.list {
            div { dt { "Application" } dd { strong { bdi { (consent.client_name) } } small { (consent.redirect_host()) } } }
            div { dt { "It may" } dd { (effects.join(", ")) } }
        }
        form method="post" action={ (method.public_url) (KEY_PATH) } {
            input type="hidden" name="state" value=(flow.state);
            @if let Some((_, why)) = fault {
                p.banner.bad role="alert" { (why) }
            }
            @if method.is_basic {
                .field {
                    label for="username" { "User name" }
                    input #username name="username" value=[user] autocomplete="username" autocapitalize="none" required autofocus;
                }
                .field {
                    label for="password" { "Password or token" }
                    input #password type="password" name="password" autocomplete="current-password";
                }
            } @else {
                .field {
                    label for="key" { "Your API key" }
                    input #key type="password" name="key" autocomplete="off" required autofocus;
                }
            }
            .actions {
                button.primary name="decision" value="allow" { "Sign in" }
                button name="decision" value="deny" formnovalidate { "Cancel" }
            }
        }
    };
    page(fault.map_or(StatusCode::OK, |(status, _)| status), &format!("Sign in to {name}"), content)
}

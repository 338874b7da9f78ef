//! Who a client is: by registration (RFC 7591), or by its metadata document.

mod documents;
mod redirect;
pub(crate) mod registration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use documents::Documents;
pub(crate) use redirect::Redirect;

const LONGEST_NAME: usize = 60;

/// What the server uses of a client's metadata.
#[derive(Clone, Debug)]
pub(crate) struct Metadata {
    pub name: String,
    /// The usable ones. Any other, such as a `cursor://` address, is left out.
    pub redirects: Vec<Redirect>,
    /// It has a secret, which it must show with each of its codes and tokens.
    pub is_confidential: bool,
}

impl Metadata {
    /// The metadata of a public client, or `None` if it has no usable redirect.
    fn of(json: &Value) -> Option<Self> {
        let listed = json["redirect_uris"].as_array()?.iter();
        let redirects: Vec<_> = listed.filter_map(|one| Redirect::parse(one.as_str()?)).collect();
        let name = shown_name(json["client_name"].as_str().unwrap_or_default());
        (!redirects.is_empty()).then_some(Self { name, redirects, is_confidential: false })
    }

    /// The redirect that was asked for, if it is the client's. One that has only one need not ask.
    pub(crate) fn redirect(&self, asked: Option<&str>) -> Option<Redirect> {
        match (asked, &self.redirects[..]) {
            (None, [only]) => Some(only.clone()),
            (None, _) => None,
            (Some(asked), all) => {
                Redirect::parse(asked).filter(|asked| all.iter().any(|one| one.allows(asked)))
            }
        }
    }
}

/// One short line, with no character that would reorder the text around it.
fn shown_name(given: &str) -> String {
    let is_shown = |one: &char| {
        !one.is_control()
            && !matches!(one, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let line = given.split_whitespace().collect::<Vec<_>>().join(" ");
    let name: String = line.chars().filter(is_shown).take(LONGEST_NAME).collect();
    if name.is_empty() { "An unnamed application".into() } else { name }
}

/// The client that a code and its tokens are bound to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClientIdentity {
    /// The id itself may be too long for a cookie.
    pub id_hash: String,
    pub is_confidential: bool,
}

/// Whether a client's id is the URL of its metadata document. No registered id has a colon.
pub(crate) fn is_document_url(id: &str) -> bool {
    id.contains(':')
}

//! Puts a credential into a request that is otherwise complete.

use http::header::{self, HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;

use crate::encode::{ApiRequest, Escape};
use toolsmith_engine::Credential;
use toolsmith_tables::{Carrier, CredentialPlace};

/// It replaces whatever is in that place, so that no argument can stand in for it.
pub(crate) fn put(request: &mut ApiRequest, credential: &Credential, place: &CredentialPlace) {
    let prefixed = || format!("{}{}", place.prefix, credential.secret());
    match place.carrier {
        Carrier::Authorization => {
            set(request, header::AUTHORIZATION, &credential.authorization(&place.prefix));
        }
        Carrier::Basic => set(request, header::AUTHORIZATION, &credential.basic()),
        Carrier::Header => {
            if let Ok(name) = HeaderName::from_bytes(place.name.as_bytes()) {
                set(request, name, &prefixed());
            }
        }
        Carrier::Query => {
            let (name, value) = (Escape::All.apply(&place.name), prefixed());
            let pair = format!("{name}={}", Escape::All.apply(&value));
            let (path, query) = request.url.split_once('?').unwrap_or((&request.url, ""));
            let mut pairs = others(query, '&', &place.name);
            pairs.push(&pair);
            request.url = format!("{path}?{}", pairs.join("&"));
        }
        Carrier::Cookie => {
            let pair = format!("{}={}", place.name, prefixed().replace(';', "%3B"));
            let sent = request.headers.get(header::COOKIE).map(HeaderValue::as_bytes);
            let sent = String::from_utf8_lossy(sent.unwrap_or_default());
            let mut pairs = others(&sent, ';', &place.name);
            pairs.push(&pair);
            let cookies = pairs.join("; ");
            set(request, header::COOKIE, &cookies);
        }
        // The encoder has filled them.
        Carrier::Parameters => {}
    }
}

/// The pairs that do not have this name.
fn others<'t>(pairs: &'t str, separator: char, name: &str) -> Vec<&'t str> {
    let is_other = |pair: &&str| {
        let spelled = pair.split('=').next().unwrap_or_default();
        !pair.is_empty() && !percent_decode_str(spelled).eq(name.bytes())
    };
    pairs.split(separator).map(str::trim).filter(is_other).collect()
}

fn set(request: &mut ApiRequest, name: HeaderName, text: &str) {
    if let Ok(mut value) = HeaderValue::from_str(text) {
        value.set_sensitive(true);
        request.headers.remove(&name);
        request.headers.append(name, value);
    }
}

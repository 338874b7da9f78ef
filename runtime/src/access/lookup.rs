//! Asks the API who a key is.

use std::time::Duration;

use serde_json::Value;

use super::verdicts::Finding;
use super::{Caller, Credential, Denied, Known};
use crate::encode::{self, Arguments, Inputs};
use crate::placeholders;
use crate::settings::Resolved;
use crate::tables::{Api, CallerKind, Carrier, CredentialPlace, Lookup, Text, Tool};
use crate::upstream::{Origin, Upstream};

pub(super) const CACHE_SECONDS: u64 = 5;
const MOST_ANSWER_BYTES: usize = 1 << 20;

pub(super) async fn look_up(
    lookup: &Lookup,
    credential: &Credential,
    api: &Api,
    settings: &Resolved,
    upstream: &Upstream,
) -> Finding {
    let unavailable = |why: &dyn std::fmt::Debug| {
        tracing::warn!(?why, "the key lookup failed");
        Denied::Unavailable("The API could not say whose key this is. Try again shortly.".into())
    };
    let operation =
        Tool { path: lookup.path.clone(), ..Tool::EMPTY.method("GET").accept("application/json") };
    // The lookup has no parameters to carry the key.
    let place = Some(&api.credential)
        .filter(|place| place.carrier != Carrier::Parameters)
        .cloned()
        .unwrap_or(CredentialPlace::EMPTY);
    let inputs = Inputs {
        arguments: &Arguments::new(),
        pins: &settings.pins,
        fixed_headers: &settings.headers,
        credential: Some(credential),
        place: &place,
    };
    let request = encode::request(
        &operation,
        settings.servers.of(&operation),
        http::HeaderMap::new(),
        inputs,
    )
    .map_err(|why| unavailable(&why))?;
    let answer = upstream
        .send(request, Origin::default(), MOST_ANSWER_BYTES)
        .await
        .map_err(|why| unavailable(&why))?;
    match answer.status.as_u16() {
        200..300 => {}
        401 | 403 => return Err(Denied::Unauthorized("The API does not accept this key.".into())),
        _ => return Err(unavailable(&answer.status)),
    }
    let identity =
        serde_json::from_slice(&answer.body).map_err(|_| unavailable(&"its answer is not JSON"))?;
    let caller = Caller {
        credential: Some(credential.clone()),
        ..caller_of(lookup, &identity).map_err(|why| unavailable(&why))?
    };
    Ok((
        Known { account: credential.digest(), ..Known::new(caller) },
        Duration::from_secs(settings.auth_cache.or(lookup.cache_seconds).unwrap_or(CACHE_SECONDS)),
    ))
}

fn caller_of(lookup: &Lookup, identity: &Value) -> Result<Caller, String> {
    let at = |pointer: &Text| identity.pointer(pointer.get()?).filter(|value| !value.is_null());
    // A restriction that cannot be read must not pass for none.
    let names_at = |pointer: &Text| {
        let read = |value| names(value).ok_or_else(|| format!("{pointer} is not a list of names"));
        at(pointer).map(read).transpose()
    };
    let is_person = at(&lookup.kind).is_some_and(|kind| kind == "person");
    let caller = Caller::new(at(&lookup.subject).map(placeholders::text_of).unwrap_or_default())
        .kind(if is_person { CallerKind::Person } else { CallerKind::Machine })
        .scopes(names_at(&lookup.scopes)?.unwrap_or_default())
        .integrations(names_at(&lookup.integrations)?.unwrap_or_default());
    Ok(match names_at(&lookup.operations)? {
        Some(operations) => caller.operations(operations),
        None => caller,
    })
}

/// A list of strings, or one string of names between spaces or commas.
pub(super) fn names(value: &Value) -> Option<Vec<&str>> {
    match value {
        Value::String(text) => {
            Some(text.split([' ', ',']).filter(|name| !name.is_empty()).collect())
        }
        Value::Array(items) => items.iter().map(Value::as_str).collect(),
        _ => None,
    }
}

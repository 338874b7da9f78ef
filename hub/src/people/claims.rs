//! Reads what a provider says of a person. Pure functions: nothing here touches the network.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Map, Value};

use crate::store::{Claims, ProviderSettings};
use crate::text::cut;

/// How far the provider's clock may be from ours.
const LEEWAY_SECONDS: f64 = 60.0;
/// OpenID's own limit.
const LONGEST_SUBJECT: usize = 255;
const LONGEST_EMAIL: usize = 254;
const LONGEST_NAME: usize = 100;

pub(super) type Members = Map<String, Value>;

/// What ties an ID token to the request that it answers.
#[derive(Clone, Copy)]
pub(super) enum Expected<'a> {
    /// At a sign-in.
    Nonce(&'a str),
    /// At a refresh.
    Subject(&'a str),
}

/// The claims of an ID token, checked as OpenID Connect Core 3.1.3.7 asks.
///
/// The token must have come straight from the token endpoint. That endpoint's TLS certificate then
/// stands for the token's signature, as step 6 allows.
pub(super) fn of_id_token(
    token: &str,
    settings: &ProviderSettings,
    expected: Expected<'_>,
    now: f64,
) -> Result<Members, &'static str> {
    let decode = |part: &str| {
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok()?)
            .ok()
    };
    let claims: Option<Members> = match token.split('.').collect::<Vec<_>>()[..] {
        [_, payload, signature] if !signature.is_empty() => decode(payload),
        _ => None,
    };
    let claims = claims.ok_or("its ID token is not a signed JWT")?;
    let time = |name| claims.get(name).and_then(Value::as_f64);
    let (audiences, ours) = (texts(claims.get("aud")), settings.client_id.as_str());
    let is_ours = match claims.get("azp") {
        Some(party) => party == ours && audiences.contains(&ours),
        None => audiences == [ours],
    };
    let subject = text(&claims, "sub");
    let subject = subject.filter(|one| one.len() <= LONGEST_SUBJECT && is_one_line(one));
    if text(&claims, "iss") != Some(&settings.issuer) {
        return Err("its ID token names another issuer");
    } else if !is_ours {
        return Err("its ID token is for another client");
    } else if time("exp").is_none_or(|end| end + LEEWAY_SECONDS <= now) {
        return Err("its ID token has expired, or a clock is wrong");
    } else if time("nbf").is_some_and(|start| start - LEEWAY_SECONDS > now) {
        return Err("its ID token is not valid yet, or a clock is wrong");
    } else if subject.is_none() {
        return Err("its ID token names nobody");
    }
    match expected {
        Expected::Nonce(nonce) if text(&claims, "nonce") != Some(nonce) => {
            Err("its ID token is of another sign-in")
        }
        Expected::Subject(known) if subject != Some(known) => {
            Err("its ID token names someone else")
        }
        _ => Ok(claims),
    }
}

/// Whether userinfo could add nothing to these.
pub(super) fn are_whole(claims: &Members, groups_claim: &str) -> bool {
    groups(claims, groups_claim).is_some()
        && text(claims, "name").is_some()
        && text(claims, "email").is_some()
        && is_verified(claims).is_some()
}

/// Takes each claim from the first of `sources` that has it.
pub(super) fn merge(subject: &str, sources: &[Members], groups_claim: &str) -> Claims {
    let emails = sources.iter().filter_map(|source| {
        let email = text(source, "email");
        let email = email.filter(|one| one.len() <= LONGEST_EMAIL && is_one_line(one))?;
        Some((email, is_verified(source)))
    });
    // A source vouches only for the address that it gives itself.
    let email = emails.min_by_key(|(_, is_verified)| is_verified.is_none());
    let first = |name| sources.iter().find_map(|source| text(source, name));
    let name = first("name").or(email.map(|(email, _)| email)).or(first("preferred_username"));
    let groups = sources.iter().find_map(|source| groups(source, groups_claim));
    Claims {
        subject: subject.to_owned(),
        email: email.map(|(email, _)| email.to_owned()),
        email_verified: email.is_some_and(|(_, is_verified)| is_verified == Some(true)),
        name: cut(&name.unwrap_or(subject).replace(char::is_control, " "), LONGEST_NAME),
        groups: texts(groups).into_iter().map(str::to_owned).collect(),
    }
}

pub(super) fn text<'a>(claims: &'a Members, name: &str) -> Option<&'a str> {
    claims.get(name)?.as_str().filter(|text| !text.is_empty())
}

/// A claim that is a list of texts, or one text.
fn texts(claim: Option<&Value>) -> Vec<&str> {
    match claim {
        Some(Value::Array(all)) => all.iter().filter_map(Value::as_str).collect(),
        other => other.and_then(Value::as_str).into_iter().collect(),
    }
}

fn is_one_line(text: &str) -> bool {
    !text.contains(char::is_control)
}

/// The claim of that very name, or else the one at that path, such as `realm_access.roles`.
fn groups<'a>(claims: &'a Members, name: &str) -> Option<&'a Value> {
    let nested = || {
        let mut steps = name.split('.');
        let first = claims.get(steps.next()?)?;
        steps.try_fold(first, |value, step| value.get(step))
    };
    claims.get(name).or_else(nested).filter(|groups| !groups.is_null())
}

/// Entra has no `email_verified`, and says in `xms_edov` that the tenant owns the address's domain.
/// Some providers give the answer as text.
fn is_verified(claims: &Members) -> Option<bool> {
    let said = claims.get("email_verified").or(claims.get("xms_edov"))?;
    Some(said == true || said == "true" || said == "1")
}

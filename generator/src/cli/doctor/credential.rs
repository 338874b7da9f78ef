//! Finds the place, and the prefix, with which the API takes the key.

use toolsmith_runtime::Api;
use toolsmith_runtime::tables::{Carrier, CredentialPlace, Operation, Tool};

use super::probe::{Outcome, Probe};
use super::{Finding, Setup};
use crate::inspect::credential_place;

/// No query parameter is among them, since a URL gets into logs.
const USUAL: [(Carrier, &str, &str); 6] = [
    (Carrier::Authorization, "", "Bearer "),
    (Carrier::Authorization, "", "Token "),
    (Carrier::Header, "X-API-Key", ""),
    (Carrier::Header, "Authorization", ""),
    (Carrier::Authorization, "", "Api-Key "),
    (Carrier::Header, "api-key", ""),
];
/// An API may lock out a caller that fails too often.
const MOST_TRIES: usize = 9;

/// `outcome` is what `probe` got.
pub(super) async fn diagnose(setup: &Setup, probe: &Probe<'_>, outcome: &Outcome) -> Finding {
    let (api, settings, tool) = (&setup.api, &setup.settings, probe.tool);
    let read = format!("{} gets {outcome}", tool.definition.endpoint);
    let asks_for_basic = outcome.challenges().iter().any(|one| one.eq_ignore_ascii_case("basic"));
    let Ok(Some(key)) = settings.key() else {
        let remedy = match (&settings.credentials.api_client_id, api.security.token_url.get()) {
            (Some(_), _) => "check the client's rights, --api-scope and --api-token-parameter",
            (None, Some(_)) => {
                "set TOOLSMITH_API_KEY, or TOOLSMITH_API_CLIENT_ID and TOOLSMITH_API_CLIENT_SECRET"
            }
            (None, None) if asks_for_basic => "set TOOLSMITH_API_KEY to USER:PASSWORD",
            (None, None) => "set TOOLSMITH_API_KEY",
        };
        return Finding::new(format!("{read}, and no key is given"), remedy);
    };
    if let Some(finding) = misplaced(setup, probe, outcome).await {
        return finding;
    }
    let is_pair = key.expose().contains(':');
    let lacking = api.security.choose(&tool.operation.security, |_| false, true);
    let is_second =
        |place: &CredentialPlace| lacking.places.contains(&place) && lacking.callers != Some(place);
    let second = api.security.schemes.iter().find(|scheme| is_second(&scheme.place));
    let remedy = match second.filter(|_| settings.credentials.secret.is_empty()) {
        Some(scheme) => {
            format!("it needs a second key too: set TOOLSMITH_SECRET=\"{}=VALUE\"", scheme.name)
        }
        None if asks_for_basic && !is_pair => {
            "the API asks for Basic: set TOOLSMITH_API_KEY to USER:PASSWORD".to_owned()
        }
        None if asks_for_basic => "check the user and the password in TOOLSMITH_API_KEY".to_owned(),
        None => format!(
            "check that TOOLSMITH_API_KEY is current and has the rights, or name its place, as in {}",
            flag("header", "NAME")
        ),
    };
    Finding::new(format!("{read}, wherever the key is put"), remedy)
}

/// A finding if the read works with the key in another place.
pub(in crate::cli) async fn misplaced(
    setup: &Setup,
    probe: &Probe<'_>,
    outcome: &Outcome,
) -> Option<Finding> {
    let (api, settings) = (&setup.api, &setup.settings);
    let is_pair = settings.key().ok()??.expose().contains(':');
    let used = probe.tool.operation.credential.as_ref().unwrap_or(&api.credential);
    for place in candidates(api, used, outcome.challenges(), is_pair).into_iter().take(MOST_TRIES) {
        if probe.retry(setup, &with_place(api, &place), settings).await == Some(Outcome::Works) {
            let (sent, wanted) = (credential_place(used), credential_place(&place));
            return Some(Finding::new(
                format!("the key is sent in {sent}, but the API takes it in {wanted}"),
                format!("give {}", flags(&place, used)),
            ));
        }
    }
    None
}

/// What the API asks for, Basic for a key that `is_pair`, the document's other schemes, the same place
/// with a prefix, and the usual places.
fn candidates(
    api: &Api,
    used: &CredentialPlace,
    challenges: &[String],
    is_pair: bool,
) -> Vec<CredentialPlace> {
    let basic = CredentialPlace { carrier: Carrier::Basic, ..CredentialPlace::EMPTY };
    let asked = challenges.iter().filter_map(|scheme| match scheme.to_ascii_lowercase().as_str() {
        "basic" => Some(basic.clone()),
        // These take more than a key.
        "digest" | "negotiate" | "ntlm" => None,
        _ => {
            Some(CredentialPlace { prefix: format!("{scheme} ").into(), ..CredentialPlace::EMPTY })
        }
    });
    let declared = api.security.schemes.iter().map(|scheme| scheme.place.clone());
    let prefixed = ["Bearer ", "Token "].into_iter().filter(|_| used.carrier == Carrier::Header);
    let prefixed = prefixed.map(|prefix| CredentialPlace { prefix: prefix.into(), ..used.clone() });
    let usual = USUAL.map(|(carrier, name, prefix)| CredentialPlace {
        carrier,
        name: name.into(),
        prefix: prefix.into(),
    });
    let mut places = Vec::new();
    for place in
        asked.chain(is_pair.then(|| basic.clone())).chain(declared).chain(prefixed).chain(usual)
    {
        if place != *used && !places.contains(&place) {
            places.push(place);
        }
    }
    places
}

/// The tables, as a config with this place would make them.
fn with_place(api: &Api, place: &CredentialPlace) -> Api {
    let moved = |tool: &Tool| Tool {
        operation: Operation { credential: None, ..tool.operation.clone() },
        ..tool.clone()
    };
    let tools = api.tools.iter().map(moved).collect();
    let mut api = Api { credential: place.clone(), tools, ..api.clone() };
    api.security.is_place_fixed = true;
    api
}

/// The flags that move the key from where it is `used` to `place`.
fn flags(place: &CredentialPlace, used: &CredentialPlace) -> String {
    let moved = match place.carrier {
        Carrier::Header => flag("header", &place.name),
        Carrier::Query => flag("query", &place.name),
        Carrier::Cookie => flag("cookie", &place.name),
        Carrier::Basic => flag("scheme", "basic"),
        Carrier::Authorization | Carrier::Parameters => flag("scheme", "bearer"),
    };
    match place.prefix.is_empty() && used.prefix.is_empty() {
        true => moved,
        false => format!("{moved} {}", flag("prefix", &place.prefix)),
    }
}

/// Sets a key of `[credential]`, quoted for a shell.
fn flag(key: &str, value: &str) -> String {
    let setting = format!("credential.{key}={}", toml::Value::from(value));
    // Only a NUL cannot be quoted, and TOML has escaped those.
    format!("--set {}", shlex::try_quote(&setting).unwrap_or_default())
}

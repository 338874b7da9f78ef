//! Finds which fixed headers, pins and `--secret` keys are credentials. One is lent if it gives
//! access to a caller who brings none.

use std::fmt;

use http::{HeaderMap, HeaderName, header};

use crate::credentials::Key;
use toolsmith_engine::json::Raw;
use toolsmith_engine::{Arguments, Credential, Scrubber};
use toolsmith_tables::{Api, Carrier, CredentialPlace, names_credential};

/// The secrets that the server sends, whoever is calling.
pub(super) struct FixedSecrets(Vec<FixedSecret>);

pub(super) struct FixedSecret {
    origin: Origin,
    /// The place of the security scheme that it satisfies. `None` if only its name marks it as a
    /// credential.
    place: Option<CredentialPlace>,
    forms: Vec<String>,
}

enum Origin {
    Header(HeaderName),
    /// One cookie of the fixed `Cookie` header.
    Cookie(String),
    Pin(String),
    Scheme(String),
}

impl FixedSecrets {
    pub(super) fn among(api: &Api, headers: &HeaderMap, pins: &Arguments) -> Self {
        let schemes = || api.security.schemes.iter().map(|scheme| &scheme.place);
        let scheme_at =
            |place: &CredentialPlace| schemes().find(|one| one.overlaps(place)).cloned();
        let mut all = Vec::new();
        for (name, value) in headers {
            let value = String::from_utf8_lossy(value.as_bytes());
            if name == header::COOKIE {
                for pair in value.split(';').map(str::trim).filter(|pair| !pair.is_empty()) {
                    let (cookie, value) = pair.split_once('=').unwrap_or(("", pair));
                    let at = CredentialPlace::EMPTY.carrier(Carrier::Cookie);
                    let place = scheme_at(&CredentialPlace { name: cookie.into(), ..at });
                    // A language or a theme beside the session is no secret, and is a common word.
                    let is_key = place.is_some() || names_credential(cookie);
                    let forms =
                        Vec::from_iter((is_key || value.len() >= 8).then(|| value.to_owned()));
                    all.push(FixedSecret {
                        origin: Origin::Cookie(cookie.to_owned()),
                        place,
                        forms,
                    });
                }
                continue;
            }
            let at = CredentialPlace::of_header(name.as_str());
            let place = scheme_at(&at);
            if place.is_some() || api.credential.overlaps(&at) || names_credential(name.as_str()) {
                let mut forms =
                    Credential::from_key(&value).map(|key| key.forms()).unwrap_or_default();
                forms.push(value.into_owned());
                all.push(FixedSecret { origin: Origin::Header(name.clone()), place, forms });
            }
        }
        for (name, value) in pins.iter() {
            let place = schemes().find(|place| place.name.eq_ignore_ascii_case(name)).cloned();
            // `requireAuth = true` is a setting.
            if (place.is_some() || names_credential(name)) && !["true", "false"].contains(&value) {
                let mut forms = Vec::new();
                texts_within(Raw(value), &mut forms);
                all.push(FixedSecret { origin: Origin::Pin(name.to_owned()), place, forms });
            }
        }
        Self(all)
    }

    pub(super) fn add_key(&mut self, scheme: &str, key: &Key) {
        let (place, forms) = (Some(key.place.clone()), key.credential.forms());
        self.0.push(FixedSecret { origin: Origin::Scheme(scheme.to_owned()), place, forms });
    }

    pub(super) fn secrets(&self) -> Scrubber {
        self.0.iter().flat_map(|held| &held.forms).collect()
    }

    pub(super) fn places(&self) -> Vec<CredentialPlace> {
        self.0.iter().filter_map(|held| held.place.clone()).collect()
    }

    pub(super) fn header_names(&self) -> Vec<HeaderName> {
        let name = |held: &FixedSecret| match &held.origin {
            Origin::Header(name) => Some(name.clone()),
            Origin::Cookie(_) => Some(header::COOKIE),
            Origin::Pin(_) | Origin::Scheme(_) => None,
        };
        self.0.iter().filter_map(name).collect()
    }

    pub(super) fn pin_names(&self) -> Vec<String> {
        self.0.iter().filter(|held| held.is_pin()).map(|held| held.name().to_owned()).collect()
    }

    /// The secrets that give access by themselves. That leaves out second keys: those that the
    /// document always requires beside one that the server lacks, and those in `second_keys`.
    pub(super) fn lent(&self, api: &Api) -> Vec<&FixedSecret> {
        let security = &api.security;
        let held = self.places();
        let own = api.tools.iter().flat_map(|tool| tool.operation.security.iter());
        let is_lent = |one: &&FixedSecret| {
            let is_vouched_for =
                security.second_keys.iter().any(|name| name.eq_ignore_ascii_case(one.name()));
            let Some(place) = &one.place else { return !is_vouched_for };
            // The config names the caller's place, and this fills it.
            let mut opens_alone = security.is_place_fixed && api.credential.overlaps(place);
            let mut is_required = false;
            for requirement in security.requirements.iter().chain(own.clone()) {
                let places = security.places(requirement);
                if !places.iter().any(|other| other.overlaps(place)) {
                    continue;
                }
                is_required = true;
                if places.len() == 1 {
                    opens_alone = true;
                } else if places.iter().all(|other| held.iter().any(|held| held.overlaps(other))) {
                    return true;
                }
            }
            (opens_alone || !is_required) && !is_vouched_for
        };
        self.0.iter().filter(is_lent).collect()
    }
}

impl FixedSecret {
    pub(super) fn is_pin(&self) -> bool {
        matches!(self.origin, Origin::Pin(_))
    }

    fn name(&self) -> &str {
        match &self.origin {
            Origin::Header(name) => name.as_str(),
            Origin::Cookie(name) | Origin::Pin(name) | Origin::Scheme(name) => name,
        }
    }
}

/// Names the secret in an error, without its value.
impl fmt::Display for FixedSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.origin {
            Origin::Header(_) => "the fixed header",
            Origin::Cookie(_) => "the fixed cookie",
            Origin::Pin(_) => "the pin",
            Origin::Scheme(_) => "the --secret",
        };
        write!(f, "{kind} `{}`", self.name())
    }
}

/// A pin may be an object, such as `auth = { user, password }`.
fn texts_within(value: Raw<'_>, texts: &mut Vec<String>) {
    if value.is_list() {
        value.items().for_each(|item| texts_within(item, texts));
    } else if value.is_object() {
        value.entries().for_each(|(_, member)| texts_within(member, texts));
    } else if !["true", "false", "null"].contains(&value.0) {
        texts.push(value.as_str().map_or_else(|| value.0.to_owned(), String::from));
    }
}

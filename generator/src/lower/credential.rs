//! The one place where each request carries the caller's credential.

use indexmap::{IndexMap, IndexSet};
use openapiv3::APIKeyLocation;
use toolsmith_runtime::tables::{Carrier, CredentialPlace};

use super::wire::{Input, Place};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::normalise::{Outline, Scheme, is_token};

pub(super) struct Credentials<'o> {
    schemes: &'o IndexMap<&'o str, Scheme>,
    config: &'o Config,
    /// The config names the place, so it holds for every operation.
    is_configured: bool,
    /// For an operation that names no scheme.
    pub usual: CredentialPlace,
}

/// What an input has to do with the credential.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bearing {
    None,
    /// It would be the credential, which goes elsewhere.
    Needless,
    Carries,
}

impl<'o> Credentials<'o> {
    pub(super) fn new(outline: &'o Outline<'o>, config: &'o Config) -> Result<Self, Diagnostic> {
        let schemes = &outline.schemes;
        let configured = configured(schemes, config)?;
        let is_configured = configured.is_some();
        let mut this = Self { schemes, config, is_configured, usual: CredentialPlace::EMPTY };

        let mut counts: Vec<(CredentialPlace, usize)> = Vec::new();
        let requests = outline.operations.iter().filter_map(|one| one.request.as_ref().ok());
        for place in requests.filter_map(|request| this.best(named_by(&request.typed))) {
            match counts.iter_mut().find(|(known, _)| *known == place) {
                Some((_, count)) => *count += 1,
                None => counts.push((place, 1)),
            }
        }
        let commonest = counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|one| one.0);
        let place = configured.map(|scheme| this.place(&scheme)).or(commonest);
        this.usual = (place.or_else(|| this.best(schemes.keys().copied())))
            .unwrap_or_else(|| this.place(&Scheme::Authorization));
        Ok(this)
    }

    fn place(&self, scheme: &Scheme) -> CredentialPlace {
        let (carrier, name) = match scheme {
            Scheme::Authorization | Scheme::Unusable => (Carrier::Authorization, ""),
            Scheme::Basic => (Carrier::Basic, ""),
            Scheme::Key(APIKeyLocation::Header, name) => (Carrier::Header, name.as_str()),
            Scheme::Key(APIKeyLocation::Query, name) => (Carrier::Query, name.as_str()),
            Scheme::Key(APIKeyLocation::Cookie, name) => (Carrier::Cookie, name.as_str()),
        };
        let prefix = self.config.credential.prefix.as_deref().unwrap_or_default();
        CredentialPlace { carrier, name: name.into(), prefix: prefix.into() }
    }

    /// `Authorization` if any of these schemes allows it; else a header, where logs do not see it.
    fn best<'n>(&self, names: impl Iterator<Item = &'n str>) -> Option<CredentialPlace> {
        let usable =
            names.filter_map(|name| self.schemes.get(name)).filter(|one| **one != Scheme::Unusable);
        usable.map(|scheme| self.place(scheme)).min_by_key(|place| place.carrier)
    }

    /// Where this operation's credential goes, if no parameter carries it.
    pub(super) fn of(&self, operation: &openapiv3::Operation) -> CredentialPlace {
        let own = self.best(named_by(operation)).filter(|_| !self.is_configured);
        own.unwrap_or_else(|| self.usual.clone())
    }

    pub(super) fn bearing(&self, input: &Input, place: &CredentialPlace) -> Bearing {
        let is_at = |place: &CredentialPlace| match (place.carrier, input.place) {
            (Carrier::Header, Place::Header) => place.name.eq_ignore_ascii_case(&input.row.name),
            (Carrier::Query, Place::Query) | (Carrier::Cookie, Place::Cookie) => {
                place.name == input.row.name
            }
            _ => false,
        };
        let is_listed =
            self.config.credential.parameters.iter().any(|name| *name == *input.row.name);
        // A path value of that name is some other token.
        if is_listed && !matches!(input.place, Place::Path | Place::WholeBody) {
            return if self.is_configured { Bearing::Needless } else { Bearing::Carries };
        }
        let is_other_key = || self.schemes.values().any(|scheme| is_at(&self.place(scheme)));
        if is_at(place) || !input.required && is_other_key() {
            Bearing::Needless
        } else {
            Bearing::None
        }
    }

    /// The keys that an operation needs beside the one in `place`, by its least demanding rule.
    pub(super) fn other_keys(
        &self,
        operation: &openapiv3::Operation,
        place: &CredentialPlace,
    ) -> Vec<&str> {
        let keys = |rule: &openapiv3::SecurityRequirement| {
            let schemes = rule.keys().filter_map(|name| self.schemes.get(name.as_str()));
            let others = schemes.filter(|scheme| rule.len() > 1 && self.place(scheme) != *place);
            let names = others.filter_map(|scheme| match scheme {
                Scheme::Key(_, name) => Some(name.as_str()),
                _ => None,
            });
            names.collect::<Vec<_>>()
        };
        operation.security.iter().flatten().map(keys).min_by_key(Vec::len).unwrap_or_default()
    }

    /// Which schemes the usual place serves, and which it does not.
    pub(super) fn note(&self) -> String {
        let (used, others): (IndexSet<_>, IndexSet<_>) = self
            .schemes
            .keys()
            .partition(|name| self.best([**name].into_iter()).as_ref() == Some(&self.usual));
        let list = |label, names: IndexSet<&str>| {
            (!names.is_empty()).then(|| format!("{label} {}", Vec::from_iter(names).join(", ")))
        };
        let parts = [list("scheme", used), list("passed over:", others)];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

fn named_by(operation: &openapiv3::Operation) -> impl Iterator<Item = &str> {
    operation.security.iter().flatten().flat_map(|rule| rule.keys().map(String::as_str))
}

/// The place that the config names.
fn configured(
    schemes: &IndexMap<&str, Scheme>,
    config: &Config,
) -> Result<Option<Scheme>, Diagnostic> {
    let credential = &config.credential;
    let problem = |key, message: String| config.problem(&["credential", key], message);
    let mut places = Vec::new();
    if let Some(name) = &credential.scheme {
        places.push(match (schemes.get(name.as_str()), name.to_ascii_lowercase().as_str()) {
            (Some(Scheme::Unusable), _) => {
                return Err(problem(
                    "scheme",
                    format!("the scheme `{name}` cannot carry a credential"),
                ));
            }
            (Some(scheme), _) => scheme.clone(),
            (None, "basic") => Scheme::Basic,
            (None, "bearer") => Scheme::Authorization,
            (None, _) => {
                return Err(problem(
                    "scheme",
                    format!("the document has no security scheme `{name}`"),
                )
                .suggest(name, schemes.keys().copied().chain(["basic", "bearer"])));
            }
        });
    }
    let keys = [
        ("header", &credential.header, APIKeyLocation::Header),
        ("query", &credential.query, APIKeyLocation::Query),
        ("cookie", &credential.cookie, APIKeyLocation::Cookie),
    ];
    for (key, name, location) in keys {
        let Some(name) = name else { continue };
        if name.is_empty() || key != "query" && !is_token(name) {
            return Err(problem(key, format!("`{name}` cannot be the name of a {key}")));
        }
        places.push(Scheme::key(location, name.clone()));
    }
    if credential.prefix.as_ref().is_some_and(|prefix| prefix.contains(char::is_control)) {
        return Err(problem("prefix", "the prefix holds a control character".into()));
    }
    if places.len() > 1 {
        return Err((config
            .problem(&["credential"], "the credential is given more than one place"))
        .help("keep one of `scheme`, `header`, `query` and `cookie`"));
    }
    Ok(places.pop())
}

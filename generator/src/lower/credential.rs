//! The security schemes that each request meets, and the place of the caller's credential.

use indexmap::{IndexMap, IndexSet};
use openapiv3::APIKeyLocation;
use toolsmith_runtime::tables::{
    AwsSigning, Carrier, Choice, CodeGrant, CredentialPlace, List, Requirement, Security,
    SecurityScheme,
};

use super::deployment::text;
use super::select::Candidate;
use super::wire::{Input, Place};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::normalise::{Outline, Scheme, is_token};

pub(super) struct Credentials<'o> {
    config: &'o Config,
    /// The schemes, and the requirements that most operations have.
    security: Security,
    /// For an operation that names no scheme.
    pub usual: CredentialPlace,
    /// By scheme, what the document says goes before its key.
    told_prefixes: &'o IndexMap<&'o str, String>,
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
        let configured = configured(&outline.schemes, config)?;
        let usable = outline.schemes.iter().filter(|(_, scheme)| **scheme != Scheme::Unusable);
        let schemes =
            usable.map(|(name, one)| SecurityScheme { name: (*name).into(), place: place_of(one) });
        let security = Security {
            schemes: schemes.collect(),
            is_place_fixed: configured.is_some(),
            second_keys: config.credential.second_keys.iter().collect(),
            ..Security::EMPTY
        };
        let told_prefixes = &outline.key_prefixes;
        let mut this = Self { config, security, told_prefixes, usual: CredentialPlace::EMPTY };

        let mut counts: IndexMap<Vec<Vec<&str>>, usize> = IndexMap::new();
        for request in outline.operations.iter().filter_map(|one| one.request.as_ref().ok()) {
            *counts.entry(this.alternatives(&request.typed)).or_default() += 1;
        }
        counts.shift_remove(&Vec::new());
        let commonest = counts.into_iter().rev().max_by_key(|(_, count)| *count);
        let each_alone = || this.security.schemes.iter().map(|one| vec![&*one.name]).collect();
        this.security.requirements = rows(commonest.map_or_else(each_alone, |(names, _)| names));
        let place = configured.as_ref().map(place_of).or_else(|| this.choose(&[]).callers.cloned());
        this.usual = this.prefixed(place.unwrap_or(CredentialPlace::EMPTY), &[]);
        Ok(this)
    }

    /// The names in each of an operation's requirements. One that also has a scheme that carries no
    /// credential, such as mutual TLS, counts only if there is no other.
    fn alternatives<'d>(&self, operation: &'d openapiv3::Operation) -> Vec<Vec<&'d str>> {
        let (mut whole, mut partial) = (IndexSet::new(), IndexSet::new());
        for requirement in operation.security.iter().flatten() {
            let (mut names, mut places) = (Vec::new(), Vec::<&CredentialPlace>::new());
            let mut is_whole = true;
            for name in requirement.keys().map(String::as_str) {
                match self.security.schemes.iter().find(|scheme| *scheme.name == *name) {
                    None => is_whole = false,
                    Some(scheme) if places.iter().any(|place| place.overlaps(&scheme.place)) => {}
                    Some(scheme) => {
                        names.push(name);
                        places.push(&scheme.place);
                    }
                }
            }
            if !names.is_empty() {
                if is_whole { &mut whole } else { &mut partial }.insert(names);
            }
        }
        Vec::from_iter(if whole.is_empty() { partial } else { whole })
    }

    /// Empty if they are the usual ones.
    pub(super) fn own_requirements(&self, operation: &openapiv3::Operation) -> List<Requirement> {
        let own = rows(self.alternatives(operation));
        if own == self.security.requirements { rows(Vec::new()) } else { own }
    }

    /// The server chooses again if it is given more keys at start.
    fn choose(&self, requirements: &[Requirement]) -> Choice<'_> {
        let config = self.config;
        let is_sent = |place: &CredentialPlace| {
            let mut headers = config.headers.keys().chain(&config.http.forward_headers);
            headers.any(|name| CredentialPlace::of_header(name).overlaps(place))
                || config.pins.contains_key(place.name.as_str())
        };
        self.security.choose(requirements, is_sent, true)
    }

    /// What the document puts before a key in this place, for an operation with these `own`
    /// requirements. Nothing if its schemes for that place disagree.
    fn told_prefix(&self, place: &CredentialPlace, own: &[Requirement]) -> Option<&str> {
        let told = |scheme: &str| self.told_prefixes.get(scheme).map(String::as_str);
        if self.security.is_place_fixed {
            return told(self.config.credential.scheme.as_deref()?);
        }
        let requirements = if own.is_empty() { &self.security.requirements } else { own };
        let mut prefixes = (self.security.schemes.iter())
            .filter(|scheme| scheme.place == *place)
            .filter(|scheme| requirements.iter().any(|one| one.schemes.contains(&scheme.name)))
            .map(|scheme| told(&scheme.name));
        let first = prefixes.next()??;
        prefixes.all(|other| other == Some(first)).then_some(first)
    }

    fn prefixed(&self, place: CredentialPlace, own: &[Requirement]) -> CredentialPlace {
        let told = self.told_prefix(&place, own);
        CredentialPlace { prefix: text(self.config.credential.prefix.as_deref().or(told)), ..place }
    }

    /// Where the credential goes for an operation with these `own` requirements, if no parameter
    /// carries it.
    pub(super) fn of(&self, own: &[Requirement]) -> CredentialPlace {
        match self.choose(own).callers {
            Some(place) if !self.security.is_place_fixed => self.prefixed(place.clone(), own),
            _ => self.usual.clone(),
        }
    }

    pub(super) fn bearing(
        &self,
        input: &Input,
        own: &[Requirement],
        place: &CredentialPlace,
    ) -> Bearing {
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
            return if self.security.is_place_fixed { Bearing::Needless } else { Bearing::Carries };
        }
        let is_key = self.security.schemes.iter().any(|scheme| is_at(&scheme.place));
        let is_second_key = || self.choose(own).places.into_iter().any(is_at);
        let is_pinned = self.config.pins.contains_key(&*input.row.name);
        if !is_pinned && (is_at(place) || is_key && (!input.required || is_second_key())) {
            Bearing::Needless
        } else {
            Bearing::None
        }
    }

    /// The tables' row, with what the server needs to get a credential for itself.
    pub(super) fn security(&self, outline: &Outline<'_>, all: &[Candidate<'_, '_>]) -> Security {
        let tools = all.iter().filter(|candidate| candidate.left_out.is_none());
        let requests: Vec<_> =
            tools.filter_map(|one| one.operation.request.as_ref().ok()).collect();
        let scopes_for = |scheme: &str| -> Vec<&Vec<String>> {
            let asked = requests.iter().filter_map(|request| {
                request.typed.security.iter().flatten().find_map(|one| one.get(scheme))
            });
            asked.collect()
        };
        let urls = &outline.grants.token_urls;
        let grant = urls.iter().find(|(name, _)| !scopes_for(name).is_empty()).or(urls.first());
        let needed = |scheme: &str| {
            let scopes = scopes_for(scheme).into_iter().flatten();
            let scopes: IndexSet<_> =
                scopes.filter(|scope| !self.config.scopes.ignore.contains(scope)).collect();
            scopes.into_iter().collect()
        };
        let flows = &outline.grants.code_flows;
        let flow = flows.iter().find(|(name, _)| !scopes_for(name).is_empty()).or(flows.first());
        let code_grant = flow.map(|(name, urls)| {
            let [authorization_url, token_url] = urls
                .each_ref()
                .map(|url| super::servers::token_url(url, outline, self.config).into());
            CodeGrant { authorization_url, token_url, scopes: needed(name) }
        });
        let aws = self.config.credential.aws.as_ref().map(|aws| AwsSigning {
            service: aws.service.as_str().into(),
            region: text(aws.region.as_deref()),
            ..AwsSigning::EMPTY
        });
        let documented = AwsSigning::EMPTY.is_gateway(outline.grants.is_gateway);
        let token_url = grant.map(|(_, url)| super::servers::token_url(url, outline, self.config));
        Security {
            token_url: text(token_url.as_deref()),
            token_scopes: grant.map_or(Security::EMPTY.token_scopes, |(name, _)| needed(name)),
            code_grant,
            aws: aws.or(outline.grants.is_aws.then_some(documented)),
            ..self.security.clone()
        }
    }

    /// Which schemes the usual place serves, which need a second key, and which are passed over.
    pub(super) fn note(&self) -> String {
        let wanted = self.choose(&[]).places;
        let mut groups =
            ["scheme", "second key, by --secret:", "passed over:"].map(|label| (label, Vec::new()));
        for SecurityScheme { name, place } in self.security.schemes.iter() {
            let group = if place.carrier == self.usual.carrier && place.name == self.usual.name {
                0
            } else if wanted.len() > 1 && wanted.contains(&place) {
                1
            } else {
                2
            };
            groups[group].1.push(name.as_str());
        }
        let filled = groups.iter().filter(|(_, names)| !names.is_empty());
        let parts = filled.map(|(label, names)| format!("{label} {}", names.join(", ")));
        parts.collect::<Vec<_>>().join("; ")
    }
}

fn rows(alternatives: Vec<Vec<&str>>) -> List<Requirement> {
    let row = |names: Vec<&str>| Requirement { schemes: names.into_iter().collect() };
    alternatives.into_iter().map(row).collect()
}

fn place_of(scheme: &Scheme) -> CredentialPlace {
    let (carrier, name) = match scheme {
        Scheme::Authorization | Scheme::Unusable => (Carrier::Authorization, ""),
        Scheme::Basic => (Carrier::Basic, ""),
        Scheme::Key(APIKeyLocation::Header, name) => (Carrier::Header, name.as_str()),
        Scheme::Key(APIKeyLocation::Query, name) => (Carrier::Query, name.as_str()),
        Scheme::Key(APIKeyLocation::Cookie, name) => (Carrier::Cookie, name.as_str()),
    };
    CredentialPlace { carrier, name: name.into(), ..CredentialPlace::EMPTY }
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
    let is_held = |name: &String| {
        schemes.contains_key(name.as_str()) || config.pins.contains_key(name) || is_token(name)
    };
    if let Some(name) = credential.second_keys.iter().find(|name| !is_held(name)) {
        return Err(problem("second_keys", format!("`{name}` names no scheme, header or pin")));
    }
    if places.len() > 1 {
        return Err((config
            .problem(&["credential"], "the credential is given more than one place"))
        .help("keep one of `scheme`, `header`, `query` and `cookie`"));
    }
    Ok(places.pop())
}

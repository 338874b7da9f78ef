//! An API's security schemes, and which of an operation's requirements is met.

use std::cmp::Reverse;

use super::{Carrier, CredentialPlace, List, Text, Texts, names_credential};

/// A name that ends in one of these holds a secret.
const SECRETS: [&str; 2] = ["key", "token"];
const SESSIONS: [&str; 2] = ["session", "jwt"];
/// A name that has one of these says whose the request is.
const TENANTS: [&str; 4] = ["tenant", "project", "organi", "workspace"];
const OWNERS: [&str; 10] =
    ["org", "account", "team", "company", "customer", "partner", "site", "user", "login", "email"];

row! {
    struct Security {
        /// Those that can carry a credential.
        schemes: List<SecurityScheme>,
        /// For every operation that has none of its own.
        requirements: List<Requirement>,
        /// The config says where the caller's credential goes, whatever the requirements are.
        is_place_fixed: bool,
        /// The schemes, fixed headers and pins that the config says open nothing alone.
        second_keys: Texts,
        /// Of the client-credentials grant. It may be relative to the API's URL.
        token_url: Text,
        /// What the tools need of that grant.
        token_scopes: Texts,
        /// Set if the API takes AWS Signature V4.
        aws: Option<AwsSigning>,
    }
}

row! {
    struct SecurityScheme {
        name: Text,
        /// It has no prefix.
        place: CredentialPlace,
    }
}

row! {
    /// Schemes that open an operation together, each in a place of its own.
    struct Requirement {
        schemes: Texts,
    }
}

row! {
    /// What is empty is read from the API's host name, or given at start.
    struct AwsSigning {
        service: Text,
        region: Text,
        /// The document's scheme is API Gateway's, which a domain of the API's own may hide.
        is_gateway: bool,
    }
}

/// An absolute URL as a reference from `server/`, if it is at that server's host and port. It then
/// moves with the server.
pub fn relative_to_server(url: &str, server: &str) -> Option<String> {
    fn split(url: &str) -> Option<(&str, &str)> {
        let (scheme, rest) = url.split_once("//")?;
        let (host, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let usual_port = if scheme.eq_ignore_ascii_case("http:") { ":80" } else { ":443" };
        Some((host.strip_suffix(usual_port).unwrap_or(host), path))
    }
    let ((host, path), (server_host, base)) = (split(url)?, split(server)?);
    let below = path.strip_prefix(base.trim_end_matches('/')).filter(|rest| rest.starts_with('/'));
    host.eq_ignore_ascii_case(server_host).then(|| match below {
        Some(rest) => format!(".{rest}"),
        None => format!("/{}", path.trim_start_matches('/')),
    })
}

/// The requirement that a request meets.
#[derive(Debug, Default)]
pub struct Choice<'a> {
    /// The place of each of its schemes.
    pub places: Vec<&'a CredentialPlace>,
    /// The one among them that is left for the caller's credential.
    pub callers: Option<&'a CredentialPlace>,
}

impl Security {
    /// The places of a requirement's schemes.
    pub fn places(&self, requirement: &Requirement) -> Vec<&CredentialPlace> {
        let named = |name: &str| self.schemes.iter().find(|scheme| *scheme.name == *name);
        requirement.schemes.iter().filter_map(named).map(|scheme| &scheme.place).collect()
    }

    /// The requirement that comes closest to being met by what the server `holds` and by the
    /// caller's one credential, if there is one. That goes in the place most likely to take a
    /// secret. Among equals `Authorization` goes first, and then a header, which logs do not show.
    pub fn choose(
        &self,
        own: &[Requirement],
        holds: impl Fn(&CredentialPlace) -> bool,
        has_credential: bool,
    ) -> Choice<'_> {
        let all = if own.is_empty() { &self.requirements } else { own };
        // What goes with every other scheme says whose the request is, as a tenant's header does.
        let uses = |place| all.iter().filter(|one| self.places(one).contains(&place)).count();
        let ranked = all.iter().map(|one| {
            let places = self.places(one);
            // A scheme that stands alone is the caller's to meet, if it can.
            let is_callers = has_credential && places.len() == 1;
            let open: Vec<_> =
                places.iter().copied().filter(|place| is_callers || !holds(place)).collect();
            let callers = match open[..] {
                [only] => Some(only),
                _ => (open.iter().copied())
                    .min_by_key(|&place| (self.content(place), place.carrier, uses(place))),
            };
            // Alone, a scheme takes the credential whatever it is called.
            let content = callers.filter(|_| places.len() > 1).map(|place| self.content(place));
            let rank = (
                open.len().saturating_sub(has_credential.into()),
                has_credential && open.is_empty(),
                Reverse(places.len() - open.len()),
                content == Some(Content::Identifier),
                callers.map(|place| place.carrier),
                content,
            );
            (rank, Choice { places, callers })
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, choice)| choice).unwrap_or_default()
    }

    /// What a place holds, by its name or else by its scheme's.
    fn content(&self, place: &CredentialPlace) -> Content {
        let scheme = self.schemes.iter().find(|scheme| scheme.place == *place);
        match (Content::of(&place.name), scheme) {
            _ if place.is_authorization() => Content::Credential,
            (Content::Unknown, Some(scheme)) => Content::of(&scheme.name).max(Content::Secret),
            (content, _) => content,
        }
    }
}

/// What a name says that its value is, from the likeliest credential to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Credential,
    Secret,
    /// A person's sign-in, which is seldom what a server is given.
    Session,
    /// Such as `X-Tenant-Key`, which may only name the tenant.
    TenantsSecret,
    Unknown,
    Identifier,
}

impl Content {
    fn of(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        if ends_in(&SESSIONS) {
            Self::Session
        } else if names_credential(&name) && !has(&TENANTS) {
            Self::Credential
        } else if names_credential(&name) || ends_in(&SECRETS) {
            if has(&TENANTS) { Self::TenantsSecret } else { Self::Secret }
        } else if has(&TENANTS) || has(&OWNERS) || ends_in(&["id", "name", "version", "region"]) {
            Self::Identifier
        } else {
            Self::Unknown
        }
    }
}

impl CredentialPlace {
    /// Whether its name says that it holds a secret.
    pub fn sounds_secret(&self) -> bool {
        Content::of(&self.name) <= Content::TenantsSecret
    }

    /// The place that a header of this name fills.
    pub fn of_header(name: &str) -> Self {
        if name.eq_ignore_ascii_case("authorization") {
            return Self::EMPTY;
        }
        Self { carrier: Carrier::Header, name: name.into(), ..Self::EMPTY }
    }

    pub fn is_authorization(&self) -> bool {
        matches!(self.carrier, Carrier::Authorization | Carrier::Basic)
    }

    /// Whether a request has room for only one of the two.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self.carrier, other.carrier) {
            (Carrier::Header, Carrier::Header) => self.name.eq_ignore_ascii_case(&other.name),
            (Carrier::Query, Carrier::Query) | (Carrier::Cookie, Carrier::Cookie) => {
                self.name == other.name
            }
            _ => self.is_authorization() && other.is_authorization(),
        }
    }
}

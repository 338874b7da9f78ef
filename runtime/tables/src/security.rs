//! An API's security schemes, and which of an operation's requirements is met.

use std::cmp::Reverse;

use super::{List, Text, Texts, names_credential};

/// A name that ends in one of these holds a secret.
const SECRETS: [&str; 2] = ["key", "token"];
const SESSIONS: [&str; 2] = ["session", "jwt"];
/// A name that contains one of these identifies the owner of a request.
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
        /// The schemes, fixed headers and pins that, by the config, grant no access on their own.
        second_keys: Texts,
        /// Of the client-credentials grant. It may be relative to the API's URL.
        token_url: Text,
        /// What the tools need of that grant.
        token_scopes: Texts,
        /// Set if people can sign in to the API by OAuth.
        code_grant: Option<CodeGrant>,
        /// Set if the API takes AWS Signature V4.
        aws: Option<AwsSigning>,
    }
}

row! {
    /// The document's authorization code flow. Its URLs may be relative to the API's.
    struct CodeGrant {
        authorization_url: Text,
        token_url: Text,
        /// What the tools need of it.
        scopes: Texts,
    }
}

row! {
    struct SecurityScheme {
        name: Text,
        /// Its `prefix` is always empty.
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
    /// An empty field is read from the API's host name, or must be given at start.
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

    /// Picks the requirement that is best met by the secrets that the server `holds`, together with
    /// the caller's one credential, if it has one. That credential goes in the place most likely to
    /// take a secret. In a tie `Authorization` wins, and then a header, since logs do not show
    /// headers.
    pub fn choose(
        &self,
        own: &[Requirement],
        holds: impl Fn(&CredentialPlace) -> bool,
        has_credential: bool,
    ) -> Choice<'_> {
        let all = if own.is_empty() { &self.requirements } else { own };
        // A scheme that is part of many requirements likely names the tenant, and takes no
        // credential.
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
                    .min_by_key(|&place| (self.secrecy(place), place.carrier, uses(place))),
            };
            // Alone, a scheme takes the credential whatever it is called.
            let secrecy = callers.filter(|_| places.len() > 1).map(|place| self.secrecy(place));
            let rank = (
                open.len().saturating_sub(has_credential.into()),
                has_credential && open.is_empty(),
                Reverse(places.len() - open.len()),
                secrecy == Some(Secrecy::Identifier),
                callers.map(|place| place.carrier),
                secrecy,
            );
            (rank, Choice { places, callers })
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, choice)| choice).unwrap_or_default()
    }

    /// What a place holds, by its name or else by its scheme's.
    fn secrecy(&self, place: &CredentialPlace) -> Secrecy {
        let scheme = self.schemes.iter().find(|scheme| scheme.place == *place);
        match (Secrecy::of(&place.name), scheme) {
            _ if place.is_authorization() => Secrecy::Credential,
            (Secrecy::Unknown, Some(scheme)) => Secrecy::of(&scheme.name).max(Secrecy::Secret),
            (secrecy, _) => secrecy,
        }
    }
}

/// What a name suggests about its value, from most to least likely a credential.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Secrecy {
    Credential,
    Secret,
    /// A person's sign-in, which is seldom what a server is given.
    Session,
    /// Such as `X-Tenant-Key`, which may only name the tenant.
    TenantsSecret,
    Unknown,
    Identifier,
}

impl Secrecy {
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

row! {
    /// Where a request carries the caller's credential.
    struct CredentialPlace {
        carrier: Carrier,
        /// The header, query parameter or cookie, for those carriers.
        name: Text,
        /// Goes before the secret, with its space: `"token "`.
        prefix: Text,
    }
}

choice! {
    enum Carrier {
        /// The `Authorization` header as it came, or with `prefix` for its scheme if there is one.
        Authorization,
        /// `Authorization: Basic`. A secret that came another way is `user:password`.
        Basic,
        Header,
        Query,
        Cookie,
        /// Only in the parameters whose source is the credential.
        Parameters,
    }
}

impl CredentialPlace {
    /// Whether its name says that it holds a secret.
    pub fn sounds_secret(&self) -> bool {
        Secrecy::of(&self.name) <= Secrecy::TenantsSecret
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

//! The credentials that a request carries: the caller's, and those that the server holds.

#[cfg(feature = "aws")]
mod aws;
pub mod grant;
mod place;
mod token;

use std::borrow::Cow;

use http::{HeaderMap, HeaderName, HeaderValue};

use super::encode::ApiRequest;
use place::put;
pub use token::TokenSource;
use toolsmith_engine::{Arguments, Credential, PLACEHOLDER, Scrubber};
use toolsmith_tables::{Carrier, CredentialPlace, Operation, Security, names_credential};

const BEARER: &CredentialPlace = &CredentialPlace::EMPTY;

/// The credentials that the server holds for one API, and where each goes.
#[derive(Clone)]
pub(crate) struct Credentials {
    pub security: Security,
    /// Where the caller's credential goes, unless an operation says.
    pub place: CredentialPlace,
    /// The keys of `--secret`.
    pub keys: Vec<Key>,
    pub machine_auth: Option<MachineAuth>,
    /// The schemes' places that are filled without the caller's credential.
    pub held: Vec<CredentialPlace>,
    /// The fixed headers that hold a secret.
    pub secret_headers: Vec<HeaderName>,
    /// The pins that hold a secret.
    pub secret_pins: Vec<String>,
    /// Names a credential that gives access to a caller who brings none.
    pub lent: Option<String>,
    /// Names such a credential if the key lookup would carry it too.
    pub lent_to_lookup: Option<String>,
}

/// The server's key for one security scheme.
#[derive(Clone)]
pub(crate) struct Key {
    pub place: CredentialPlace,
    pub credential: Credential,
}

/// How the server authenticates itself, where the value changes from one request to another.
#[derive(Clone)]
pub(crate) enum MachineAuth {
    Token(TokenSource),
    Signature(AwsIdentity),
}

/// A signer's keys, and what it signs for.
#[derive(Clone)]
#[cfg_attr(not(feature = "aws"), expect(dead_code, reason = "only the signer reads it"))]
pub(crate) struct AwsIdentity {
    pub access_key_id: String,
    pub secret_access_key: String,
    pub session_token: Option<String>,
    pub service: String,
    pub region: String,
}

impl AwsIdentity {
    /// S3 signs a path as it is, so an object's key keeps its slashes.
    pub(crate) fn is_for_s3(&self) -> bool {
        self.service == "s3" || self.service == "s3express" || self.service.starts_with("s3-")
    }
}

/// Which credentials one request carries, and where.
pub(super) struct CredentialPlan<'a> {
    pub credential: Option<&'a Credential>,
    pub place: Cow<'a, CredentialPlace>,
    keys: Vec<&'a Key>,
    pub machine_auth: Option<&'a MachineAuth>,
    /// Where a token that the server got goes.
    token_place: &'a CredentialPlace,
}

impl Credentials {
    pub(super) fn plan<'a>(
        &'a self,
        operation: &'a Operation,
        credential: Option<&'a Credential>,
    ) -> CredentialPlan<'a> {
        let usual = operation.credential.as_ref().unwrap_or(&self.place);
        let mut plan = CredentialPlan::of(credential, usual);
        if self.held.is_empty() {
            return plan;
        }
        let holds = |place: &CredentialPlace| self.holds(place);
        let choice = self.security.choose(&operation.security, holds, credential.is_some());
        let may_move = !self.security.is_place_fixed && usual.carrier != Carrier::Parameters;
        if let Some(place) = choice.callers.filter(|_| may_move) {
            plan.place =
                Cow::Owned(CredentialPlace { prefix: usual.prefix.clone(), ..place.clone() });
        }
        let is_wanted = |key: &&Key| choice.places.iter().any(|place| place.overlaps(&key.place));
        plan.keys = self.keys.iter().filter(is_wanted).collect();
        if plan.keys.iter().any(|key| key.place.overlaps(&plan.place)) {
            plan.credential = None;
        }

        let wants_authorization = choice.places.iter().any(|place| place.is_authorization());
        let is_issued = match plan.credential {
            _ if plan.keys.iter().any(|key| key.place.is_authorization()) => false,
            Some(credential) if plan.place.is_authorization() => credential.is_own(),
            Some(_) => wants_authorization,
            // Many documents name no scheme for the token that their API takes.
            None => wants_authorization || plan.keys.len() < choice.places.len().max(1),
        };
        plan.machine_auth = self.machine_auth.as_ref().filter(|_| is_issued);
        if plan.machine_auth.is_some() && plan.place.is_authorization() {
            plan.credential = None;
        }
        let has_own_place = self.security.is_place_fixed
            && !matches!(usual.carrier, Carrier::Basic | Carrier::Parameters);
        if has_own_place && plan.credential.is_none() {
            plan.token_place = usual;
        }
        plan
    }

    /// The schemes that this operation needs beside the caller's credential, and that nothing meets.
    pub(crate) fn lacking(&self, operation: &Operation) -> Vec<&str> {
        let choice = self.security.choose(&operation.security, |place| self.holds(place), true);
        let is_lacking = |place: &CredentialPlace| {
            choice.places.contains(&place) && choice.callers != Some(place) && !self.holds(place)
        };
        let lacking = self.security.schemes.iter().filter(|scheme| is_lacking(&scheme.place));
        lacking.map(|scheme| scheme.name.as_str()).collect()
    }

    fn holds(&self, place: &CredentialPlace) -> bool {
        self.held.iter().any(|held| held.overlaps(place))
    }

    /// Puts a placeholder for each of its keys, and for each secret among these headers and pins.
    pub(super) fn redact(&mut self, headers: &mut HeaderMap, pins: &mut Arguments) {
        for key in &mut self.keys {
            key.credential = key.credential.redacted();
        }
        for name in &self.secret_headers {
            headers.insert(name, HeaderValue::from_static(PLACEHOLDER));
        }
        for name in &self.secret_pins {
            pins.insert(name, &PLACEHOLDER.into());
        }
    }

    /// Finds the keys among the headers that a caller has the server pass on.
    pub(super) fn forwarded_secrets(&self, forwarded: &HeaderMap) -> Option<Scrubber> {
        let is_key = |name: &HeaderName| {
            let place = CredentialPlace::of_header(name.as_str());
            names_credential(name.as_str())
                || self.security.schemes.iter().any(|scheme| scheme.place.overlaps(&place))
        };
        let keys = forwarded.iter().filter(|(name, _)| is_key(name));
        let mut keys = keys.map(|(_, value)| String::from_utf8_lossy(value.as_bytes())).peekable();
        keys.peek().is_some().then(|| keys.collect())
    }
}

impl<'a> CredentialPlan<'a> {
    fn of(credential: Option<&'a Credential>, place: &'a CredentialPlace) -> Self {
        Self {
            credential,
            place: Cow::Borrowed(place),
            keys: Vec::new(),
            machine_auth: None,
            token_place: BEARER,
        }
    }

    /// Puts in the caller's credential and the keys. A token or a signature is added when the
    /// request is sent.
    pub(super) fn apply(&self, request: &mut ApiRequest) {
        if let Some(credential) = self.credential {
            put(request, credential, &self.place);
        }
        for key in &self.keys {
            put(request, &key.credential, &key.place);
        }
    }

    pub(super) fn with_token(&self, request: &ApiRequest, token: &Credential) -> ApiRequest {
        let mut request = request.clone();
        put(&mut request, token, self.token_place);
        request
    }

    /// Puts a placeholder where the token or the signature would go.
    pub(super) fn apply_placeholder(&self, request: &mut ApiRequest) {
        let (text, place) = match self.machine_auth {
            Some(MachineAuth::Token(_)) => (PLACEHOLDER.to_owned(), self.token_place),
            Some(MachineAuth::Signature(_)) => (format!("AWS4-HMAC-SHA256 {PLACEHOLDER}"), BEARER),
            None => return,
        };
        if let Some(placeholder) = Credential::from_key(&text) {
            put(request, &placeholder, place);
        }
    }
}

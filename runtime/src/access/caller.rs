//! A caller's identity and rights.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::OnceLock;

use futures_util::future::BoxFuture;
use http::request::Parts;
use sha2::{Digest as _, Sha256};

use super::{Credential, Digest};
use crate::tables::CallerKind;
use crate::visible::Visible;

/// Who made a request, and what they hold.
///
/// An embedding app finds it among the extensions of each request that a tool makes.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(crate) subject: String,
    pub(crate) organization: Option<String>,
    /// `None` lets the caller use every tool: the API alone judges its calls.
    pub(crate) rights: Option<Rights>,
    /// What the API is sent.
    pub(crate) credential: Option<Credential>,
    /// The credential is the server's own, so the API is told in headers whom it acts for.
    pub(crate) is_impersonated: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Rights {
    pub kind: CallerKind,
    pub scopes: BTreeSet<String>,
    pub integrations: BTreeSet<String>,
    pub operations: Option<BTreeSet<String>>,
}

impl Rights {
    const NONE: Self = Self {
        kind: CallerKind::Machine,
        scopes: BTreeSet::new(),
        integrations: BTreeSet::new(),
        operations: None,
    };
}

fn set_of(names: impl IntoIterator<Item = impl Into<String>>) -> BTreeSet<String> {
    names.into_iter().map(Into::into).collect()
}

impl Caller {
    /// A machine with no scopes and no integrations. `subject` names it in logs, so it is no secret,
    /// and its rate limits are counted under it.
    pub fn new(subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), rights: Some(Rights::NONE), ..Self::unrestricted() }
    }

    /// A caller who may use every tool, until one of its rights is set.
    pub fn unrestricted() -> Self {
        Self {
            subject: String::new(),
            organization: None,
            rights: None,
            credential: None,
            is_impersonated: false,
        }
    }

    fn with_rights(mut self, change: impl FnOnce(&mut Rights)) -> Self {
        change(self.rights.get_or_insert(Rights::NONE));
        self
    }

    /// Sets whether it is a person or a machine.
    #[must_use]
    pub fn kind(self, kind: CallerKind) -> Self {
        self.with_rights(|rights| rights.kind = kind)
    }

    /// Sets the scopes that it holds.
    #[must_use]
    pub fn scopes(self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with_rights(|rights| rights.scopes = set_of(scopes))
    }

    /// Sets the integrations that are active for it.
    #[must_use]
    pub fn integrations(self, integrations: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with_rights(|rights| rights.integrations = set_of(integrations))
    }

    /// Restricts it to these operationIds. A tool that has none goes by its name.
    #[must_use]
    pub fn operations(self, operations: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with_rights(|rights| rights.operations = Some(set_of(operations)))
    }

    /// Sets the organization that it acts in.
    #[must_use]
    pub fn organization(self, organization: impl Into<String>) -> Self {
        Self { organization: Some(organization.into()), ..self }
    }

    /// Sets what the API is sent: a key, or a whole `Authorization` value. Unless it is set, the API
    /// gets the credential of the MCP request.
    #[must_use]
    pub fn credential(self, credential: impl AsRef<str>) -> Self {
        Self { credential: Credential::from_key(credential.as_ref()), ..self }
    }

    /// The name that it was given, or its token's subject. Empty if it is not known.
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// Whether it was given this very scope. An unrestricted caller has every one.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.rights.as_ref().is_none_or(|rights| rights.scopes.contains(scope))
    }

    /// Whether it is known to be a person.
    pub fn is_person(&self) -> bool {
        self.rights.as_ref().is_some_and(|rights| rights.kind == CallerKind::Person)
    }

    /// The organization that it acts in, if one is known.
    pub fn organization_id(&self) -> Option<&str> {
        self.organization.as_deref()
    }
}

/// Why a request has no caller. The text is sent to the client.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Denied {
    /// The credential is missing or refused: 401.
    #[error("{0}")]
    Unauthorized(String),
    /// The credential could not be checked: 503.
    #[error("{0}")]
    Unavailable(String),
}

/// How an embedding app says who made an MCP request.
pub trait Authenticate: Send + Sync + 'static {
    /// Runs once for each MCP request, before it is parsed.
    fn authenticate(&self, request: &Parts) -> impl Future<Output = Result<Caller, Denied>> + Send;
}

/// [`Authenticate`], as a trait object.
pub(crate) trait AnyAuthenticate: Send + Sync {
    fn boxed<'a>(&'a self, request: &'a Parts) -> BoxFuture<'a, Result<Caller, Denied>>;
}

impl<T: Authenticate> AnyAuthenticate for T {
    fn boxed<'a>(&'a self, request: &'a Parts) -> BoxFuture<'a, Result<Caller, Denied>> {
        Box::pin(self.authenticate(request))
    }
}

/// A caller as one server knows it. It is cached with its credential's verdict.
#[derive(Debug)]
pub(crate) struct Known {
    pub caller: Caller,
    /// What its rate limits are counted under.
    pub account: Digest,
    /// Its tools, once they were needed.
    pub visible: OnceLock<Visible>,
}

impl Known {
    /// Counted by its subject, or by its credential if it has no subject.
    pub(crate) fn new(caller: Caller) -> Self {
        let account = match &caller.credential {
            Some(credential) if caller.subject.is_empty() => credential.digest(),
            _ => Sha256::digest(&caller.subject).into(),
        };
        Self { caller, account, visible: OnceLock::new() }
    }

    /// Its subject, or else enough of its credential's hash to tell it from others.
    pub(crate) fn label(&self) -> String {
        match &self.caller {
            Caller { subject, .. } if !subject.is_empty() => subject.clone(),
            Caller { credential: None, .. } => "anonymous".into(),
            _ => self.account[..4].iter().fold("key:".into(), |mut label, byte| {
                let _ = write!(label, "{byte:02x}");
                label
            }),
        }
    }
}

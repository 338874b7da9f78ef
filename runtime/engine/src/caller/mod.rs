//! Who is calling: their identity, their rights and their credential.

mod auth;
mod credential;
mod observer;
mod principal;
mod redactions;
mod visibility;

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::sync::Arc;

pub use auth::{
    Authenticator, CredentialRenewer, CredentialSource, Denied, Pending, Reauthenticator,
};
pub use credential::{Credential, Digest, PLACEHOLDER};
pub use observer::{CallReport, Observer};
pub use principal::Principal;
pub(crate) use redactions::Redactions;
use toolsmith_tables::{CallerKind, Effect};
pub(crate) use visibility::{Visible, may_use};

/// Who made a request, and what they hold.
///
/// An embedding app finds it among the extensions of each request that a tool makes.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(crate) subject: String,
    pub(crate) organization: Option<String>,
    /// `None` lets the caller use every tool, and leaves it to the API to refuse a call.
    pub(crate) rights: Option<Rights>,
    /// For each effect, whether its tools are open to the caller, whatever its rights.
    pub(crate) effects: [bool; 3],
    /// Its own limits on reads and on writes in a minute, in place of the engine's.
    pub(crate) rates: [Option<NonZeroU32>; 2],
    /// What the API is sent.
    pub(crate) credential: Option<Credential>,
    /// The credential is the server's own, so the API is told in headers whom it acts for.
    pub(crate) is_impersonated: bool,
    pub(crate) observer: Option<Arc<dyn Observer>>,
    pub(crate) reauthenticator: Option<Arc<dyn Reauthenticator>>,
    renewer: Option<Arc<dyn CredentialRenewer>>,
    pub(crate) extensions: http::Extensions,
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
            effects: [true; 3],
            rates: [None; 2],
            credential: None,
            is_impersonated: false,
            observer: None,
            reauthenticator: None,
            renewer: None,
            extensions: http::Extensions::new(),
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

    /// Restricts it to the tools that have these effects. It gains no right by this.
    #[must_use]
    pub fn effects(self, effects: impl AsRef<[Effect]>) -> Self {
        let is_kept = |effect| self.effects[effect as usize] && effects.as_ref().contains(&effect);
        Self { effects: Effect::ALL.map(is_kept), ..self }
    }

    /// Sets how many reads and how many writes it may make in a minute. `None` leaves the engine's
    /// limit.
    #[must_use]
    pub fn per_minute(self, reads: Option<NonZeroU32>, writes: Option<NonZeroU32>) -> Self {
        Self { rates: [reads, writes], ..self }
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

    /// Sets what the API is sent to a credential that was already parsed, or to none.
    #[must_use]
    pub fn holding(self, credential: Option<Credential>) -> Self {
        Self { credential, ..self }
    }

    /// Says that its credential is the server's own, so the API is told in headers whom it acts for.
    #[must_use]
    pub fn impersonated(self) -> Self {
        Self { is_impersonated: true, ..self }
    }

    /// The credential that it holds for the API.
    pub fn held_credential(&self) -> Option<&Credential> {
        self.credential.as_ref()
    }

    /// See [`impersonated`](Self::impersonated).
    pub fn is_impersonated(&self) -> bool {
        self.is_impersonated
    }

    /// Sets who is told of each of its calls.
    #[must_use]
    pub fn observed_by(self, observer: Arc<dyn Observer>) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Sets who says, while a script of its runs, whether it may still call and with which tools.
    #[must_use]
    pub fn reauthenticated_by(self, reauthenticator: Arc<dyn Reauthenticator>) -> Self {
        Self { reauthenticator: Some(reauthenticator), ..self }
    }

    /// Sets who is asked for a new credential when the API refuses the one that it holds.
    #[must_use]
    pub fn renewed_by(self, renewer: Arc<dyn CredentialRenewer>) -> Self {
        Self { renewer: Some(renewer), ..self }
    }

    /// See [`renewed_by`](Self::renewed_by).
    pub fn renewer(&self) -> Option<&dyn CredentialRenewer> {
        self.renewer.as_deref()
    }

    /// Attaches what else a program knows of it, for its backends and credential sources. It holds
    /// one value of each type.
    #[must_use]
    pub fn with_extension<T: Clone + Send + Sync + 'static>(mut self, value: T) -> Self {
        self.extensions.insert(value);
        self
    }

    /// The value of this type that was [attached](Self::with_extension) to it.
    pub fn extension<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.extensions.get()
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

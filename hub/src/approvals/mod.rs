//! Approval by link. A call that its agent's `confirm` covers is refused with a link, someone decides
//! on the link's page, and the same call then runs once.
//!
//! Every step that changes an approval is a [`Change`], which has its workspace to itself among all
//! replicas. So of the calls that race for one approval, just one finds it unused.

mod approver;
mod shown;

use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest as _, Sha256};
use toolsmith_runtime::{Approver, Digest};

use crate::catalogs::Served;
use crate::error::{Error, Result};
use crate::store::{Actor, Approval, ApprovalStatus, Change, Person, Reader, Store};

const FORGET_EVERY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decision {
    Approve,
    Deny,
}

impl Decision {
    /// The operation's id, which the activity shows.
    pub(crate) fn action(self) -> &'static str {
        match self {
            Self::Approve => "approve_call",
            Self::Deny => "deny_call",
        }
    }
}

pub(crate) struct Approvals {
    store: Store,
    public_url: String,
    /// Keys the digests, so that nobody can try arguments against them. It outlives `rekey`.
    key: String,
}

impl Approvals {
    /// Starts the task that deletes those whose hour is over.
    pub(crate) async fn start(store: Store, public_url: &str) -> Result<Arc<Self>> {
        let (key, swept) = (store.signing_key().await?, store.clone());
        tokio::spawn(async move {
            loop {
                // A failure is logged where it happens, and the next round tries again.
                swept.forget_expired_approvals().await.ok();
                tokio::time::sleep(FORGET_EVERY).await;
            }
        });
        Ok(Arc::new(Self { store, public_url: public_url.to_owned(), key }))
    }

    /// What decides on this actor's calls, if the agent has any confirmed.
    pub(crate) fn approver(
        self: &Arc<Self>,
        served: &Arc<Served>,
        actor: &Actor,
    ) -> Option<Arc<dyn Approver>> {
        if served.guards.confirm.is_empty() {
            return None;
        }
        let (approvals, served) = (Arc::clone(self), Arc::clone(served));
        Some(Arc::new(approver::ByLink { approvals, served, actor: actor.clone() }))
    }

    /// A person's decision on a call of their own.
    pub(crate) async fn decide_own(
        &self,
        person: &Person,
        id: &str,
        decision: Decision,
    ) -> Result<Approval> {
        let change =
            self.store.change(&person.workspace_id, person.actor(), decision.action()).await?;
        let approval = find_for(&change, id, Some(&person.id)).await?;
        decide(change, approval, decision).await
    }

    /// The page on which it is decided.
    pub(crate) fn url(&self, workspace_id: &str, approval: &Approval) -> String {
        let (hub, id) = (&self.public_url, &approval.id);
        match approval.person_id {
            Some(_) => format!("{hub}/panel/me/{workspace_id}/approvals/{id}"),
            None => format!("{hub}/panel/approvals/{id}"),
        }
    }

    fn digest<'a>(&'a self, parts: impl IntoIterator<Item = &'a str>) -> Digest {
        let add = |hash: Sha256, part: &str| {
            hash.chain_update((part.len() as u64).to_be_bytes()).chain_update(part)
        };
        ["approvals", &self.key].into_iter().chain(parts).fold(Sha256::new(), add).finalize().into()
    }
}

/// The approval, if it is this person's to see and decide. With no person, an admin asks.
pub(crate) async fn find_for(read: &Reader, id: &str, person_id: Option<&str>) -> Result<Approval> {
    let approval = read.approval(id).await?;
    match approval.person_id.as_deref() {
        whose if whose == person_id => Ok(approval),
        Some(_) => Err(Error::forbidden("Only the person who made this call can see or decide it")),
        None => Err(Error::forbidden("No person made this call, so an admin decides it")),
    }
}

/// An approval can be taken back until its call is sent. A repeated decision changes nothing.
pub(crate) async fn decide(
    change: Change,
    approval: Approval,
    decision: Decision,
) -> Result<Approval> {
    let status = match (approval.status, decision) {
        (ApprovalStatus::Used, _) => {
            return Err(Error::conflict("The call was approved, and has been made"));
        }
        (ApprovalStatus::Denied, Decision::Approve) => {
            return Err(Error::conflict("The call was denied. Made again, it gets a new link"));
        }
        (_, Decision::Approve) => ApprovalStatus::Approved,
        (_, Decision::Deny) => ApprovalStatus::Denied,
    };
    if status != approval.status {
        change.set_approval(&approval.id, status).await?;
        change.commit(approval.subject()).await?;
    }
    Ok(Approval { status, ..approval })
}

//! An agent's guards, and the approvals that are an admin's to decide.

use std::num::NonZeroU32;

use axum::http::StatusCode;
use serde::{Deserialize, Deserializer, Serialize};
use toolsmith_runtime::Effect;

use super::Admin;
use crate::approvals::{self, Decision};
use crate::error::{Error, Result};
use crate::store::{Agent, Approval, Change, Page, Paging, ShownCall, Subject};

const MOST_PER_MINUTE: u32 = 1_000_000;

/// A limit as a request gives it: left out, `null` for none, or a number.
pub(crate) type NewLimit = Option<Option<i64>>;

/// Tells a `null` from a member that was left out.
pub(super) fn limit<'de, D: Deserializer<'de>>(input: D) -> Result<NewLimit, D::Error> {
    Option::deserialize(input).map(Some)
}

/// What is `None` stays.
pub(super) struct GuardChanges {
    pub(super) reads: NewLimit,
    pub(super) writes: NewLimit,
    pub(super) confirm: Option<Vec<Effect>>,
}

impl GuardChanges {
    /// Checks and saves them. Answers what changed, in the activity's words.
    pub(super) async fn save(self, change: &Change, agent: &mut Agent) -> Result<Vec<String>> {
        let mut said = Vec::new();
        let limits = [
            ("reads", self.reads, &mut agent.reads_per_minute),
            ("writes", self.writes, &mut agent.writes_per_minute),
        ];
        for (noun, given, limit) in limits {
            let Some(given) = given else { continue };
            let new = given.map(|most| checked_limit(noun, most)).transpose()?;
            if std::mem::replace(limit, new) != new {
                let most = new.map_or("any number of".to_owned(), |most| most.to_string());
                said.push(format!("{most} {noun} a minute"));
            }
        }
        if let Some(confirm) = self.confirm.map(checked_effects).transpose()?
            && confirm != agent.confirm
        {
            let nouns = Vec::from_iter(confirm.iter().map(|one| format!("{}s", one.as_str())));
            said.push(match nouns.is_empty() {
                true => "no call needs approval".to_owned(),
                false => format!("{} need approval", nouns.join(" and ")),
            });
            agent.confirm = confirm;
            // A call may run freely now, and its approval would still be there for a second run.
            change.delete_approvals_of(agent).await?;
        }
        if !said.is_empty() {
            change.save_guards(agent).await?;
        }
        Ok(said)
    }
}

/// Some would mean no calls by 0 and others no limit, so it is refused.
fn checked_limit(noun: &str, most: i64) -> Result<NonZeroU32> {
    let limit = u32::try_from(most).ok().filter(|most| *most <= MOST_PER_MINUTE);
    limit.and_then(NonZeroU32::new).ok_or_else(|| {
        let rule = format!("must be from 1 to {MOST_PER_MINUTE}, or null for no limit");
        Error::invalid_field(format!("{noun}PerMinute"), rule)
    })
}

fn checked_effects(mut effects: Vec<Effect>) -> Result<Vec<Effect>> {
    if effects.contains(&Effect::Read) {
        return Err(Error::invalid_field("confirm", "takes only write and delete"));
    }
    effects.sort();
    effects.dedup();
    Ok(effects)
}

#[derive(Serialize)]
pub(crate) struct ApprovalView {
    #[serde(flatten)]
    pub(crate) approval: Approval,
    pub(crate) url: String,
}

#[derive(Serialize)]
pub(crate) struct ApprovalDetails {
    #[serde(flatten)]
    pub(crate) view: ApprovalView,
    /// `None` once it is denied or sent.
    pub(crate) call: Option<ShownCall>,
}

impl Admin {
    /// Those that wait for an admin. A person's are theirs alone.
    pub(crate) async fn approvals(&self, paging: &Paging) -> Result<Page<ApprovalView>> {
        Ok(self.read().pending_approvals(None, paging).await?.map(|one| self.approval_view(one)))
    }

    pub(crate) async fn approval(&self, id: &str) -> Result<ApprovalDetails> {
        if !self.may_change() {
            return Err(Error::forbidden("A viewer is not shown a call's arguments"));
        }
        let read = self.read();
        let approval = approvals::find_for(&read, id, None).await?;
        let call = read.shown_call(&approval).await?;
        Ok(ApprovalDetails { view: self.approval_view(approval), call })
    }

    pub(crate) async fn decide_call(&self, id: &str, decision: Decision) -> Result<ApprovalView> {
        let change = self.begin(decision.action()).await?;
        let approval = match approvals::find_for(&change, id, None).await {
            Err(refusal) if refusal.status() == StatusCode::FORBIDDEN => {
                return Err(self.refuse(decision.action(), Subject::default(), refusal));
            }
            found => found?,
        };
        Ok(self.approval_view(approvals::decide(change, approval, decision).await?))
    }

    fn approval_view(&self, approval: Approval) -> ApprovalView {
        ApprovalView { url: self.hub.approvals.url(&self.workspace.id, &approval), approval }
    }
}

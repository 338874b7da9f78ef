//! Holds a granted tool that has come to do more than was granted, until a person approves.

use std::collections::{BTreeSet, HashMap};

use super::Admin;
use super::grants::{Cause, Snapshot};
use crate::error::{Error, Result};
use crate::store::{
    Baseline, Change, ChangeStatus, Difference, NewEntry, Page, Paging, StoredEntry,
};
use crate::store::{Subject, ToolChange};

impl Admin {
    pub(crate) async fn tool_changes(
        &self,
        status: ChangeStatus,
        paging: &Paging,
    ) -> Result<Page<ToolChange>> {
        self.read().tool_changes(status, paging).await
    }

    pub(crate) async fn held_change_count(&self) -> Result<i64> {
        self.read().held_change_count().await
    }

    pub(crate) async fn tool_change(&self, id: &str) -> Result<ToolChange> {
        self.read().tool_change(id).await
    }

    /// Safe to repeat. A change's id stands for just what its reader saw.
    pub(crate) async fn approve_tool_change(&self, id: &str) -> Result<ToolChange> {
        let change = self.begin("approve_tool_change").await?;
        let held = change.tool_change(id).await?;
        let before = Snapshot::of_connector(&change, &held.connector_id).await?;
        match held.status {
            ChangeStatus::Held => change.release(&held, ChangeStatus::Approved).await?,
            ChangeStatus::Approved => return Ok(held),
            ChangeStatus::Superseded | ChangeStatus::Reverted => {
                return Err(Error::conflict(
                    "The tool has changed again since: see list_tool_changes",
                ));
            }
        }
        change.touch_connector(&held.connector_id).await?;
        before.settle(&change, Some(Cause::Catalog)).await?;
        let approved = change.tool_change(id).await?;
        let subject = Subject::default().connector(&held.connector_id, &held.connector_name);
        change
            .commit(subject.tool(&held.tool_id, &held.name).detail(held.reasons.join("; ")))
            .await?;
        Ok(approved)
    }
}

/// What is known of a connector's tools before any of them is judged.
pub(super) struct Review {
    held: HashMap<String, ToolChange>,
    /// The arguments that some agent has pinned, by the entry's id.
    pinned: HashMap<String, BTreeSet<String>>,
    /// Whether a stronger effect is only a later version's reading of the same tool.
    is_upgrade: bool,
}

impl Review {
    pub(super) async fn of(
        change: &Change,
        connector_id: &str,
        entry_ids: &[String],
        is_upgrade: bool,
    ) -> Result<Self> {
        let held = change.held_changes(connector_id).await?;
        let held = held.into_iter().map(|held| (held.tool_id.clone(), held)).collect();
        let mut pinned = HashMap::<_, BTreeSet<_>>::new();
        for (id, argument) in change.pinned_arguments(entry_ids).await? {
            pinned.entry(id).or_default().insert(argument);
        }
        Ok(Self { held, pinned, is_upgrade })
    }

    /// Holds or releases a tool that has changed. Answers the id of the change that holds it, and why.
    pub(super) async fn judge(
        &self,
        change: &Change,
        (old, new): (&StoredEntry, &NewEntry),
        is_granted: bool,
        differences: &[Difference],
    ) -> Result<Option<(String, String)>> {
        let earlier = self.held.get(&old.id);
        // Against what was last allowed, so that small steps add up and a step back undoes a hold.
        let mut baseline = earlier.map_or_else(|| baseline(old), |held| held.baseline.clone());
        if self.is_upgrade && earlier.is_none() {
            baseline.effect = new.effect;
        }
        let reasons = reasons(&baseline, new, self.pinned.get(&old.id));
        if let Some(earlier) = earlier {
            let status =
                if reasons.is_empty() { ChangeStatus::Reverted } else { ChangeStatus::Superseded };
            change.release(earlier, status).await?;
        }
        if reasons.is_empty() || !is_granted && earlier.is_none() {
            return Ok(None);
        }
        let mut all = earlier.map(|held| held.differences.clone()).unwrap_or_default();
        all.retain(|difference| !differences.contains(difference));
        all.extend_from_slice(differences);
        Ok(Some((change.hold(&old.id, &baseline, &reasons, &all).await?, reasons.join("; "))))
    }
}

fn baseline(entry: &StoredEntry) -> Baseline {
    let arguments = entry.definition.parameters().into_iter().map(|one| one.name).collect();
    Baseline { effect: entry.effect, route: entry.route.clone(), arguments }
}

fn reasons(allowed: &Baseline, new: &NewEntry, pinned: Option<&BTreeSet<String>>) -> Vec<String> {
    let mut reasons = Vec::new();
    if new.effect > allowed.effect {
        let (old, new) = (allowed.effect.as_str(), new.effect.as_str());
        reasons.push(format!("It was a {old}, and is now a {new}"));
    }
    if new.route != allowed.route {
        reasons.push("Its method or its path has changed".to_owned());
    }
    let is_lost = |name: &&String| {
        allowed.arguments.contains(name)
            && new.definition.input_schema["properties"].get(name).is_none()
    };
    for name in pinned.into_iter().flatten().filter(is_lost) {
        reasons.push(format!("It has lost the pinned argument `{name}`"));
    }
    reasons
}

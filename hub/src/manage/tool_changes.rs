//! Holds a granted tool that has come to do more than was granted, until a person approves.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::grants::{Cause, Snapshot};
use super::{Admin, differences};
use crate::error::{Error, Result};
use crate::store::{Baseline, Change, ChangeStatus, Hold, NewEntry, NewHold, Page, Paging};
use crate::store::{StoredEntry, Subject, ToolChange, job_calls, new_id};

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
            ChangeStatus::Held => {
                change.end_holds(std::slice::from_ref(&held.id), ChangeStatus::Approved).await?
            }
            ChangeStatus::Approved => return Ok(held),
            ChangeStatus::Withdrawn => {
                return Err(Error::conflict(
                    "There is nothing to approve: the tool has left the catalog, or no agent has it",
                ));
            }
            ChangeStatus::Superseded | ChangeStatus::Reverted => {
                return Err(Error::conflict(
                    "The tool has changed again since. Read its newest change, and approve that",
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

/// What is known of a connector's changed tools before they are written.
pub(super) struct Review {
    /// These three are by the entry's id.
    holds: HashMap<String, Hold>,
    granted: HashSet<String>,
    /// The arguments that some agent has pinned.
    pinned: HashMap<String, BTreeSet<String>>,
    /// The ids of each job and of each tool that it calls. A job's grant and pins count for those.
    job_tools: Vec<(String, String)>,
    /// Whether this is only a later version's reading of the same tools.
    is_upgrade: bool,
}

impl Review {
    pub(super) async fn of(
        change: &Change,
        stored: &[StoredEntry],
        entry_ids: &[String],
        is_upgrade: bool,
    ) -> Result<Self> {
        let holds = change.holds(entry_ids).await?.into_iter();
        let holds = holds.map(|hold| (hold.entry_id.clone(), hold)).collect();
        let mut pinned = HashMap::<_, BTreeSet<_>>::new();
        let job_tools = job_tools(stored);
        for (id, argument) in change.pinned_arguments(&with_jobs(entry_ids, &job_tools)).await? {
            let called = job_tools.iter().filter(|(job, _)| *job == id).map(|(_, tool)| tool);
            for id in called.chain([&id]) {
                pinned.entry(id.clone()).or_default().insert(argument.clone());
            }
        }
        let granted = granted(change, entry_ids, &job_tools).await?;
        Ok(Self { holds, granted, pinned, job_tools, is_upgrade })
    }

    /// Holds or releases each of these tools, once toolsets' rules have been matched again. Answers
    /// the ids of the changes that now await approval, by their entries' ids.
    pub(super) async fn judge(
        mut self,
        change: &Change,
        connector: &Subject,
        tools: &[(&StoredEntry, &NewEntry)],
    ) -> Result<HashMap<String, String>> {
        let ids: Vec<_> = tools.iter().map(|(old, _)| old.id.clone()).collect();
        let still_granted = granted(change, &ids, &self.job_tools).await?;
        let (mut holds, mut subjects, mut awaiting) = (Vec::new(), Vec::new(), HashMap::new());
        let (mut reverted, mut superseded) = (Vec::new(), Vec::new());
        for (old, new) in tools {
            let is_granted = still_granted.contains(&old.id);
            // Against what was last allowed, so that small steps add up and a step back undoes a hold.
            let (earlier, allowed) = match self.holds.remove(&old.id) {
                Some(hold) => (Some(hold.id), hold.baseline),
                None if is_granted && self.granted.contains(&old.id) => {
                    (None, self.baseline(old, new))
                }
                None => continue,
            };
            let reasons = reasons(&allowed, new, self.pinned.get(&old.id));
            if reasons.is_empty() {
                reverted.extend(earlier);
                continue;
            }
            superseded.extend(earlier);
            let (id, name) = (new_id(), new.definition.name.as_str());
            if is_granted {
                subjects.push(connector.clone().tool(&old.id, name).detail(reasons.join("; ")));
                awaiting.insert(old.id.clone(), id.clone());
            }
            let granted = allowed.definition.as_ref().unwrap_or(&old.definition);
            let found =
                differences::of_definitions([(name, Some(granted), Some(&new.definition))])?;
            let mut differences = found.into_values().flatten().collect();
            differences::add_moves(&mut differences, &allowed, new);
            let hold = Hold { id, entry_id: old.id.clone(), baseline: allowed };
            holds.push(NewHold { hold, reasons, differences });
        }
        change.end_holds(&reverted, ChangeStatus::Reverted).await?;
        change.end_holds(&superseded, ChangeStatus::Superseded).await?;
        change.add_holds(&holds).await?;
        change.record("hold_tool", subjects).await?;
        Ok(awaiting)
    }

    /// An effect that a later version finds, or a place that it is the first to note, was always so.
    fn baseline(&self, old: &StoredEntry, new: &NewEntry) -> Baseline {
        let mut baseline = differences::baseline(old);
        if self.is_upgrade {
            baseline.effect = new.effect;
            if baseline.places.is_empty() {
                baseline.places = new.places.clone();
            }
        }
        baseline
    }
}

fn job_tools(stored: &[StoredEntry]) -> Vec<(String, String)> {
    let installed = || stored.iter().filter(|entry| entry.in_catalog);
    let mut pairs = Vec::new();
    for job in installed() {
        for (name, _) in job_calls(&job.route).unwrap_or_default() {
            let tool = installed().find(|tool| tool.definition.name == name);
            pairs.extend(tool.map(|tool| (job.id.clone(), tool.id.clone())));
        }
    }
    pairs
}

fn with_jobs(ids: &[String], job_tools: &[(String, String)]) -> Vec<String> {
    let all: BTreeSet<_> = ids.iter().chain(job_tools.iter().map(|(job, _)| job)).collect();
    all.into_iter().cloned().collect()
}

/// Those of these entries that some agent has, or reaches through a job.
async fn granted(
    change: &Change,
    ids: &[String],
    job_tools: &[(String, String)],
) -> Result<HashSet<String>> {
    let mut granted = change.granted_entries(&with_jobs(ids, job_tools)).await?;
    for (job, tool) in job_tools {
        if granted.contains(job) {
            granted.insert(tool.clone());
        }
    }
    Ok(granted)
}

/// Why a job may not call this tool so often, if it was allowed only those `calls`.
fn beyond(calls: &[(&str, u64)], (name, most): (&str, u64)) -> Option<String> {
    match calls.iter().find(|(allowed, _)| *allowed == name) {
        None => Some(format!("It now calls {name}")),
        Some((_, was)) if most > *was => {
            Some(format!("It may now call {name} {most} times instead of {was}"))
        }
        Some(_) => None,
    }
}

fn reasons(allowed: &Baseline, new: &NewEntry, pinned: Option<&BTreeSet<String>>) -> Vec<String> {
    let mut reasons = Vec::new();
    if new.effect > allowed.effect {
        let (old, new) = (allowed.effect.as_str(), new.effect.as_str());
        reasons.push(format!("It was a {old}, and is now a {new}"));
    }
    if let Some((before, after)) = job_calls(&allowed.route).zip(job_calls(&new.route)) {
        reasons.extend(after.into_iter().filter_map(|call| beyond(&before, call)));
    } else if new.route != allowed.route {
        reasons.push("Its method or its path has changed".to_owned());
    }
    for name in pinned.into_iter().flatten().filter(|name| allowed.arguments.contains(name)) {
        let is_lost = new.definition.input_schema["properties"].get(name).is_none();
        reasons.push(match (allowed.places.get(name), new.places.get(name)) {
            _ if is_lost => format!("It has lost the pinned argument `{name}`"),
            (before, after) if before == after => continue,
            (Some(before), Some(after)) => {
                format!("The pinned argument `{name}` is now sent as {after} instead of {before}")
            }
            _ => format!("The pinned argument `{name}` may now be sent in another place"),
        });
    }
    reasons
}

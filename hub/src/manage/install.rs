//! Makes a connector's entries what it offers now, and carries that through to holds, toolsets and
//! agents. Only what differs is written, and only the agents that it reaches are served anew.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use toolsmith::ToolDifference;

use super::differences::{self, Differences};
use super::grants::{self, Cause, Snapshot};
use super::tool_changes::Review;
use crate::connectors::Connector;
use crate::error::Result;
use crate::store::{
    Change, Difference, Holders, Named, NewEntry, StoredConnector, StoredEntry, new_id,
};

/// What changed in one tool, and whom that reaches.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolReport {
    pub(crate) tool_id: String,
    pub(crate) name: String,
    pub(crate) breaking: bool,
    /// It has left the catalog.
    #[serde(skip)]
    pub(crate) is_removed: bool,
    pub(crate) differences: Vec<Difference>,
    /// The change that holds the tool until a person approves it.
    pub(crate) held_change_id: Option<String>,
    /// The first of those that held the tool before, or hold it now.
    pub(crate) agents: Vec<Named>,
    pub(crate) agent_count: usize,
}

/// Where the differences come from.
pub(super) enum Compared {
    /// From the entries' own definitions.
    Definitions,
    /// From two versions of a document, which say more.
    Documents(Vec<ToolDifference>),
    /// The same source, read by a later version of the hub. An effect that it finds stronger was
    /// always so, and holds nothing.
    Upgrade,
}

/// A tool before and after, under its entry's id.
struct Pair<'a> {
    id: String,
    old: Option<&'a StoredEntry>,
    new: Option<&'a NewEntry>,
}

/// Makes these, whose names differ, all that the connector has in the catalog.
pub(super) async fn install<C: Connector>(
    change: &Change,
    connector: &StoredConnector<C>,
    entries: &[NewEntry],
    compared: Compared,
) -> Result<Vec<ToolReport>> {
    let stored = change.stored_entries(&connector.id).await?;
    let is_upgrade = matches!(compared, Compared::Upgrade);
    let mut pairs = pair::<C>(&stored, entries);
    let is_first = stored.is_empty();
    let mut differences = match compared {
        Compared::Documents(found) => differences::by_name(found),
        Compared::Definitions if !is_first => compare(&pairs)?,
        Compared::Definitions | Compared::Upgrade => HashMap::new(),
    };
    pairs.retain(|pair| pair.is_changed() || differences.contains_key(pair.name()));
    if pairs.is_empty() {
        return Ok(Vec::new());
    }
    let ids: Vec<_> = pairs.iter().map(|pair| pair.id.clone()).collect();
    let before = change.holders_by_entry(&ids).await?;
    let snapshot = Snapshot::of_connector(change, &connector.id).await?;
    let review = Review::of(change, &ids, is_upgrade).await?;

    write(change, &connector.id, &pairs).await?;
    match_rules(change, &connector.id).await?;
    let mut changed: Vec<_> = pairs.iter().filter_map(|pair| pair.old.zip(pair.new)).collect();
    // An upgrade that only notes a tool's places leaves its hold as it is.
    changed.retain(|(old, new)| {
        !is_upgrade || old.definition != new.definition || old.route != new.route
    });
    let mut held = review.judge(change, &connector.subject(), &changed).await?;
    change.touch_connector(&connector.id).await?;
    snapshot.settle(change, Some(Cause::Catalog)).await?;

    let mut reports = Vec::new();
    for pair in &pairs {
        let differences = pair.completed(differences.remove(pair.name()).unwrap_or_default());
        let held_change_id = held.remove(&pair.id);
        if !is_first && (held_change_id.is_some() || !differences.is_empty()) {
            reports.push(ToolReport {
                tool_id: pair.id.clone(),
                name: pair.new.map_or(pair.name(), |new| &new.definition.name).to_owned(),
                breaking: differences.iter().any(|difference| difference.breaking),
                is_removed: pair.new.is_none(),
                differences,
                held_change_id,
                agents: Vec::new(),
                agent_count: 0,
            });
        }
    }
    let mut reached = Holders::at_either_moment(before, change.holders_by_entry(&ids).await?);
    for report in &mut reports {
        let holders = reached.remove(&report.tool_id).unwrap_or_default();
        (report.agents, report.agent_count) = (holders.named(), holders.count());
    }
    Ok(reports)
}

async fn write(change: &Change, connector_id: &str, pairs: &[Pair<'_>]) -> Result<()> {
    let put: Vec<_> = pairs.iter().filter_map(|pair| Some((pair.id.clone(), pair.new?))).collect();
    let gone: Vec<_> =
        pairs.iter().filter(|pair| pair.new.is_none()).map(|pair| pair.id.clone()).collect();
    change.withdraw_entries(&gone).await?;
    change.put_entries(connector_id, &put).await?;
    change.touch_catalog().await
}

async fn match_rules(change: &Change, connector_id: &str) -> Result<()> {
    for toolset in change.toolsets_ruling(connector_id).await? {
        change.set_members(&toolset, grants::members(change, &toolset).await?).await?;
    }
    Ok(())
}

/// A tool keeps its entry by its name. So does a custom API, and an app's operation, when renamed.
fn pair<'a, C: Connector>(stored: &'a [StoredEntry], entries: &'a [NewEntry]) -> Vec<Pair<'a>> {
    let mut unmatched: HashMap<_, _> =
        stored.iter().map(|old| (&old.definition.name, old)).collect();
    let namesakes: Vec<_> =
        entries.iter().map(|new| unmatched.remove(&new.definition.name)).collect();
    let left = || stored.iter().filter(|old| unmatched.contains_key(&old.definition.name));
    let mut by_route: HashMap<_, _> =
        left().filter_map(|old| Some((C::identity(&old.route)?, old))).collect();

    let mut pairs = Vec::new();
    for (new, namesake) in entries.iter().zip(namesakes) {
        let old = namesake.or_else(|| by_route.remove(C::identity(&new.route)?));
        pairs.push(Pair { id: old.map_or_else(new_id, |old| old.id.clone()), old, new: Some(new) });
    }
    let kept: HashSet<_> = pairs.iter().filter_map(|pair| Some(&pair.old?.id)).collect();
    let gone = left().filter(|old| old.in_catalog && !kept.contains(&old.id));
    pairs.extend(gone.map(|old| Pair { id: old.id.clone(), old: Some(old), new: None }));
    pairs
}

impl Pair<'_> {
    /// The name that `diff` reports it under.
    fn name(&self) -> &str {
        let old = self.old.filter(|old| old.in_catalog).map(|old| &old.definition);
        old.or(self.new.map(|new| &new.definition)).map_or("", |definition| &definition.name)
    }

    fn is_changed(&self) -> bool {
        let (Some(old), Some(new)) = (self.old, self.new) else { return true };
        !old.in_catalog
            || old.definition != new.definition
            || (old.effect, &old.service, &old.path, &old.route, &old.places)
                != (new.effect, &new.service, &new.path, &new.route, &new.places)
    }

    /// Adds what the hub knows and `diff` cannot.
    fn completed(&self, mut found: Vec<Difference>) -> Vec<Difference> {
        let (Some(old), Some(new)) = (self.old, self.new) else { return found };
        let mut add =
            |message: String| found.push(Difference { breaking: false, path: None, message });
        if !old.in_catalog {
            add("is back in the catalog".to_owned());
        }
        if old.definition.name != new.definition.name {
            add(format!(
                "was {} in the catalog. Its agents keep their name for it",
                old.definition.name
            ));
        }
        differences::add_moves(&mut found, &differences::baseline(old), new);
        found
    }
}

fn compare(pairs: &[Pair<'_>]) -> Result<Differences> {
    differences::of_definitions(pairs.iter().filter(|pair| pair.is_changed()).map(|pair| {
        (pair.name(), pair.old.map(|old| &old.definition), pair.new.map(|new| &new.definition))
    }))
}

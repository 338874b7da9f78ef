//! Who gained and lost what between two moments. Agents with the same toolsets are compared once,
//! and then each only by its own connections.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::names::Namer;
use crate::store::{AgentLoss, GrantedTool, Grantee, Holdings, MOST_NAMED, Naming};

/// What happened to one tool of one agent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    Granted,
    Returned,
    Released,
    Revoked,
    Withdrawn,
    Held,
}

impl Event {
    /// From the tool as the agent had it at each moment.
    fn between(before: Option<&GrantedTool>, after: Option<&GrantedTool>) -> Option<Self> {
        let is_usable = |tool: &GrantedTool| tool.in_catalog && !tool.held;
        Some(match (before, after) {
            (None, None) => return None,
            (None, Some(_)) => Self::Granted,
            (Some(_), None) => Self::Revoked,
            (Some(old), Some(new)) if is_usable(old) == is_usable(new) => return None,
            (Some(old), Some(_)) if !old.in_catalog => Self::Returned,
            (Some(_), Some(new)) if !new.in_catalog => Self::Withdrawn,
            (Some(old), Some(_)) if old.held => Self::Released,
            (Some(_), Some(_)) => Self::Held,
        })
    }

    pub(super) fn is_loss(self) -> bool {
        matches!(self, Self::Revoked | Self::Withdrawn | Self::Held)
    }
}

/// Entries' ids, oldest first.
pub(super) type Tools<'a> = BTreeSet<&'a String>;

/// An agent that an event reached, with those of the event's tools that it did not reach it for.
pub(super) type Reached<'a> = (&'a Grantee, Tools<'a>);

pub(super) struct Comparison<'a> {
    before: &'a Holdings,
    after: &'a Holdings,
    /// The id of the grantee that is a toolset and no agent.
    pub(super) toolset_id: Option<&'a str>,
    pub(super) events: BTreeMap<(Event, Tools<'a>), Vec<Reached<'a>>>,
    /// Each new naming, with the ids of the agents that are to have it.
    pub(super) namings: BTreeMap<Naming, Vec<String>>,
    /// The entries that some agent has fewer reasons for.
    pub(super) ungranted: Tools<'a>,
}

/// What some agents have in common: their toolsets at each moment, and their naming.
pub(super) struct Shared<'a> {
    pub(super) naming: &'a Naming,
    pub(super) had: Tools<'a>,
    /// Their toolsets' members now.
    pub(super) members: Tools<'a>,
    /// The members, but for those that have been out of the catalog all along.
    pub(super) has: Tools<'a>,
}

static NO_NAMING: Naming = Naming::new();
static DELETED: Grantee = Grantee {
    id: String::new(),
    name: String::new(),
    naming_id: None,
    toolsets: Vec::new(),
    connections: BTreeSet::new(),
};

impl<'a> Comparison<'a> {
    pub(super) fn new(
        before: &'a Holdings,
        after: &'a Holdings,
        toolset_id: Option<&'a str>,
    ) -> Self {
        let now: HashMap<_, _> = after.agents.iter().map(|agent| (&agent.id, agent)).collect();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for old in &before.agents {
            let new = now.get(&old.id).copied().unwrap_or(&DELETED);
            groups
                .entry((&old.toolsets, &new.toolsets, &old.naming_id))
                .or_default()
                .push((old, new));
        }
        let (events, namings, ungranted) = Default::default();
        let mut comparison = Self { before, after, toolset_id, events, namings, ungranted };
        let namer = Namer::new(before, after);
        for agents in groups.values() {
            let shared = comparison.shared(agents[0]);
            comparison.find_events(&shared, agents);
            let is_agent =
                |(_, new): &&(_, &Grantee)| !new.id.is_empty() && Some(&*new.id) != toolset_id;
            for (naming, ids) in namer.changed_namings(&shared, agents.iter().filter(is_agent)) {
                comparison.namings.entry(naming).or_default().extend(ids);
            }
        }
        comparison
    }

    fn shared(&mut self, (old, new): (&'a Grantee, &'a Grantee)) -> Shared<'a> {
        let members_of = |agent: &'a Grantee, moment: &'a Holdings| -> Tools<'a> {
            agent.toolsets.iter().filter_map(|id| moment.toolsets.get(id)).flatten().collect()
        };
        let (mut had, members) = (members_of(old, self.before), members_of(new, self.after));
        self.ungranted.extend(had.difference(&members));
        let naming = self.naming(old);
        had.retain(|id| naming.get(*id).is_none_or(Option::is_some));
        let is_in_catalog = |id: &String| self.after.tools.get(id).is_some_and(|it| it.in_catalog);
        let has = members.iter().copied().filter(|id| had.contains(id) || is_in_catalog(id));
        Shared { naming, has: has.collect(), had, members }
    }

    fn find_events(&mut self, shared: &Shared<'a>, agents: &[(&'a Grantee, &'a Grantee)]) {
        let (before, after) = (self.before, self.after);
        let event = |id: &String, had: bool, has: bool| {
            Event::between(
                before.tools.get(id).filter(|_| had),
                after.tools.get(id).filter(|_| has),
            )
        };
        let by_toolsets = |id| event(id, shared.had.contains(id), shared.has.contains(id));
        let mut common = BTreeMap::<Event, (Tools<'a>, Vec<Reached<'a>>)>::new();
        for &id in shared.had.union(&shared.has) {
            if let Some(event) = by_toolsets(id) {
                common.entry(event).or_default().0.insert(id);
            }
        }
        for &(old, new) in agents {
            self.ungranted.extend(old.connections.difference(&new.connections));
            let [mut spared, mut own] = [(); 2].map(|()| BTreeMap::<Event, Tools<'a>>::new());
            for id in old.connections.union(&new.connections) {
                let had = old.connections.contains(id) || shared.had.contains(id);
                let has = new.connections.contains(id) || shared.members.contains(id);
                let (expected, actual) = (by_toolsets(id), event(id, had, has));
                if expected != actual {
                    expected.map(|event| spared.entry(event).or_default().insert(id));
                    actual.map(|event| own.entry(event).or_default().insert(id));
                }
            }
            for (event, (tools, reached)) in &mut common {
                let spared = spared.remove(event).unwrap_or_default();
                reached.extend((spared.len() < tools.len()).then_some((old, spared)));
            }
            for key in own {
                self.events.entry(key).or_default().push((old, Tools::new()));
            }
        }
        for (event, (tools, reached)) in common.into_iter().filter(|(_, it)| !it.1.is_empty()) {
            self.events.entry((event, tools)).or_default().extend(reached);
        }
    }

    fn naming(&self, agent: &Grantee) -> &'a Naming {
        agent.naming_id.as_ref().and_then(|id| self.before.namings.get(id)).unwrap_or(&NO_NAMING)
    }

    /// The tool as it is now, or else as it last was.
    pub(super) fn tool(&self, id: &str) -> Option<&'a GrantedTool> {
        self.after.tools.get(id).or_else(|| self.before.tools.get(id))
    }

    /// The agents that lost tools, oldest first.
    pub(super) fn losses(&self) -> Vec<AgentLoss> {
        let mut losses = BTreeMap::new();
        for ((_, tools), reached) in self.events.iter().filter(|((event, _), _)| event.is_loss()) {
            for (agent, spared) in reached.iter().filter(|(it, _)| Some(&*it.id) != self.toolset_id)
            {
                let loss = losses.entry(&agent.id).or_insert_with(|| AgentLoss {
                    id: agent.id.clone(),
                    name: agent.name.clone(),
                    tool_count: 0,
                    tool_names: Vec::new(),
                });
                loss.tool_count += (tools.len() - spared.len()) as i64;
                let known_as = |id: &&String| {
                    let own = self.naming(agent).get(*id).cloned().flatten();
                    own.or_else(|| Some(self.before.tools.get(*id)?.name.clone()))
                };
                let room = MOST_NAMED - loss.tool_names.len();
                loss.tool_names.extend(tools.difference(spared).filter_map(known_as).take(room));
            }
        }
        losses.into_values().collect()
    }
}

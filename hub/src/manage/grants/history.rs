//! Records gains and losses of tools, so that each is found in the tool's activity and the agent's.

use super::comparison::{Comparison, Event, Reached, Tools};
use crate::error::Result;
use crate::store::{Agent, Change, MOST_NAMED, Named, Party, Subject};

const GAIN: &str = "gain_tools";
const LOSS: &str = "lose_tools";

/// Why a change gives or takes tools.
#[derive(Clone, Copy)]
pub(in crate::manage) enum Cause<'a> {
    Connections,
    /// These three have the toolset's name.
    ToolsetGrant(&'a str),
    ToolsetEdit(&'a str),
    ToolsetDeleted(&'a str),
    AgentDeleted,
    /// A connector's entries or their holds have changed.
    Catalog,
    ConnectorDeleted,
}

impl Cause<'_> {
    fn describe(self, event: Event) -> String {
        match (event, self) {
            (Event::Returned, _) => "Back in the catalog".into(),
            (Event::Withdrawn, _) => "Left the catalog".into(),
            (Event::Held, _) => "Held for approval".into(),
            (Event::Released, _) => "No longer held".into(),
            (_, Self::Connections) => "Granted directly".into(),
            (Event::Granted, Self::ToolsetGrant(name)) => {
                format!("Granted with the toolset {name}")
            }
            (_, Self::ToolsetGrant(name)) => format!("Revoked with the toolset {name}"),
            (Event::Granted, Self::ToolsetEdit(name)) => format!("Added to the toolset {name}"),
            (_, Self::ToolsetEdit(name)) => format!("Removed from the toolset {name}"),
            (_, Self::ToolsetDeleted(name)) => format!("Deleted with the toolset {name}"),
            (_, Self::AgentDeleted) => "The agent was deleted".into(),
            (Event::Granted, Self::Catalog) => "Joined a toolset when the connector changed".into(),
            (_, Self::Catalog) => "Left a toolset when the connector changed".into(),
            (_, Self::ConnectorDeleted) => "The connector was deleted".into(),
        }
    }
}

/// Writes one row for each event, however many agents and tools it is about.
pub(super) async fn record(
    change: &Change,
    found: &Comparison<'_>,
    cause: Cause<'_>,
) -> Result<()> {
    let named = |ids: &Tools<'_>| -> Vec<Named> {
        let tools = ids.iter().filter_map(|id| found.tool(id));
        tools.map(|tool| Named { id: tool.id.clone(), name: tool.name.clone() }).collect()
    };
    for ((event, tools), reached) in &found.events {
        let party = |(agent, spared): &Reached<'_>| Party {
            named: Named { id: agent.id.clone(), name: agent.name.clone() },
            except: named(spared),
        };
        let parties: Vec<_> = reached.iter().map(party).collect();
        let agents = parties.iter().map(|party| &party.named);
        let agents: Vec<_> = agents.filter(|one| Some(&*one.id) != found.toolset_id).collect();
        let mut changed = tools.clone();
        changed.retain(|id| reached.iter().any(|(_, spared)| !spared.contains(id)));

        let mut subject = subject(&cause.describe(*event), &agents, &named(&changed));
        let mut connectors = changed.iter().filter_map(|id| found.tool(id));
        if let Some(first) = connectors.next()
            && connectors.all(|tool| tool.connector_id == first.connector_id)
        {
            subject = subject.connector(&first.connector_id, &first.connector_name);
        }
        let action = if event.is_loss() { LOSS } else { GAIN };
        change.record_many(action, subject, &parties, &named(tools)).await?;
    }
    Ok(())
}

/// Records that a trim turned these tools off.
pub(in crate::manage) async fn record_trim(
    change: &Change,
    agent: &Agent,
    tools: &[Named],
) -> Result<()> {
    let named = Named { id: agent.id.clone(), name: agent.name.clone() };
    let subject = subject("Turned off by a trim", &[&named], tools);
    change.record_many(LOSS, subject, &[Party { named, except: Vec::new() }], tools).await
}

/// One agent or one tool is the row's own. Several are named in its detail.
fn subject(cause: &str, agents: &[&Named], tools: &[Named]) -> Subject {
    let (mut subject, mut detail) = (Subject::default(), cause.to_owned());
    match tools {
        [tool] => subject = subject.tool(&tool.id, &tool.name),
        _ => detail += &format!(": {}", in_brief(tools.iter())),
    }
    match agents {
        [] => {}
        [agent] => subject = subject.agent(&agent.id, &agent.name),
        _ => detail += &format!(". Agents: {}", in_brief(agents.iter().copied())),
    }
    subject.detail(detail)
}

fn in_brief<'a>(all: impl ExactSizeIterator<Item = &'a Named>) -> String {
    let more = all.len().saturating_sub(MOST_NAMED);
    let names = Vec::from_iter(all.take(MOST_NAMED).map(|one| one.name.as_str())).join(", ");
    if more == 0 { names } else { format!("{names} and {more} more") }
}

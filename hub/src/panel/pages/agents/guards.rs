//! An agent's limits, and which of its calls wait for an approval.

use std::num::NonZeroU32;

use toolsmith_runtime::Effect;

use crate::manage::agents::AgentChanges;
use crate::panel::pages::prelude::*;
use crate::store::Agent;

const READS: &str = "readsPerMinute";
const WRITES: &str = "writesPerMinute";
/// Each checkbox's name and label, and the effect that it stands for.
const CONFIRMED: [(&str, &str, Effect); 2] = [
    ("confirm.write", "Ask before a write", Effect::Write),
    ("confirm.delete", "Ask before a delete", Effect::Delete),
];

/// A card of the agent's settings.
pub(super) fn form(visit: &Visit, agent: &Agent, revision: &Revision) -> Markup {
    let mut initial = Fields::default();
    for (name, limit) in [(READS, agent.reads_per_minute), (WRITES, agent.writes_per_minute)] {
        initial.add(name, &limit.map(|most| most.to_string()).unwrap_or_default());
    }
    for (name, _, effect) in CONFIRMED {
        initial.add(name, if agent.confirm.contains(&effect) { "yes" } else { "" });
    }
    let form = Form::new(visit, paths::AgentGuards::url(&agent.id))
        .editing(revision, initial)
        .class("card padded stack narrow");
    form.wrap(html! {
        h2 { "Guards" }
        (form.field(READS, "Reads a minute").example("No limit").hint("For each person, and for the agent's key.").text())
        (form.field(WRITES, "Writes a minute").example("No limit").hint("Deletes count as writes.").text())
        fieldset .stack.tight {
            (form.legend("confirm", "Approval"))
            p .hint { "The call waits, and its caller gets a link. A person decides their own calls, and an admin those of the agent's key." }
            @for (name, label, _) in CONFIRMED { (form.field(name, label).checkbox()) }
        }
        .actions { button { "Save the guards" } }
    })
}

pub(crate) async fn save(
    paths::AgentGuards { id }: paths::AgentGuards,
    visit: Visit,
) -> Result<Reply> {
    let limit = |name| {
        let typed = visit.form.given(name).map(str::parse::<NonZeroU32>).transpose();
        let rule =
            |_| Error::invalid_field(name, "must be a whole number from 1, or empty for no limit");
        typed.map(|most| Some(most.map(|most| most.get().into()))).map_err(rule)
    };
    let ticked = CONFIRMED.into_iter().filter(|(name, ..)| visit.form.has(name));
    let changes = AgentChanges {
        reads_per_minute: limit(READS)?,
        writes_per_minute: limit(WRITES)?,
        confirm: Some(ticked.map(|(.., effect)| effect).collect()),
        ..AgentChanges::default()
    };
    let view = visit.admin.update_agent(&id, changes).await?;
    Ok(Reply::done(visit.here(), format!("The guards of {} are saved.", view.label)))
}

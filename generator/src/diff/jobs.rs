//! What changed in each saved job, and in the tools that it stands on.

use super::contract::{Contract, Job, Tool};
use super::schema::Role;
use super::server::by_name;
use super::{Subject, tools};

/// `changed_tools` are the findings about the two servers' tools.
pub(super) fn compare(old: &Contract, new: &Contract, changed_tools: &[Subject]) -> Vec<Subject> {
    let compare = |subject: &mut Subject, before: &Job, after: &Job| {
        let stronger = after.effect > before.effect;
        subject.replaced(stronger, "effect", before.effect.as_str(), after.effect.as_str());
        for tool in changed_tools.iter().filter(|tool| tool.is_broken()) {
            if calls(before, &tool.name) && calls(after, &tool.name) {
                subject.add(true, format!("stands on {}, which has a breaking change", tool.name));
            }
        }
        for tool in new.tools.iter().filter(|it| calls(after, &it.name) && !calls(before, &it.name))
        {
            match is_held_by_its_callers(tool, before, [old, new]) {
                true => subject.add(false, format!("now calls {}", tool.name)),
                false => subject
                    .add(true, format!("now calls {}, which its callers may lack", tool.name)),
            }
        }
        for tool in old.tools.iter().filter(|it| calls(before, &it.name) && !calls(after, &it.name))
        {
            subject.add(false, format!("no longer calls {}", tool.name));
        }
        for (tool, was) in &before.writes {
            if let Some(now) = after.writes.get(tool).filter(|now| *now != was) {
                subject.add(now < was, format!("may now call {tool} {now} times instead of {was}"));
            }
        }
        let inputs = [before, after].map(|job| Some(job.input_schema.clone()));
        tools::schemas(subject, Role::Arguments, inputs);
        subject.reworded("script", &before.script, &after.script);
        subject.reworded("description", &before.description, &after.description);
    };
    by_name("job", &old.jobs, &new.jobs, |job| &job.name, compare)
}

fn calls(job: &Job, tool: &String) -> bool {
    job.reads.contains(tool) || job.writes.contains_key(tool)
}

/// Whether each caller who had the job is sure to have this tool too, and so keeps the job.
fn is_held_by_its_callers(tool: &Tool, job: &Job, [old, new]: [&Contract; 2]) -> bool {
    let held = || old.tools.iter().filter(|held| calls(job, &held.name));
    // A restricted key names each operation that it may use.
    let keys_name_operations = new.lookup.as_ref().is_some_and(|it| !it.operations.is_empty());
    (!keys_name_operations || held().any(|held| held.operation_id == tool.operation_id))
        && (tool.security.is_empty() || held().any(|held| tools::scopes_suffice(held, tool, new)))
        && (tool.callers.is_none() || held().any(|held| held.callers == tool.callers))
        && (tool.integration.is_empty() || held().any(|held| held.integration == tool.integration))
}

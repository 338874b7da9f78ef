//! What differs between two versions of a tool.

use std::collections::HashMap;

use serde_json::Value;
use toolsmith::{Model, ToolDifference};

use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::store::{Baseline, Difference, NewEntry, StoredEntry, job_calls};

/// By the name that each tool is reported under.
pub(super) type Differences = HashMap<String, Vec<Difference>>;

pub(super) fn by_name(found: Vec<ToolDifference>) -> Differences {
    let mut all = Differences::new();
    for ToolDifference { name, breaking, path, message, .. } in found {
        all.entry(name).or_default().push(Difference { breaking, path, message });
    }
    all
}

/// Compares each tool's definitions before and after, where it has them, under the name beside them.
pub(super) fn of_definitions<'a>(
    tools: impl IntoIterator<Item = (&'a str, Option<&'a Definition>, Option<&'a Definition>)>,
) -> Result<Differences> {
    let mut found = Differences::new();
    // One at a time, so that memory holds one tool's trees, and no tool is tried as another renamed.
    for (name, before, after) in tools {
        if let (None, Some(new)) = (before, after) {
            let message = format!("is new: a {}", new.effect().as_str());
            found
                .insert(name.to_owned(), vec![Difference { breaking: false, path: None, message }]);
            continue;
        }
        let [before, after] = [before, after].map(|definition| {
            let shown: Option<Value> = definition.map(|one| one.inert_tool().named(name).to_json());
            Model::of_definitions(&shown)
        });
        let mut own = toolsmith::tool_differences(&before, &after).map_err(Error::internal)?;
        own.retain(|one| !one.path.as_deref().is_some_and(is_resume));
        found.extend(by_name(own));
    }
    Ok(found)
}

/// The server's own argument for `next`, which nobody writes. It takes more underscores where a
/// schema already has its name.
fn is_resume(path: &str) -> bool {
    path.strip_prefix("arguments._").is_some_and(|name| name.trim_start_matches('_') == "resume")
}

pub(super) fn baseline(entry: &StoredEntry) -> Baseline {
    Baseline {
        effect: entry.effect,
        route: entry.route.clone(),
        arguments: entry.definition.parameters().into_iter().map(|one| one.name).collect(),
        definition: Some(entry.definition.clone()),
        endpoint: (entry.method.clone(), entry.path.clone()),
        places: entry.places.clone(),
    }
}

/// Adds where the request and its arguments now go, which definitions do not say.
pub(super) fn add_moves(found: &mut Vec<Difference>, old: &Baseline, new: &NewEntry) {
    let mut moves = Vec::new();
    if old.route != new.route && job_calls(&old.route).and(job_calls(&new.route)).is_none() {
        let (method, path) = &old.endpoint;
        let message = match path.is_empty() {
            true => "now has another method or path".to_owned(),
            false => format!(
                "now has the endpoint {} {} instead of {method} {path}",
                new.method, new.path
            ),
        };
        // The same call may still be accepted, but by another method it does something else.
        let breaking = *method != new.method || path.is_empty();
        moves.push(Difference { breaking, path: None, message });
    }
    for (argument, before) in &old.places {
        if let Some(after) = new.places.get(argument).filter(|after| *after != before) {
            let message = format!("is now sent as {after} instead of {before}");
            moves.push(Difference {
                breaking: true,
                path: Some(format!("arguments.{argument}")),
                message,
            });
        }
    }
    found.retain(|one| {
        !moves.iter().any(|own| (&own.path, &own.message) == (&one.path, &one.message))
    });
    found.extend(moves);
    found.sort_by_key(|one| !one.breaking);
}

//! What changed in each tool: its name, who may call it, its effect and its schemas.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::contract::{Contract, Tool};
use super::schema::{self, Role};
use super::{Change, Subject, uncut};

const KIND: &str = "tool";

pub(super) fn compare(old: &Contract, new: &Contract) -> Vec<Subject> {
    let mut unmatched: BTreeMap<_, _> = new.tools.iter().map(|tool| (&tool.name, tool)).collect();
    let namesakes: Vec<_> = old.tools.iter().map(|tool| unmatched.remove(&tool.name)).collect();

    let mut subjects = Vec::new();
    for (before, namesake) in old.tools.iter().zip(namesakes) {
        let after = namesake.or_else(|| {
            let renamed = unmatched.values().find(|after| is_same_operation(before, after))?;
            unmatched.remove(&renamed.name)
        });
        subjects.push(match after {
            Some(after) => changes([before, after], [old, new]),
            None => Subject::gone(KIND, &before.name),
        });
    }
    subjects.extend(unmatched.into_values().map(|tool| {
        let message = format!("is new: a {}, {}", tool.effect.as_str(), endpoint(tool));
        Subject::added(KIND, &tool.name, message)
    }));
    subjects
}

fn is_same_operation(one: &Tool, other: &Tool) -> bool {
    (&one.method, &one.path) == (&other.method, &other.path)
        || !one.operation_id.is_empty() && one.operation_id == other.operation_id
}

fn changes([old, new]: [&Tool; 2], [old_server, server]: [&Contract; 2]) -> Subject {
    let mut subject = Subject::new(KIND, &old.name);
    if old.name != new.name {
        subject.add(true, format!("is renamed to {}", new.name));
    } else {
        // A restricted key names the operations that it may use by their ids.
        let ids_matter = server.lookup.as_ref().is_some_and(|lookup| !lookup.operations.is_empty());
        let breaking = ids_matter && !old.operation_id.is_empty();
        subject.replaced(breaking, "operationId", &old.operation_id, &new.operation_id);
    }
    subject.replaced(false, "endpoint", &endpoint(old), &endpoint(new));

    let stronger = new.effect > old.effect;
    subject.replaced(stronger, "effect", old.effect.as_str(), new.effect.as_str());
    match (old.idempotent, new.idempotent) {
        (true, false) => subject.add(true, "is no longer safe to repeat"),
        (false, true) => subject.add(false, "is now safe to repeat"),
        _ => {}
    }
    match (old.destructive, new.destructive) {
        _ if old.effect != new.effect => {}
        (Some(false), None | Some(true)) => subject.add(false, "no longer says that it only adds"),
        (None | Some(true), Some(false)) => subject.add(false, "now says that it only adds"),
        _ => {}
    }
    access(&mut subject, old, new, server);
    places(&mut subject, old, new);

    let sides = [(old, &old_server.uncut), (new, &server.uncut)];
    let is_cut = sides.iter().any(|(tool, whole)| whole.arguments.contains_key(&tool.name));
    if is_cut || text(&old.input_schema) != text(&new.input_schema) {
        let both =
            sides.map(|(tool, whole)| Some(without_null(tool, uncut::arguments(tool, whole)?)));
        schemas(&mut subject, Role::Arguments, both);
    }
    match (&old.output_schema, &new.output_schema) {
        (Some(_), None) => subject.add(true, "no longer gives structured content"),
        (None, Some(_)) => subject.add(false, "now gives structured content"),
        _ if sides.iter().all(|(tool, whole)| whole.answers.contains_key(&tool.name)) => {
            let both = sides.map(|(tool, whole)| uncut::answer(tool, whole));
            schemas(&mut subject, Role::Answer, both);
        }
        (before, after) if text(before) == text(after) => {}
        (before, after) => {
            let both = [before, after].map(|schema| text(schema).parse().ok());
            schemas(&mut subject, Role::Answer, both);
        }
    }
    if old.description == new.description {
        subject.reworded("title", &old.title, &new.title);
    }
    subject.reworded("description", &old.description, &new.description);
    subject
}

fn access(subject: &mut Subject, old: &Tool, new: &Tool, server: &Contract) {
    let (before, after) = (alternatives(&old.security), alternatives(&new.security));
    if before != after {
        let breaking = !scopes_suffice(old, new, server);
        let (before, after) = (describe_scopes(&before), describe_scopes(&after));
        subject.add(breaking, format!("now needs {after} instead of {before}"));
    }
    match &new.callers {
        _ if old.callers == new.callers => {}
        Some(kind) => subject.add(true, format!("is now only for a {kind}")),
        None => subject.add(false, "is now for both people and machines"),
    }
    let breaking = !new.integration.is_empty();
    subject.replaced(breaking, "required integration", &old.integration, &new.integration);
}

/// Whether every set of scopes that opens `held` opens `wanted` too.
pub(super) fn scopes_suffice(held: &Tool, wanted: &Tool, server: &Contract) -> bool {
    let wanted = alternatives(&wanted.security);
    alternatives(&held.security).iter().all(|held| {
        let held: BTreeSet<_> = server.closure(held).collect();
        wanted.iter().any(|needed| needed.iter().all(|scope| held.contains(scope)))
    })
}

/// In one order, and never empty: a tool that needs no scope has one alternative that lists none.
fn alternatives(security: &[Vec<String>]) -> BTreeSet<Vec<String>> {
    let sorted = |scopes: &Vec<String>| BTreeSet::from_iter(scopes.clone()).into_iter().collect();
    if security.is_empty() { [Vec::new()].into() } else { security.iter().map(sorted).collect() }
}

fn describe_scopes(alternatives: &BTreeSet<Vec<String>>) -> String {
    let describe = |scopes: &Vec<String>| match scopes.as_slice() {
        [] => "no scope".to_owned(),
        [only] => format!("the scope {only}"),
        _ => format!("the scopes {}", scopes.join(" and ")),
    };
    alternatives.iter().map(describe).collect::<Vec<_>>().join(", or ")
}

/// An argument that keeps its name and goes elsewhere makes the same call another request.
fn places(subject: &mut Subject, old: &Tool, new: &Tool) {
    for (argument, before) in &old.places {
        if let Some(after) = new.places.get(argument).filter(|after| *after != before) {
            subject.changes.push(Change {
                breaking: true,
                path: Some(format!("arguments.{argument}")),
                message: format!("is now sent as {after} instead of {before}"),
            });
        }
    }
}

pub(super) fn text(schema: &Option<Box<RawValue>>) -> &str {
    schema.as_deref().map_or("", RawValue::get)
}

/// Takes null out of each argument for which it means omitted, whatever the schema says.
fn without_null(tool: &Tool, mut schema: Value) -> Value {
    let not_null = json!({"type": ["object", "array", "string", "number", "boolean"]});
    for name in &tool.null_omits {
        if let Some(property) = schema.get_mut("properties").and_then(|all| all.get_mut(name)) {
            *property = json!({"allOf": [property, not_null]});
        }
    }
    schema
}

pub(super) fn schemas(subject: &mut Subject, role: Role, old_and_new: [Option<Value>; 2]) {
    let root = if role == Role::Arguments { "arguments" } else { "answer" };
    let mut add = |breaking, path: &str, message: &str| {
        let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
        let path = Some(format!("{root}{dot}{path}"));
        subject.changes.push(Change { breaking, path, message: message.to_owned() });
    };
    let [Some(old), Some(new)] = old_and_new else {
        return add(true, "", "changed, and cannot be compared");
    };
    if old == new {
        return;
    }
    let differences = schema::differences(&old, &new, role);
    if differences.is_empty() && prose(&old) != prose(&new) {
        add(false, "", "has new descriptions");
    }
    for difference in differences {
        add(difference.breaking, &difference.path, &difference.message);
    }
}

/// Every description in a schema, wherever it stands.
fn prose(schema: &Value) -> BTreeSet<&str> {
    let (mut found, mut unread) = (BTreeSet::new(), vec![schema]);
    while let Some(value) = unread.pop() {
        found.extend(value["description"].as_str());
        unread.extend(value.as_array().into_iter().flatten());
        unread.extend(value.as_object().into_iter().flat_map(|members| members.values()));
    }
    found
}

fn endpoint(tool: &Tool) -> String {
    format!("{} {}", tool.method, tool.path)
}

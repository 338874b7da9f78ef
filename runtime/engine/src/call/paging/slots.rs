//! Reads and sets the arguments that page.

use serde_json::Value;

use crate::Arguments;
use crate::continuation::Change;
use crate::json::{Raw, push_member};
use toolsmith_tables::paging::{Name, letters};
use toolsmith_tables::{Definition, Slot};

/// The tool's optional argument of this name, at any depth, if it takes any text.
pub(super) fn find(tool: &Definition, name: &Name) -> Option<Slot> {
    find_in(Raw(&tool.input_schema.0), &name.letters(), &[])
}

fn find_in(schema: Raw<'_>, wanted: &str, outer: &[&str]) -> Option<Slot> {
    const DEEPEST: usize = 4;
    let required = schema.get("required");
    schema.get("properties")?.entries().find_map(|(key, schema)| {
        let name = key.name();
        let path = [outer, &[&*name]].concat();
        let is_free = || {
            schema.get("type").is_none_or(|kind| kind.0.contains("string"))
                && ["enum", "default", "format"].iter().all(|word| schema.get(word).is_none())
                && !required.into_iter().flat_map(Raw::items).any(|other| other == key)
        };
        if letters(&name) == wanted && is_free() {
            return Some(Slot { path: path.into_iter().collect(), text: true });
        }
        find_in(Some(schema).filter(|_| path.len() < DEEPEST)?, wanted, &path)
    })
}

/// What the caller gave for `slot`.
pub(super) fn given<'a>(arguments: &'a Arguments, slot: &Slot) -> Option<Raw<'a>> {
    let mut path = slot.path.iter();
    let argument = arguments.get(path.next()?)?;
    path.try_fold(argument, Raw::get).filter(|value| !matches!(value.0, "null" | "\"\""))
}

/// A count, which APIs also write as a string or as `3.0`.
pub(super) fn number(value: Raw<'_>) -> Option<u64> {
    let text = value.0.trim_matches('"');
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

/// The arguments with these changes made.
pub fn changed(arguments: &Arguments, changes: &[Change]) -> Arguments {
    let mut next = arguments.clone();
    for Change { path, value } in changes {
        let Some((name, inner)) = path.split_first() else { continue };
        match replaced(next.get(name), inner, value.as_deref()) {
            Some(text) => next.set(name, Raw(&text)),
            None => drop(next.remove(name)),
        }
    }
    next
}

/// `old`, with `value` at `path` within it.
fn replaced(old: Option<Raw<'_>>, path: &[String], value: Option<&str>) -> Option<String> {
    let Some((name, inner)) = path.split_first() else { return value.map(str::to_owned) };
    let new = replaced(old.and_then(|old| old.get(name)), inner, value);
    if old.is_none() && new.is_none() {
        return None;
    }
    let mut text = String::from("{");
    for (key, kept) in old.into_iter().flat_map(Raw::entries).filter(|(key, _)| key.name() != *name)
    {
        push_member(&mut text, key, kept.0);
    }
    if let Some(new) = new {
        push_member(&mut text, Raw(&Value::from(name.as_str()).to_string()), &new);
    }
    Some(text + "}")
}

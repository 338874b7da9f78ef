//! Keeps the fields that the caller asked for.

use std::cell::Cell;
use std::collections::HashSet;

use super::records::{Records, SAMPLE, inside, listed};
use crate::json::{Node, push_key, push_list, push_member};
use toolsmith_tables::Shaping;

/// Whatever lies deeper than this within a record stays whole.
const DEEPEST: usize = 16;

/// What is left of a dotted name at some depth, and whether any record has had that field.
type Selector<'a> = (&'a str, &'a Cell<bool>);

/// The answer with only these fields in its records, and a note if some name is nowhere in it.
pub(super) fn keep(
    records: &Records<'_>,
    fields: &[String],
    identity: &[String],
) -> (String, Option<String>) {
    let (text, unseen) = only(records, fields, identity);
    let empty = records.place.0 == "[]";
    (text, (!unseen.is_empty() && !empty).then(|| unknown_fields(records, &unseen)))
}

/// The answer with only the tool's default fields, and a note that names the others.
pub(super) fn keep_defaults(
    records: &Records<'_>,
    shaping: &Shaping,
    identity: &[String],
) -> (String, Option<String>) {
    let fields: Vec<_> = shaping.fields.iter().map(str::to_owned).collect();
    let (text, _) = only(records, &fields, identity);
    if text.len() == records.answer.0.len() {
        return (text, None);
    }
    let mut distinct = HashSet::new();
    let mut others: Vec<_> =
        records.iter().take(SAMPLE).flat_map(Node::entries).map(|(key, _)| key.name()).collect();
    others.retain(|name| {
        !fields.iter().chain(identity).any(|kept| kept == name) && distinct.insert(name.clone())
    });
    let others = if others.is_empty() { String::new() } else { format!(": {}", listed(&others)) };
    let how = r#"Name those that you need in `fields`, or give ["*"] for all."#;
    (text, Some(format!("Only the default fields are shown. There are more{others}. {how}")))
}

/// The answer with only these fields in its records, and the names that are nowhere in it.
fn only<'f>(
    records: &Records<'_>,
    fields: &'f [String],
    identity: &[String],
) -> (String, Vec<&'f String>) {
    let names: Vec<_> =
        fields.iter().chain(identity).map(|name| (name, Cell::new(false))).collect();
    let mut wanted: Vec<Selector<'_>> =
        names.iter().map(|(name, seen)| (name.as_str(), seen)).collect();
    let is_of_records = |name: &str| records.iter().take(SAMPLE).any(|one| one.get(name).is_some());
    // A model that has seen the envelope may write `items.title` for `title`, or `items` for all.
    let envelope = records.path.join(".");
    let mut is_all = false;
    if !envelope.is_empty() && !is_of_records(&envelope) {
        for (name, seen) in names.iter().take(fields.len()) {
            is_all |= inside(&envelope, name).is_some();
            wanted.extend(inside(name, &envelope).map(|rest| (rest, seen)));
        }
    }
    if is_all {
        return (records.answer.0.to_owned(), Vec::new());
    }
    let text = records.replaced(|text| project(records.place, &wanted, DEEPEST, text));
    let unseen = fields.iter().zip(&names).filter(|(_, (_, seen))| !seen.get());
    (text, unseen.map(|(name, _)| name).filter(|name| !is_in_envelope(records, name)).collect())
}

/// The envelopes stay whole, so a member of one is there if it is named.
fn is_in_envelope(records: &Records<'_>, name: &str) -> bool {
    records.envelopes().any(|(outer, _)| outer.get(name).or(outer.field(name)).is_some())
}

/// Writes `value` with only the wanted members, in each item if it is a list.
fn project(value: Node<'_>, wanted: &[Selector<'_>], depth: usize, text: &mut String) {
    if depth == 0 || !value.is_list() && !value.is_object() {
        return text.push_str(value.0);
    }
    if value.is_list() {
        return push_list(text, value.items(), |item, text| project(item, wanted, depth - 1, text));
    }
    text.push('{');
    for member in value.each_member() {
        if !wanted.iter().any(|(rest, _)| member.may_start(rest)) {
            continue;
        }
        let (key, value) = (member.key(), member.value());
        let name = key.name();
        let within = wanted.iter().filter_map(|(rest, seen)| Some((inside(rest, &name)?, *seen)));
        let within: Vec<Selector<'_>> = within.collect();
        if within.is_empty() {
            continue;
        }
        // Where `user` is null or an empty list, `user.name` may still be a real field.
        if within.iter().any(|(rest, _)| rest.is_empty()) || matches!(value.0, "null" | "[]") {
            within.iter().for_each(|(_, seen)| seen.set(true));
            push_member(text, key, value.0);
        } else if value.is_object() || value.is_list() {
            push_key(text, key);
            project(value, &within, depth - 1, text);
        }
    }
    text.push('}');
}

/// Names the fields that no record has, and those that could have been meant.
fn unknown_fields(records: &Records<'_>, unknown: &[&String]) -> String {
    let mut known = Vec::new();
    for (key, value) in records.iter().take(SAMPLE).flat_map(Node::entries) {
        let name = key.name();
        if unknown.iter().any(|unknown| inside(unknown, &name).is_some()) {
            let inner = value.items().next().unwrap_or(value).entries();
            known.extend(inner.map(|(inner, _)| format!("{name}.{}", inner.name())));
        }
        known.push(name.into_owned());
    }
    let mut distinct = HashSet::new();
    known.retain(|name| distinct.insert(name.clone()));
    let unknown = listed(unknown);
    if known.is_empty() {
        return format!("No record has: {unknown}. The answer holds no records with fields.");
    }
    format!("No record has: {unknown}. The records have: {}.", listed(&known))
}

//! The list within an answer, and the members around it.

use super::Name;
use crate::records::{self, Structure, ValueKind, is_bookkeeping};

/// How many objects may lie around a list, or around a member beside it.
const DEEPEST: usize = 4;
/// Bounds the walk of a schema, whose objects may refer to each other.
const MOST_MEMBERS: usize = 400;

/// The members that lead to the list that an answer is a page of, unless it has none, or several
/// with an equal claim. `nouns` is what its route lists.
pub fn list_in<O: Structure + Clone>(answer: &O, nouns: &Name) -> Option<Vec<String>> {
    let mut lists = Vec::new();
    let mut pending = vec![(Vec::new(), answer.members())];
    for _ in 0..MOST_MEMBERS {
        let Some((outer, members)) = pending.pop() else { break };
        for (name, value) in members {
            let kind = value.kind();
            if kind == ValueKind::Other {
                continue;
            }
            let path = [&outer[..], std::slice::from_ref(&name)].concat();
            if kind.is_list() {
                let is_named = Name::new(&name).is_only(&[], nouns);
                let is_aside = !is_named && is_bookkeeping(&name);
                let holds = (kind == ValueKind::Values, kind != ValueKind::Records);
                lists.push(((!is_named, is_aside, holds, path.len()), path));
            } else if kind == ValueKind::Object && path.len() < DEEPEST {
                let members = value.members();
                if outer.is_empty() && records::is_content(&name) || !records::has_id(&members) {
                    pending.push((path, members));
                }
            }
        }
    }
    lists.sort();
    let is_clear = lists.get(1).is_none_or(|(second, _)| *second != lists[0].0);
    let best = lists.into_iter().next().filter(|_| is_clear);
    match (best, records::locate(answer.clone())) {
        (Some(((false, _, (_, false), _), named)), _) => Some(named),
        (_, (path, place)) if place.kind().is_list() => Some(path),
        (best, _) => best.map(|(_, path)| path),
    }
}

/// A member beside the records.
#[derive(Debug)]
pub struct Member<O> {
    /// A member of `next` is named after both: `next href`.
    pub name: Name,
    pub value: O,
    /// Set if it lies in a nested object, which may describe something other than the list.
    pub is_far: bool,
}

/// The members of the envelopes around the records at `path`, and of the objects in those that are
/// neither a record nor another list's envelope.
pub fn beside<O: Structure>(answer: O, path: &[String]) -> Vec<Member<O>> {
    let mut found = Vec::new();
    let mut envelope = Some(answer);
    for step in path.iter().map(Some).chain(path.is_empty().then_some(None)) {
        let Some(outer) = envelope.take() else { break };
        for (name, value) in outer.members() {
            if Some(&name) == step {
                envelope = Some(value);
            } else {
                gather(&name, value, false, 1, &mut found);
            }
        }
    }
    found
}

fn gather<O: Structure>(key: &str, value: O, is_far: bool, depth: usize, all: &mut Vec<Member<O>>) {
    let name = Name::new(key);
    let opens = depth < DEEPEST && all.len() < MOST_MEMBERS && !name.looks_back();
    let members = if opens { value.members() } else { Vec::new() };
    if members.is_empty() {
        return all.push(Member { name, value, is_far });
    }
    let is_next = name.is_next(&Name::default());
    let is_near = is_next || is_bookkeeping(key) || name.has(&["info", "cursors", "pager"]);
    let holds_records = members.iter().any(|(_, inner)| inner.kind() == ValueKind::Records);
    if is_near || !holds_records && !records::has_id(&members) {
        for (inner, value) in members {
            let inner = match () {
                () if is_next => format!("next {inner}"),
                // Such a total has a qualifier beside it, and may be only a bound.
                () if name.is(&["total"]) && inner == "value" => "total bound".into(),
                () => inner,
            };
            gather(&inner, value, is_far || !is_near, depth + 1, all);
        }
    }
    all.push(Member { name, value, is_far });
}

//! Leaves the large fields out of a long list.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::Value;

use super::records::{Records, inside, listed};
use crate::json::{Node, Raw, push_key, push_list, push_member};
use toolsmith_tables::{DATA, OMITTED_FIELDS};

/// A list of up to this many bytes stays whole.
pub(super) const LONG_LIST: usize = 16 * 1024;
/// A field that averages more bytes than this in a record is large.
const LARGE_FIELD: usize = 512;

/// The answer without its large fields, if it is a long list that has any. Their names go in the
/// answer, or in a note where the API has taken that member for itself.
pub(super) fn large_fields(
    records: &Records<'_>,
    identity: &[String],
) -> Option<(String, Option<String>)> {
    let is_long_list = records.place.is_list() && records.place.0.len() > LONG_LIST;
    if !is_long_list || !are_told_apart(records, identity) {
        return None;
    }
    let identity: Vec<_> = identity.iter().map(String::as_str).collect();
    let mut sizes = Sizes::default();
    let count = records.iter().inspect(|record| sizes.add(*record, &identity)).count();
    let omitted = sizes.omit_larger_than(count.saturating_mul(LARGE_FIELD));
    if omitted.is_empty() {
        return None;
    }

    let write = |record, text: &mut String| sizes.write_without(record, text);
    let text = records.replaced(|text| push_list(text, records.iter(), write));
    if records.answer.get(OMITTED_FIELDS).is_some() {
        let names = listed(&omitted);
        let note = format!("Large fields left out: {names}. Name them in `fields` to get them.");
        return Some((text, Some(note)));
    }
    let omitted = Value::from(omitted);
    let text = match text.strip_suffix('}') {
        Some(envelope) => format!(r#"{envelope},"{OMITTED_FIELDS}":{omitted}}}"#),
        None => format!(r#"{{"{DATA}":{text},"{OMITTED_FIELDS}":{omitted}}}"#),
    };
    Some((text, None))
}

/// Only a record that has an identity of its own can be asked for again. Without one, its large
/// fields are the data.
fn are_told_apart(records: &Records<'_>, identity: &[String]) -> bool {
    let mut seen = HashSet::new();
    records.iter().all(|record| {
        let values: Vec<_> =
            identity.iter().map(|name| record.field(name).map(|it| it.0)).collect();
        values.iter().any(Option::is_some) && seen.insert(values)
    })
}

/// The bytes that each field takes over all records, by its key as written. A field that holds
/// the identity, as `metadata` may, is measured member by member.
#[derive(Debug, Default)]
struct Sizes<'a>(IndexMap<&'a str, Size<'a>>);

#[derive(Debug, Default)]
struct Size<'a> {
    bytes: usize,
    members: Sizes<'a>,
    /// Set if it is left out, or some of its members are.
    is_omitted: bool,
}

impl<'a> Sizes<'a> {
    /// A field's place. Records mostly have one order, so the `next` place is tried before a hash.
    /// That saves 24% of the instructions of a call that leaves fields out.
    fn place_of(&self, key: &str, next: usize) -> Option<usize> {
        let is_next = self.0.get_index(next).is_some_and(|(known, _)| *known == key);
        is_next.then_some(next).or_else(|| self.0.get_index_of(key))
    }

    fn add(&mut self, record: Node<'a>, identity: &[&str]) {
        let mut next = 0;
        for member in record.each_member() {
            let (key, value) = (member.key(), member.value());
            let fields = identity.iter().filter(|field| member.may_start(field));
            let within: Vec<_> = fields.filter_map(|field| inside(field, &key.name())).collect();
            let place = self.place_of(key.0, next);
            let place = place.unwrap_or_else(|| self.0.insert_full(key.0, Size::default()).0);
            next = place + 1;
            if within.is_empty() {
                self.0[place].bytes += value.0.len();
            } else if !within.contains(&"") {
                self.0[place].members.add(value, &within);
            }
        }
    }

    /// Marks the larger fields, and returns their dotted names.
    fn omit_larger_than(&mut self, bytes: usize) -> Vec<String> {
        let mut large = Vec::new();
        for (key, size) in &mut self.0 {
            let (name, before) = (Raw(key).name(), large.len());
            let members = size.members.omit_larger_than(bytes);
            if members.is_empty() {
                size.members = Sizes::default();
            }
            large.extend(members.iter().map(|member| format!("{name}.{member}")));
            large.extend((size.bytes > bytes).then(|| name.into_owned()));
            size.is_omitted = large.len() > before;
        }
        large
    }

    fn write_without(&self, record: Node<'_>, text: &mut String) {
        if !record.is_object() {
            return text.push_str(record.0);
        }
        text.push('{');
        let mut next = 0;
        for (key, value) in record.entries() {
            let place = self.place_of(key.0, next);
            next = place.map_or(next, |place| place + 1);
            match place.map(|place| &self.0[place]).filter(|size| size.is_omitted) {
                None => push_member(text, key, value.0),
                Some(size) if size.members.0.is_empty() => {}
                Some(size) => {
                    push_key(text, key);
                    size.members.write_without(value, text);
                }
            }
        }
        text.push('}');
    }
}

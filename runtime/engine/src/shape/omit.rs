//! Leaves the large fields out of a long list.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::records::{Records, inside, listed};
use crate::json::{Raw, push_key, push_list, push_member};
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
    let omitted = sizes.keep_larger_than(count.saturating_mul(LARGE_FIELD));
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
struct Sizes<'a>(HashMap<&'a str, Size<'a>>);

#[derive(Debug, Default)]
struct Size<'a> {
    /// Its place among the fields, in the order that they were met.
    order: usize,
    bytes: usize,
    members: Sizes<'a>,
}

impl<'a> Sizes<'a> {
    fn add(&mut self, record: Raw<'a>, identity: &[&str]) {
        for (key, value) in record.entries() {
            let name = key.name();
            let within: Vec<_> = identity.iter().filter_map(|field| inside(field, &name)).collect();
            let order = self.0.len();
            let size = self.0.entry(key.0).or_insert_with(|| Size { order, ..Size::default() });
            if within.is_empty() {
                size.bytes += value.0.len();
            } else if !within.contains(&"") {
                size.members.add(value, &within);
            }
        }
    }

    /// Forgets the smaller fields, and returns the dotted names of the rest.
    fn keep_larger_than(&mut self, bytes: usize) -> Vec<String> {
        let mut large = Vec::new();
        self.0.retain(|key, size| {
            let name = Raw(key).name();
            let members = size.members.keep_larger_than(bytes).into_iter();
            let whole = (size.bytes > bytes).then(|| name.to_string());
            let before = large.len();
            let names = members.map(|member| format!("{name}.{member}")).chain(whole);
            large.extend(names.map(|name| (size.order, name)));
            large.len() > before
        });
        large.sort_by_key(|(order, _)| *order);
        large.into_iter().map(|(_, name)| name).collect()
    }

    fn write_without(&self, record: Raw<'_>, text: &mut String) {
        if !record.is_object() {
            return text.push_str(record.0);
        }
        text.push('{');
        for (key, value) in record.entries() {
            match self.0.get(key.0) {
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

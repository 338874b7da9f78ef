//! The records within one answer.

use crate::abridged;
use crate::json::{Node, Raw, push_list};
use toolsmith_tables::records::{self, Structure};
use toolsmith_tables::{Shaping, paging};

/// How many records are looked at to learn what records hold.
pub(super) const SAMPLE: usize = 20;

#[derive(Debug)]
pub(crate) struct Records<'a> {
    pub answer: Node<'a>,
    /// The members that lead from the answer to `place`.
    pub path: Vec<String>,
    /// The list of records, or the one record.
    pub place: Node<'a>,
}

impl<'a> Records<'a> {
    /// Looks where the schema said, and by the answer's own shape if they are not there.
    pub(crate) fn find(answer: Node<'a>, shaping: Option<&Shaping>) -> Self {
        let declared = shaping.and_then(|shaping| {
            let path = shaping.path()?;
            let place = answer.at(&path)?;
            // A bare list that lost its large fields has gained an envelope.
            let is_wrapped = path.is_empty() && answer.0.starts_with(r#"{"data":["#);
            (place.is_list() || !is_wrapped && place.is_object() && !shaping.list)
                .then_some((path, place))
        });
        let (path, place) = declared.unwrap_or_else(|| records::locate(answer));
        Self { answer, path, place }
    }

    pub(crate) fn at(answer: Node<'a>, path: Vec<String>) -> Self {
        Self { answer, place: answer.at(&path).unwrap_or(answer), path }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.place.items().chain(Some(self.place).filter(|place| place.is_object()))
    }

    /// The dotted names of the fields that every record keeps. The last is `id`.
    pub(crate) fn identity(&self, shaping: Option<&Shaping>) -> Vec<String> {
        let declared = shaping.iter().flat_map(|shaping| shaping.identity.iter());
        let mut names: Vec<_> = declared.map(str::to_owned).collect();
        if names.is_empty() && !self.iter().take(SAMPLE).any(|record| record.get("id").is_some()) {
            let list = self.path.last().map(String::as_str);
            let mut sample = self.iter().take(SAMPLE);
            names.extend(sample.find_map(|record| records::identity(&record.members(), list)));
        }
        names.push("id".to_owned());
        names
    }

    /// Whether the members around the records only describe the answer. If they say anything else,
    /// the answer is one record that happens to hold a list.
    pub(crate) fn is_in_envelope(&self) -> bool {
        self.envelopes().all(|(envelope, inner)| {
            envelope.entries().all(|(key, value)| {
                let name = key.name();
                name == inner
                    || records::is_bookkeeping(&name)
                    || name.starts_with('$')
                    || matches!(value.0, "true" | "false" | "null" | "[]" | "{}")
                    || paging::letters(&name) == "requestid"
            })
        })
    }

    /// Each object around the records, outermost first, with the name of the member that leads in.
    pub(super) fn envelopes(&self) -> impl Iterator<Item = (Node<'a>, &str)> {
        let steps = self.path.iter().enumerate();
        steps.filter_map(|(depth, name)| Some((self.answer.at(&self.path[..depth])?, &**name)))
    }

    /// The answer, with only these records.
    pub(crate) fn with(&self, records: &[Raw<'_>]) -> String {
        self.replaced(|text| {
            push_list(text, records.iter(), |record, text| text.push_str(record.0))
        })
    }

    /// The answer, with what `write` adds in the records' place.
    pub(super) fn replaced(&self, write: impl FnOnce(&mut String)) -> String {
        let (before, after) = self.answer.around(self.place.raw);
        let mut text = before.to_owned();
        write(&mut text);
        text + after
    }
}

/// What is left of a dotted name inside the member `key`: empty if it names that very member.
/// A key may hold dots of its own, as `@odata.id` does.
pub(super) fn inside<'n>(name: &'n str, key: &str) -> Option<&'n str> {
    let rest = name.strip_prefix(key)?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('.').filter(|rest| !rest.is_empty())
    }
}

/// The first names, for a note, with a count of the rest.
pub(super) fn listed(names: &[impl AsRef<str>]) -> String {
    const MOST_NAMES: usize = 60;
    const LONGEST_NAME: usize = 80;
    let shown = names.iter().take(MOST_NAMES).map(|name| abridged(name.as_ref(), LONGEST_NAME));
    let more = names.len().checked_sub(MOST_NAMES).filter(|&more| more > 0);
    shown.chain(more.map(|more| format!("and {more} more"))).collect::<Vec<_>>().join(", ")
}

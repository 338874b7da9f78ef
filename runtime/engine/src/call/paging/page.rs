//! One answer, as a page of a list.

use std::collections::HashSet;

use super::signs::{self, Signs};
use super::{CHANGED, Continuation, INCOMPLETE, UNDECLARED};
use crate::continuation::{Trail, Way, digest};
use crate::json::{self, Raw};
use crate::shape::Records;
use crate::{Content, Output};
use toolsmith_tables::paging::{Name, list_in};
use toolsmith_tables::records::{Structure, identity, is_bookkeeping, is_id};
use toolsmith_tables::{Definition, Paging};

/// The note's member that says that records were left out because they came before.
const REPEATED: &str = "repeated";

/// What an answer holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Holds {
    Records,
    /// Only records that came before.
    Repeats,
    /// An empty list.
    Nothing,
    /// Text or lists, in which the records were not found.
    Unread,
    #[default]
    NoList,
}

#[derive(Debug, Default)]
pub(crate) struct Page {
    pub(super) signs: Signs,
    pub(super) holds: Holds,
    /// The list is the whole answer.
    pub(super) is_bare: bool,
    pub(super) keys: Keys,
    /// What `after` would take for its first and its last record, as JSON text.
    pub(super) ends: Option<(String, String)>,
    /// How many of its records came before.
    pub(super) repeated: u64,
}

/// A digest of each record of a page.
#[derive(Debug, Default)]
pub(crate) struct Keys {
    pub digests: Vec<u64>,
    /// They are of ids, so two records with one key are one record.
    pub are_ids: bool,
}

impl Page {
    /// Reads an answer that may be a page, takes out the records that came before, and gives the
    /// note its `total` and whatever is amiss with this page.
    pub(crate) fn read(
        output: &mut Output,
        tool: &Definition,
        continuation: Option<&Continuation>,
    ) -> Option<Box<Self>> {
        let trail = continuation.and_then(|continuation| continuation.trail.as_ref());
        let is_guess = |trail: &Trail| {
            matches!(trail.way, Way::Guessed | Way::PageOne) && trail.total.is_none()
        };
        if trail.is_some_and(is_guess) && is_past_the_end(output) {
            *output = Output::from(Content::Json("[]".into()));
            output.note.say("end", "The API has no such page: the one before was the last.");
            return None;
        }
        let is_worth_reading = match &tool.paging {
            Some(rule) => !rule.disabled,
            None => trail.is_some() || may_be_a_page(output, tool),
        };
        // Several blocks are another server's, which may have its own note.
        if !is_worth_reading || output.is_error || output.step.is_some() || output.content.len() > 1
        {
            return None;
        }
        let (page, repeats) = Self::of(output, tool, trail);
        let note = &mut output.note;
        if let Some(total) = page.signs.total {
            note.set("total", total);
        }
        if page.signs.is_partial {
            note.say(INCOMPLETE, "The API says that it has left records out.");
        }
        if let Some((before, now)) = trail.and_then(|trail| trail.total).zip(page.signs.total)
            && now != before
        {
            let so = "so records may be missed or repeated";
            note.say(CHANGED, format!("The total went from {before} to {now}, {so}."));
        }
        if let Some(Repeats { text, remark: (name, sentence) }) = repeats {
            note.say(name, sentence);
            (output.content, output.structured) = (vec![Content::Json(text)], None);
        }
        Some(Box::new(page))
    }

    /// Reads an answer that only the server sees.
    pub(super) fn probed(output: &Output, tool: &Definition) -> Self {
        Self::of(output, tool, None).0
    }

    pub(super) fn count(&self) -> u64 {
        self.keys.digests.len() as u64
    }

    /// How many of `other`'s records are here too.
    pub(super) fn shared_with(&self, other: &Self) -> u64 {
        let keys: HashSet<_> = self.keys.digests.iter().collect();
        other.keys.digests.iter().filter(|key| keys.contains(key)).count() as u64
    }

    fn of(output: &Output, tool: &Definition, trail: Option<&Trail>) -> (Self, Option<Repeats>) {
        let rule = tool.paging.as_ref().unwrap_or(&UNDECLARED);
        let text = match output.content.first() {
            Some(Content::Json(text)) => json::compact(text).ok(),
            _ => None,
        };
        let answer = Raw(text.as_deref().unwrap_or_default());
        let (records, is_thing) = records_of(answer, tool);
        let items: Vec<_> = records.place.items().collect();
        let holds = match () {
            () if !items.is_empty() => Holds::Records,
            () if records.place.is_list() || is_hollow(answer) => Holds::Nothing,
            () if output.status == Some(204) => Holds::Nothing,
            () if text.is_none() || answer.0.contains("[{") => Holds::Unread,
            () => Holds::NoList,
        };

        let mut signs = Signs::read(&output.headers, (&records, &items, is_thing), tool);
        if output.status == Some(206) && signs.total.is_none() && holds == Holds::Records {
            signs.has_more = signs.has_more.or(Some(true));
        }

        let id_field = records.identity(tool.list_shaping()).swap_remove(0);
        let id_of = |item: &Raw<'_>| anchor(*item, &id_field, rule).map(|id| id.0.to_owned());
        let ends = items.first().and_then(id_of).zip(items.last().and_then(id_of));
        let (keys, is_bare) = (Keys::of(&items, &id_field), answer.is_list());
        let mut page = Self { signs, holds, is_bare, keys, ends, repeated: 0 };
        let repeats = trail.and_then(|trail| page.without_repeats(&records, &items, trail));
        (page, repeats)
    }

    fn without_repeats(
        &mut self,
        records: &Records<'_>,
        items: &[Raw<'_>],
        trail: &Trail,
    ) -> Option<Repeats> {
        let Keys { digests: keys, are_ids } = &self.keys;
        let (head, last) = (Some(*keys.first()?), Some(*keys.last()?));
        let is_earlier_page = [trail.first_page, trail.marked_page].contains(&Some(digest(keys)))
            || last == trail.last && (*are_ids || head == trail.head);
        if is_earlier_page {
            self.repeated = self.count();
            self.holds = match trail.way {
                // The list starts at 1, and goes on at 2.
                Way::PageOne => Holds::Records,
                // Some APIs start at the record that they are given.
                Way::AfterLast | Way::BeforeLast if items.len() == 1 && trail.count > 1 => {
                    Holds::Nothing
                }
                _ => Holds::Repeats,
            };
            let sentence = "The API gave records that came before, so they are left out.";
            return Some(Repeats { text: records.with(&[]), remark: (REPEATED, sentence) });
        }
        let at = keys.iter().rposition(|&key| [trail.head, trail.last].contains(&Some(key)));
        let at = at.filter(|_| *are_ids)?;
        self.repeated = 1;
        let remark = match at {
            0 if head == trail.last => {
                (REPEATED, "The last record of the page before came again, and is left out.")
            }
            _ => (CHANGED, "This page overlaps the one before, so records may come twice."),
        };
        Some(Repeats { text: records.with(&[&items[..at], &items[at + 1..]].concat()), remark })
    }
}

/// An answer without the records that came before, and what the note says of them.
struct Repeats {
    text: String,
    remark: (&'static str, &'static str),
}

impl Keys {
    /// By the field that tells these records apart, so that a signed URL or a count of views does
    /// not make a record a new one. With no such field, by their text.
    pub(super) fn of(items: &[Raw<'_>], identity: &str) -> Self {
        let by = |field: &dyn Fn(Raw<'_>) -> Option<u64>| {
            let digests: Vec<_> = items.iter().map(|item| field(*item)).collect::<Option<_>>()?;
            (digests.iter().collect::<HashSet<_>>().len() == digests.len()).then_some(digests)
        };
        // A field such as `user_id` may be another record's, and one record cannot show that.
        let is_own = is_id(identity) && (items.len() > 1 || identity.len() <= "uuid".len());
        if let Some(digests) = by(&|item| Some(digest(item.field(identity)?.0))) {
            return Self { digests, are_ids: is_own };
        }
        let digests = by(&|item| Some(digest(inner_id(item)?.0)))
            .unwrap_or_else(|| items.iter().map(|item| digest(item.0)).collect());
        Self { digests, are_ids: false }
    }
}

/// A membership or an edge is known by what it is of: `user.id`.
fn inner_id(record: Raw<'_>) -> Option<Raw<'_>> {
    record.entries().find_map(|(_, inner)| inner.field("id"))
}

/// What `after` takes of a record.
fn anchor<'a>(record: Raw<'a>, identity: &str, rule: &Paging) -> Option<Raw<'a>> {
    match rule.after_field.get() {
        Some(field) => record.field(field),
        None if is_id(identity) => record.field(identity).or_else(|| inner_id(record)),
        None => inner_id(record),
    }
}

/// The list that an answer is a page of, and whether the answer is rather one thing.
pub(super) fn records_of<'a>(answer: Raw<'a>, tool: &Definition) -> (Records<'a>, bool) {
    let shaping = tool.list_shaping();
    let found = Records::find(answer, shaping);
    let is_declared = shaping.is_some_and(|it| it.list && it.path().as_ref() == Some(&found.path));
    if is_declared || answer.is_list() {
        return (found, false);
    }
    let path = list_in(&answer, &Name::of_route(&tool.endpoint)).unwrap_or_default();
    let is_thing = tool.paging.is_none()
        && !found.place.is_list()
        && !Name::is_listed_by(&path, &tool.endpoint)
        && identity(&found.place.members(), None).is_some();
    (Records::at(answer, path), is_thing)
}

/// Whether to read the answer of a tool whose document says nothing of pages.
fn may_be_a_page(output: &Output, tool: &Definition) -> bool {
    let text = match output.content.first() {
        Some(Content::Json(text)) => text.trim_ascii_start(),
        _ => "",
    };
    let is_one_thing = tool.list_shaping().is_some_and(|it| !it.list && !it.records.is_empty());
    let pieces = ["more", "More", "next", "Next", "runcated", "ontinuation", "otal", "ages"];
    let is_envelope = text.starts_with('{')
        && text.contains('[')
        && (!is_one_thing || pieces.iter().any(|piece| text.contains(piece)));
    is_envelope
        || output.status == Some(206)
        || output.headers.keys().any(|name| signs::may_be_a_sign(name.as_str()))
}

pub(super) fn is_past_the_end(output: &Output) -> bool {
    matches!(output.status, Some(404 | 416))
}

/// Whether this is how an API writes an empty list without one: `null`, or an envelope that holds
/// nothing. Some report a failure with status 200, and that is not.
pub(super) fn is_hollow(answer: Raw<'_>) -> bool {
    let is_harmless = |(key, value): (Raw<'_>, Raw<'_>)| match &*key.name() {
        _ if matches!(value.0, "null" | "[]" | "{}") => true,
        "error" | "errors" | "message" | "msg" | "code" => false,
        "ok" | "success" => value.0 == "true",
        "status" => matches!(value.0, "\"ok\"" | "\"OK\"" | "\"success\"" | "200"),
        name => is_bookkeeping(name),
    };
    answer.is_null() || answer.is_object() && answer.entries().all(is_harmless)
}

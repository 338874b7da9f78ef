//! One answer, as a page of a list.

use std::collections::HashSet;

use super::page_info::{self, PageInfo};
use super::{CHANGED, Continuation, INCOMPLETE, UNDECLARED};
use crate::continuation::{History, Via, digest};
use crate::json::{Node, Outline, Raw};
use crate::shape::Records;
use crate::{Content, Output};
use toolsmith_tables::paging::{Name, list_in};
use toolsmith_tables::records::{Structure, identity, is_bookkeeping, is_id};
use toolsmith_tables::{Definition, Paging};

/// The note's member that says that records were left out because they came before.
const REPEATED: &str = "repeated";

/// What an answer holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum PageKind {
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
    pub(super) info: PageInfo,
    pub(super) kind: PageKind,
    pub(super) keys: Keys,
    /// What `after` would take for its first and its last record, as JSON text.
    pub(super) ends: Option<(String, String)>,
    /// How many of its records came before.
    pub(super) repeated: u64,
    /// Of the answer's text, for the next phase that reads it. Whoever changes that text drops this.
    pub outline: Option<Outline>,
}

/// A digest of each record of a page.
#[derive(Debug, Default)]
pub(crate) struct Keys {
    pub digests: Vec<u64>,
    /// Set if the digests are of ids, so that two records with one digest are the same record.
    pub are_ids: bool,
}

impl Page {
    /// Reads an answer that may be a page. It takes out the records that came before, and notes the
    /// `total` and anything that is wrong with this page.
    pub(crate) fn read(
        output: &mut Output,
        tool: &Definition,
        continuation: Option<&Continuation>,
    ) -> Option<Box<Self>> {
        let history = continuation.and_then(|continuation| continuation.history.as_ref());
        let is_guess = |history: &History| {
            matches!(history.via, Via::GuessedPosition | Via::PageOne) && history.total.is_none()
        };
        if history.is_some_and(is_guess) && is_past_the_end(output) {
            *output = Output::from(Content::Json("[]".into()));
            output.note.say("end", "The API has no such page: the one before was the last.");
            return None;
        }
        let is_worth_reading = match &tool.paging {
            Some(rule) => !rule.disabled,
            None => history.is_some() || may_be_a_page(output, tool),
        };
        // An inner call has done its own paging. So may another server, whose answer has several
        // blocks.
        let has_own_paging = output.step.is_some() || output.content.len() > 1;
        if !is_worth_reading || output.is_error || has_own_paging {
            return None;
        }
        let (mut page, repeats) = Self::of(output, tool, history);
        let note = &mut output.note;
        if let Some(total) = page.info.total {
            note.set("total", total);
        }
        if page.info.is_partial {
            note.say(INCOMPLETE, "The API says that it has left records out.");
        }
        let earlier = history.copied().unwrap_or_default();
        let counts = [
            ("total", earlier.total, page.info.total),
            ("number of pages", earlier.page_count, page.info.pages),
        ];
        if let Some((what, Some(before), Some(now))) = counts
            .into_iter()
            .find(|(_, before, now)| before.zip(*now).is_some_and(|(a, b)| a != b))
        {
            let so = "so records may be missed or repeated";
            note.say(CHANGED, format!("The {what} went from {before} to {now}, {so}."));
        }
        if let Some((text, member, sentence)) = repeats {
            note.say(member, sentence);
            page.outline = None;
            (output.content, output.structured) = (vec![Content::Json(text)], None);
        }
        Some(Box::new(page))
    }

    pub(super) fn count(&self) -> u64 {
        self.keys.digests.len() as u64
    }

    /// How many of `other`'s records are here too.
    pub(super) fn shared_with(&self, other: &Self) -> u64 {
        let keys: HashSet<_> = self.keys.digests.iter().collect();
        other.keys.digests.iter().filter(|key| keys.contains(key)).count() as u64
    }

    pub(super) fn of(
        output: &Output,
        tool: &Definition,
        history: Option<&History>,
    ) -> (Self, Option<Repeats>) {
        let rule = tool.paging.as_ref().unwrap_or(&UNDECLARED);
        let (text, outline) = match output.content.first() {
            Some(Content::Json(text)) => (text.as_str(), Outline::of(text).ok()),
            _ => ("", None),
        };
        let answer = outline.as_ref().map_or(Raw("").into(), |outline| outline.root(text));
        let (records, is_record) = records_of(answer, tool);
        let items: Vec<_> = records.place.items().map(|item| item.raw).collect();
        let kind = match () {
            () if !items.is_empty() => PageKind::Records,
            () if records.place.is_list() || is_empty_envelope(answer.raw) => PageKind::Nothing,
            () if output.status == Some(204) => PageKind::Nothing,
            () if outline.is_none() || answer.0.contains("[{") => PageKind::Unread,
            () => PageKind::NoList,
        };

        let mut info = PageInfo::read(&output.headers, (&records, &items, is_record), tool);
        if output.status == Some(206) && info.total.is_none() && kind == PageKind::Records {
            info.has_more = info.has_more.or(Some(true));
        }

        let id_field = records.identity(tool.list_shaping()).swap_remove(0);
        let id_of = |item: &Raw<'_>| anchor(*item, &id_field, rule).map(|id| id.0.to_owned());
        let ends = items.first().and_then(id_of).zip(items.last().and_then(id_of));
        let keys = Keys::of(&items, &id_field);
        let mut page = Self { info, kind, keys, ends, repeated: 0, outline: None };
        let repeats = history.and_then(|history| page.without_repeats(&records, &items, history));
        (Self { outline, ..page }, repeats)
    }

    fn without_repeats(
        &mut self,
        records: &Records<'_>,
        items: &[Raw<'_>],
        history: &History,
    ) -> Option<Repeats> {
        let Keys { digests: keys, are_ids } = &self.keys;
        let (head, last) = (Some(*keys.first()?), Some(*keys.last()?));
        let is_earlier_page = [history.first_page, history.marked_page]
            .contains(&Some(digest(keys)))
            || last == history.last && (*are_ids || head == history.head);
        if is_earlier_page {
            self.repeated = self.count();
            self.kind = match history.via {
                // Page 1 was the first page again, so the list goes on at 2.
                Via::PageOne => PageKind::Records,
                // Some APIs start at the record that they are given.
                Via::AfterLast | Via::BeforeLast if items.len() == 1 && history.count > 1 => {
                    PageKind::Nothing
                }
                _ => PageKind::Repeats,
            };
            let sentence = "The API gave records that came before, so they are left out.";
            return Some((records.with(&[]), REPEATED, sentence));
        }
        let at = keys.iter().rposition(|&key| [history.head, history.last].contains(&Some(key)));
        let at = at.filter(|_| *are_ids)?;
        self.repeated = 1;
        let text = records.with(&[&items[..at], &items[at + 1..]].concat());
        Some(if at == 0 && head == history.last {
            (text, REPEATED, "The last record of the page before came again, and is left out.")
        } else {
            (text, CHANGED, "This page overlaps the one before, so records may come twice.")
        })
    }
}

/// An answer without the records that came before, then the note's member and sentence about them.
type Repeats = (String, &'static str, &'static str);

impl Keys {
    /// Hashes the field that identifies each record, so that a signed URL or a view count does not
    /// make a record look new. Without such a field, it hashes their whole text.
    pub(super) fn of(items: &[Raw<'_>], identity: &str) -> Self {
        let by = |field: &dyn Fn(Raw<'_>) -> Option<u64>| {
            let digests: Vec<_> = items.iter().map(|item| field(*item)).collect::<Option<_>>()?;
            (digests.iter().collect::<HashSet<_>>().len() == digests.len()).then_some(digests)
        };
        // A field such as `user_id` may name another record, and a single record cannot show
        // whether it does.
        let is_own = is_id(identity) && (items.len() > 1 || identity.len() <= "uuid".len());
        if let Some(digests) = by(&|item| Some(digest(item.field(identity)?.0))) {
            return Self { digests, are_ids: is_own };
        }
        let digests = by(&|item| Some(digest(inner_id(item)?.0)))
            .unwrap_or_else(|| items.iter().map(|item| digest(item.0)).collect());
        Self { digests, are_ids: false }
    }
}

/// A membership or an edge is identified by the object in it, such as `user.id`.
fn inner_id(record: Raw<'_>) -> Option<Raw<'_>> {
    record.entries().find_map(|(_, inner)| inner.field("id"))
}

/// The value of a record that the `after` argument takes.
fn anchor<'a>(record: Raw<'a>, identity: &str, rule: &Paging) -> Option<Raw<'a>> {
    match rule.after_field.get() {
        Some(field) => record.field(field),
        None if is_id(identity) => record.field(identity).or_else(|| inner_id(record)),
        None => inner_id(record),
    }
}

/// Finds the list in an answer, and says whether the answer is one record that holds the list.
pub(super) fn records_of<'a>(answer: Node<'a>, tool: &Definition) -> (Records<'a>, bool) {
    let shaping = tool.list_shaping();
    let found = Records::find(answer, shaping);
    let is_declared = shaping.is_some_and(|it| it.list && it.path().as_ref() == Some(&found.path));
    if is_declared || answer.is_list() {
        return (found, false);
    }
    let path = list_in(&answer, &Name::of_route(&tool.endpoint)).unwrap_or_default();
    let is_record = tool.paging.is_none()
        && !found.place.is_list()
        && !Name::is_listed_by(&path, &tool.endpoint)
        && identity(&found.place.members(), None).is_some();
    (Records::at(answer, path), is_record)
}

/// Whether to read the answer of a tool whose document says nothing of pages.
fn may_be_a_page(output: &Output, tool: &Definition) -> bool {
    let text = match output.content.first() {
        Some(Content::Json(text)) => text.trim_ascii_start(),
        _ => "",
    };
    let is_one_record = tool.list_shaping().is_some_and(|it| !it.list && !it.records.is_empty());
    let pieces = ["more", "More", "next", "Next", "runcated", "ontinuation", "otal", "ages"];
    let is_envelope = text.starts_with('{')
        && memchr::memchr(b'[', text.as_bytes()).is_some()
        && (!is_one_record || pieces.iter().any(|piece| text.contains(piece)));
    is_envelope
        || output.status == Some(206)
        || output.headers.keys().any(page_info::may_be_paging_header)
}

pub(super) fn is_past_the_end(output: &Output) -> bool {
    matches!(output.status, Some(404 | 416))
}

/// Whether the answer stands for an empty list: `null`, or an envelope with no content. A failure
/// that is reported with status 200 does not count.
pub(super) fn is_empty_envelope(answer: Raw<'_>) -> bool {
    let is_harmless = |(key, value): (Raw<'_>, Raw<'_>)| match &*key.name() {
        _ if matches!(value.0, "null" | "[]" | "{}") => true,
        "error" | "errors" | "message" | "msg" | "code" => false,
        "ok" | "success" => value.0 == "true",
        "status" => matches!(value.0, "\"ok\"" | "\"OK\"" | "\"success\"" | "200"),
        name => is_bookkeeping(name),
    };
    answer.is_null() || answer.is_object() && answer.entries().all(is_harmless)
}

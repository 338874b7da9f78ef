//! Cuts a result down to the budget, and says what went.

use super::records::{Records, listed};
use crate::json::{Node, Raw, push_member, separate};

/// How far into a record the search for something to shorten goes.
const DEEPEST: u8 = 6;
/// A member is not cut shorter than this: it would say nothing, and it may be an identity.
const SHORTEST_CUT: usize = 128;

/// How much of the text fits, up to the end of a line if one is near.
pub(super) fn text_end(text: &str, budget: usize) -> usize {
    if text.len() <= budget {
        return text.len();
    }
    let end = text.floor_char_boundary(budget);
    let line_end = text[..end].rfind('\n').map(|at| at + 1).filter(|&at| at >= end - end / 16);
    line_end.unwrap_or(end)
}

/// Valid JSON within the budget.
pub(super) struct CutJson {
    pub text: String,
    /// What was cut from it, as the end of a sentence.
    pub what: String,
    pub kept: Kept,
}

pub(super) enum Kept {
    /// The envelope, and this many whole records.
    Records(usize),
    /// The envelope, and this much of a first record that is too large alone.
    Shortened(String),
    /// The start of each large member.
    Start,
}

/// `None` if no JSON within the budget can be made.
pub(super) fn cut_json(records: &Records<'_>, budget: usize) -> Option<CutJson> {
    let envelope = records.answer.0.len() - records.place.0.len();
    let room = budget.saturating_sub(envelope);
    if let Some(Leading { text, kept, total }) = leading_items(records.place, room) {
        return Some(CutJson {
            text: records.replaced(|answer| answer.push_str(&text)),
            what: format!("only the first {kept} of {total} records are shown."),
            kept: Kept::Records(kept),
        });
    }
    let mut cuts = Cuts::default();
    if let Some(first) = records.place.items().next().filter(|_| room >= budget / 2)
        && let Some(first) = cuts.shorten(first.raw, room.saturating_sub(2), "[0]", DEEPEST)
    {
        let (total, cuts) = (records.place.items().count(), listed(&cuts.0));
        return Some(CutJson {
            text: records.with(&[Raw(&first)]),
            what: format!(
                "only the first of {total} records is shown, and these are incomplete: {cuts}."
            ),
            kept: Kept::Shortened(first),
        });
    }
    cuts.0.clear();
    let text = cuts.shorten(records.answer.raw, budget, "", DEEPEST)?;
    let what = format!("these are incomplete: {}.", listed(&cuts.0));
    Some(CutJson { text, what, kept: Kept::Start })
}

struct Leading {
    text: String,
    kept: usize,
    total: usize,
}

/// The whole items that fit, if that is at least one.
fn leading_items(list: Node<'_>, room: usize) -> Option<Leading> {
    let mut text = String::from("[");
    let mut kept = 0;
    for item in list.items() {
        if text.len() + usize::from(kept > 0) + item.0.len() + "]".len() > room {
            break;
        }
        separate(&mut text);
        text.push_str(item.0);
        kept += 1;
    }
    (kept > 0).then(|| Leading { text: text + "]", kept, total: list.items().count() })
}

/// Shortens values, and lists each place that loses something.
#[derive(Default)]
struct Cuts(Vec<String>);

impl Cuts {
    /// A value of the same type in at most `room` bytes. `place` names it for the model.
    fn shorten(&mut self, value: Raw<'_>, room: usize, place: &str, depth: u8) -> Option<String> {
        if value.0.len() <= room {
            return Some(value.0.to_owned());
        }
        let depth = depth.checked_sub(1)?;
        let (text, kept, total, unit) = if value.is_object() {
            if let Some(share) = fair_share(value, room) {
                return Some(self.shorten_members(value, share, place, depth));
            }
            let Leading { text, kept, total } = leading_members(value, room)?;
            (text, kept, total, "members")
        } else if let Some(Leading { text, kept, total }) = leading_items(value.into(), room) {
            (text, kept, total, "items")
        } else if let Some(first) = value.items().next() {
            let room = room.checked_sub("[]".len())?;
            let first = self.shorten(first, room, &format!("{place}[0]"), depth)?;
            (format!("[{first}]"), 1, value.items().count(), "items")
        } else {
            let start = string_start(value, room)?;
            (start.clone(), start.len(), value.0.len(), "bytes")
        };
        let name = if place.is_empty() { "the answer" } else { place };
        if (total, unit) != (1, "items") {
            self.0.push(format!("{name} (the first {kept} of {total} {unit})"));
        }
        Some(text)
    }

    /// Small members stay whole, and each large one is cut to `share` bytes.
    fn shorten_members(&mut self, object: Raw<'_>, share: usize, place: &str, depth: u8) -> String {
        let (mut text, dot) = (String::from("{"), if place.is_empty() { "" } else { "." });
        for (key, value) in object.entries() {
            let place = format!("{place}{dot}{}", key.name());
            match self.shorten(value, share, &place, depth) {
                Some(value) => push_member(&mut text, key, &value),
                None => self.0.push(format!("{place} (left out)")),
            }
        }
        text + "}"
    }
}

/// The most bytes that each value may take for the object to fit, if that is enough to be of use.
fn fair_share(object: Raw<'_>, mut room: usize) -> Option<usize> {
    let mut sizes = Vec::new();
    room = room.checked_sub("{".len())?;
    for (key, value) in object.entries() {
        room = room.checked_sub(key.0.len() + ":,".len())?;
        sizes.push(value.0.len());
    }
    sizes.sort_unstable();
    for (whole, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - whole);
        if *size > share {
            return (share >= SHORTEST_CUT).then_some(share);
        }
        room -= size;
    }
    None
}

/// For an object that is large by the number of its members: the whole ones that fit.
fn leading_members(object: Raw<'_>, room: usize) -> Option<Leading> {
    let mut text = String::from("{");
    let mut kept = 0;
    for (key, value) in object.entries() {
        if text.len() + key.0.len() + value.0.len() + ",:}".len() > room {
            break;
        }
        push_member(&mut text, key, value.0);
        kept += 1;
    }
    (kept > 0).then(|| Leading { text: text + "}", kept, total: object.entries().count() })
}

/// The start of a string, ending in an ellipsis.
fn string_start(string: Raw<'_>, room: usize) -> Option<String> {
    const END: &str = "…\"";
    /// A pair of `\uXXXX`.
    const LONGEST_ESCAPE: usize = 12;
    let end = room.checked_sub(END.len())?;
    // Step back until the cut splits no escape.
    let starts =
        (end.saturating_sub(LONGEST_ESCAPE)..=end).rev().filter_map(|end| string.0.get(..end));
    starts
        .map(|start| [start, END].concat())
        .find(|cut| serde_json::from_str::<String>(cut).is_ok())
}

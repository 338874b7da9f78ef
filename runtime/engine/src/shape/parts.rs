//! Gives an answer in parts that fit the budget. The server stores no answer: for a later part it
//! asks the API again, and skips what was shown.

use super::apply::ShapeOptions;
use super::bytes::{self, Room};
use super::records::Records;
use super::{budget, structured};
use crate::continuation::{PartStart, digest};
use crate::json::{Outline, Raw};
use crate::output::CHANGED;
use crate::{Content, Note, Output};
use toolsmith_tables::{Definition, Effect};

/// What `structuredContent` leaves of the budget for the note within it.
const NOTE_BYTES: usize = 2048;

/// Where the budget cut an answer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cutoff {
    pub next: Option<PartStart>,
    /// The rest of a record that is shown shortened, and that `next` goes past.
    pub record_rest: Option<PartStart>,
    /// Set if the result is only a part of the answer.
    pub is_part: bool,
}

/// Skips what an earlier call showed, cuts what does not fit, and says so.
pub(crate) fn fit_budget(
    output: &mut Output,
    tool: &Definition,
    options: &ShapeOptions,
    resume_at: Option<PartStart>,
) -> Cutoff {
    let resume = resume_at.filter(|_| !output.is_error);
    let Some(mut budget) = options.budget.or(resume.map(|_| usize::MAX)) else {
        return Cutoff::default();
    };
    if output.structured.is_some() || !tool.output_schema.is_empty() {
        budget -= NOTE_BYTES.min(budget / 4);
    }
    let is_resumable = options.is_resumable && !output.is_error;
    let images = options.budget.and(options.image_bytes).unwrap_or(usize::MAX);
    let mut room = Room { rest: budget, images };
    let first = resume.map_or(0, |from| from.block);
    if resume.is_some() {
        if first >= output.content.len() {
            output.note.say(CHANGED, HAS_CHANGED);
        }
        output.content.drain(..first.min(output.content.len()));
    }

    let mut cutoff = Cutoff { is_part: resume.is_some(), ..Cutoff::default() };
    for at in 0..output.content.len() {
        let from = resume.filter(|_| at == 0);
        let block = &mut output.content[at];
        if let Content::Block(inner) = &*block
            && let Some(text) = bytes::text_within(inner)
            && (from.is_some() || block.size() > room.rest)
        {
            *block = Content::Text(text.to_owned());
        }
        let (Content::Json(text) | Content::Text(text)) = &*block else {
            bytes::fit(block, &mut room, options.folder.as_ref(), &tool.name, &mut output.note);
            continue;
        };
        if from.is_none() && text.len() <= room.rest {
            room.rest -= text.len();
            continue;
        }
        let cut = fit(block, tool, first + at, from, room.rest, &mut output.note);
        room.rest = room.rest.saturating_sub(block.size());
        let Some(Cut { mut what, mut next, record_rest }) = cut else { continue };

        let is_empty = block.size() == 0;
        let later = output.content.len() - at - 1;
        if later > 0 {
            what += &format!(" The {later} later blocks are left out.");
            next = next.or(Some(PartStart { block: first + at + 1, ..PartStart::default() }));
        }
        output.content.truncate(if is_empty && at > 0 { at } else { at + 1 });
        // If nothing fits the budget, `next` would give the same empty part for ever.
        let next = next.filter(|_| at > 0 || !is_empty);
        let advice =
            if output.is_error { "" } else { advice(tool, is_resumable, record_rest.is_some()) };
        output.note.say("cut", format!("The result was cut to fit {budget} bytes: {what}{advice}"));
        cutoff = Cutoff { next, record_rest, is_part: true };
        break;
    }
    if output.is_error {
        cutoff = Cutoff { is_part: cutoff.is_part, ..Cutoff::default() };
    }
    structured::fit(output, budget, cutoff.is_part);
    cutoff
}

const HAS_CHANGED: &str = "The answer has changed since the part before, so something may be missed \
    or repeated. To be sure, start again.";

/// What a block lost, and where the rest starts.
struct Cut {
    what: String,
    next: Option<PartStart>,
    record_rest: Option<PartStart>,
}

/// Makes `block` the part of itself that starts at `from` and fits `room`.
#[cold]
fn fit(
    block: &mut Content,
    tool: &Definition,
    number: usize,
    from: Option<PartStart>,
    room: usize,
    note: &mut Note,
) -> Option<Cut> {
    let (Content::Json(text) | Content::Text(text)) =
        std::mem::replace(block, Content::Text(String::new()))
    else {
        return None;
    };
    let mut at = from.unwrap_or(PartStart { block: number, ..PartStart::default() });
    let is_json = text.trim_start().starts_with(['{', '[']);
    let Some(outline) = is_json.then(|| Outline::of(&text).ok()).flatten() else {
        return fit_text(block, &text, at, room, note);
    };
    let all = Records::find(outline.root(&text), tool.list_shaping());
    let items: Vec<_> = all.place.items().map(|item| item.raw).collect();
    let identity = all.identity(tool.list_shaping()).swap_remove(0);
    let anchor = |skipped: usize| {
        let last = items.get(skipped.checked_sub(1)?)?;
        Some(digest(last.field(&identity).unwrap_or(*last).0))
    };
    let list = digest(all.place.0);
    if at.bytes == 0 && at.records > 0 && at.answer != list {
        let mut found = (1..=items.len()).filter(|&skipped| anchor(skipped) == at.anchor);
        match (found.next(), found.next()) {
            (Some(skipped), None) => {
                at.records = skipped;
                let so = "This part starts after the last record that was shown.";
                note.say(CHANGED, format!("The answer has changed since the part before. {so}"));
            }
            _ => note.say(CHANGED, HAS_CHANGED),
        }
    }
    if at.is_one_record {
        let record = items.get(at.records).map_or("", |record| record.0);
        return fit_text(block, record, at, room, note);
    }
    let rest = match at.records {
        _ if !all.place.is_list() => all.answer.0.to_owned(),
        skipped => all.with(items.get(skipped..).unwrap_or_default()),
    };
    if at.bytes > 0 {
        return fit_text(block, &rest, at, room, note);
    }
    if rest.len() <= room {
        *block = Content::Json(rest);
        return None;
    }
    let Some(cut) = budget::cut_json(&Records::at(Raw(&rest).into(), all.path.clone()), room)
    else {
        return fit_text(block, &rest, PartStart { answer: 0, ..at }, room, note);
    };
    let after = |kept: usize| {
        let records = at.records + kept;
        let next = PartStart { records, answer: list, anchor: anchor(records), ..at };
        Some(next).filter(|_| records < items.len())
    };
    let within = |whole: &str, shown: &str, is_one_record| PartStart {
        bytes: common_start(whole, shown),
        answer: digest(whole),
        is_one_record,
        ..at
    };
    let (next, record_rest) = match cut.kept {
        budget::Kept::Records(kept) => (after(kept), None),
        budget::Kept::Shortened(first) => {
            (after(1), Some(within(items[at.records].0, &first, true)))
        }
        budget::Kept::Start => (Some(within(&rest, &cut.text, false)), None),
    };
    *block = Content::Json(cut.text);
    Some(Cut { what: cut.what, next, record_rest })
}

fn fit_text(
    block: &mut Content,
    text: &str,
    at: PartStart,
    room: usize,
    note: &mut Note,
) -> Option<Cut> {
    let answer = digest(text);
    if at.bytes > 0 && at.answer != answer || at.bytes == 0 && at.records > 0 && at.answer != 0 {
        note.say(CHANGED, HAS_CHANGED);
    }
    let (total, start) = (text.len(), text.floor_char_boundary(at.bytes));
    let end = start + budget::text_end(&text[start..], room);
    *block = Content::Text(text[start..end].to_owned());
    let what = match start {
        0 => format!("only the first {end} of {total} bytes are shown."),
        _ => format!("only bytes {start} to {end} of {total} are shown."),
    };
    if end == total {
        if start > 0 {
            note.say("part", format!("This is the text's end, from byte {start} of {total}."));
        }
        return None;
    }
    Some(Cut { what, next: Some(PartStart { bytes: end, answer, ..at }), record_rest: None })
}

/// How many bytes of `whole` are shown unchanged at the start of `shown`.
fn common_start(whole: &str, shown: &str) -> usize {
    let same = whole.bytes().zip(shown.bytes()).take_while(|(one, other)| one == other).count();
    whole.floor_char_boundary(same)
}

fn advice(tool: &Definition, is_resumable: bool, has_record_rest: bool) -> &'static str {
    match (tool.effect, &tool.shaping) {
        _ if is_resumable && has_record_rest => {
            " Called with `rest` as its arguments, this tool gives the rest of that record's JSON text."
        }
        (Effect::Read, Some(_)) => " Naming only what you need in `fields` may make it shorter.",
        (Effect::Read, None) if is_resumable => "",
        (Effect::Read, None) => " Ask for less.",
        _ => {
            " The call itself succeeded: do not repeat it. Ask for the rest with a tool that reads."
        }
    }
}

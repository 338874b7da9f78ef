//! The steps that every result goes through: its fields, the budget, its structured form.

use serde_json::{Map, Value, json};

use super::raw::{self, Raw};
use super::records::Records;
use super::{DATA, FIELDS, budget, fields, omit};
use crate::output::{Content, Output};
use crate::tables::{Effect, Shaping, Tool};

/// The block after the answer holds its headers, which a model needs most when the answer is cut.
const HEADERS_ALLOWANCE: usize = 4096;

/// Takes the server's own `fields` out of the arguments, so that it is never sent.
pub(crate) fn take_fields(tool: &Tool, arguments: &mut Map<String, Value>) -> Option<Vec<String>> {
    tool.shaping.as_ref()?;
    let names = arguments.shift_remove(FIELDS)?;
    let names = names.as_array()?.iter().filter_map(Value::as_str);
    // An empty list is how some models leave an argument out.
    Some(names.map(str::to_owned).collect::<Vec<_>>()).filter(|names| !names.is_empty())
}

/// Shapes a result and holds it to the budget. Notes on what was done follow its other blocks.
pub(crate) fn apply(
    output: &mut Output,
    tool: &Tool,
    fields: Option<&[String]>,
    budget: Option<usize>,
) {
    let mut notes = Vec::new();
    if let Some(shaping) = tool.shaping.as_ref().filter(|_| !output.is_error) {
        notes.extend(output.content.first_mut().and_then(|answer| shape(answer, shaping, fields)));
    }
    if let Some(budget) = budget {
        let cuts = hold_to(budget, &mut output.content, tool);
        notes.extend(cuts.first().map(|cut| {
            let later = match cuts.len() - 1 {
                0 => String::new(),
                more => format!(" So were {more} later blocks."),
            };
            let advice = if output.is_error { "" } else { how_to_ask_for_less(tool) };
            format!("The result was cut to fit {budget} bytes: {cut}{later}{advice}")
        }));
    }
    if !tool.output_schema.is_empty() && !output.is_error && output.structured.is_none() {
        output.structured = Some(structured(output.content.first()));
    }
    output.content.extend(notes.into_iter().map(Content::Text));
}

/// Applies `fields`, or shortens a long list. Returns a note if the caller needs one.
fn shape(answer: &mut Content, shaping: &Shaping, fields: Option<&[String]>) -> Option<String> {
    let Content::Json(text) = answer else {
        return fields.map(|_| "`fields` was not applied: the answer is not JSON.".to_owned());
    };
    if fields.is_none() && text.len() <= omit::LONG_LIST {
        return None;
    }
    let compact = match raw::compact(text) {
        Ok(compact) => compact,
        Err(error) => {
            *answer = Content::Text(std::mem::take(text));
            return Some(format!("The answer is not valid JSON ({error}), so it was not shaped."));
        }
    };
    let records = Records::find(Raw(&compact), Some(shaping));
    let identity = records.identity(shaping);
    let (shaped, note) = match fields {
        Some(fields) => fields::keep(&records, fields, &identity),
        None => omit::large_fields(&records, &identity)?,
    };
    *text = shaped;
    note
}

/// Shares the budget among the text blocks, first come first served. Returns what each lost.
fn hold_to(budget: usize, content: &mut [Content], tool: &Tool) -> Vec<String> {
    let mut cuts = Vec::new();
    let mut left = budget;
    for (position, block) in content.iter_mut().enumerate() {
        let room = if position == 1 { left.max(HEADERS_ALLOWANCE) } else { left };
        if let Content::Json(text) = block
            && text.len() > room
        {
            match fit_json(text, room, tool) {
                Some((fitted, cut)) => {
                    *text = fitted;
                    cuts.extend(cut);
                }
                None => *block = Content::Text(std::mem::take(text)),
            }
        }
        if let Content::Json(text) | Content::Text(text) = block {
            cuts.extend((text.len() > room).then(|| budget::cut_text(text, room)));
            left = left.saturating_sub(text.len());
        }
    }
    cuts
}

/// JSON that fits, and what was cut from it, if more than white space.
fn fit_json(text: &str, room: usize, tool: &Tool) -> Option<(String, Option<String>)> {
    let compact = raw::compact(text).ok()?;
    if compact.len() <= room {
        return Some((compact.into_owned(), None));
    }
    let (fitted, cut) =
        budget::cut_json(&Records::find(Raw(&compact), tool.shaping.as_ref()), room)?;
    Some((fitted, Some(cut)))
}

fn how_to_ask_for_less(tool: &Tool) -> &'static str {
    match (tool.effect, &tool.shaping) {
        (Effect::Read, Some(_)) => {
            " Ask for less: name only what you need in `fields`, or use the tool's page size or filters."
        }
        (Effect::Read, None) => " Ask for less, with the tool's page size or filters.",
        _ => {
            " The call itself succeeded: do not repeat it. Ask for the rest with a tool that reads."
        }
    }
}

/// The answer as an object, which the protocol wants of every success of a tool that has an
/// output schema. That schema requires nothing, so an answer with no JSON is an empty one.
fn structured(answer: Option<&Content>) -> Value {
    let parsed = match answer {
        Some(Content::Json(text)) => serde_json::from_str(text).ok(),
        _ => None,
    };
    match parsed {
        Some(object @ Value::Object(_)) => object,
        Some(other) => json!({DATA: other}),
        None => json!({}),
    }
}

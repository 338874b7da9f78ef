//! One page of a list, for a program that gathers them all.

use std::collections::HashSet;

use super::page::{Keys, is_empty_envelope, records_of};
use super::{CHANGED, INCOMPLETE};
use crate::json::{self, Outline, Raw};
use crate::{Arguments, Content, Output, PENDING, Tool};

/// What follows a page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rest {
    /// The list is complete.
    Nothing,
    /// The same tool gives the next page for these arguments.
    Next(Arguments),
    /// The list cannot be known to be complete, for this reason.
    Unknown(String),
}

/// The ids of the records so far. They are kept whole, since short digests would collide in a long
/// list.
pub type Seen = HashSet<String>;

/// The records of a successful read under [`Context::whole`](crate::Context::whole), as the text of
/// a JSON list, and what follows them. The error says that the answer holds no list.
pub fn page_of(tool: &Tool, output: &Output, seen: &mut Seen) -> Result<(String, Rest), String> {
    let no_list = || format!("The answer of {} holds no list of records.", tool.name());
    if output.note.get(PENDING).is_some() {
        let why = "The API has only accepted the request, and has no records yet.";
        return Ok(("[]".into(), Rest::Unknown(why.into())));
    }
    let text = output.as_text().ok_or_else(no_list)?;
    let outline = Outline::of(text).map_err(|_| no_list())?;
    let (records, is_record) = records_of(outline.root(text), tool.definition());
    let pages = tool.definition().paging.is_some();
    let list = match records.place {
        place if place.is_list() && (!is_record || output.note.next().is_some()) => place.raw.0,
        _ if pages && (is_empty_envelope(records.answer.raw) || output.status == Some(204)) => "[]",
        _ => return Err(no_list()),
    };
    let identity = records.identity(tool.definition().list_shaping()).swap_remove(0);
    let items: Vec<_> = records.place.items().map(|item| item.raw).collect();
    let mut ids = items.iter().filter_map(|item| item.field(&identity));
    if Keys::of(&items, &identity).are_ids && !ids.all(|id| seen.insert(id.0.into())) {
        let why = "A record came twice, so the list has moved or has no order.";
        return Ok((list.to_owned(), Rest::Unknown(why.into())));
    }
    Ok((list.to_owned(), rest(output)))
}

fn rest(output: &Output) -> Rest {
    const DOUBTS: [&str; 3] = [INCOMPLETE, CHANGED, "cut"];
    if let Some(why) = DOUBTS.into_iter().find_map(|name| output.note.get(name)?.as_str()) {
        return Rest::Unknown(why.to_owned());
    }
    match (output.note.next(), &output.content[..]) {
        (Some(next), _) => Rest::Next(next.clone()),
        (None, [_, .., Content::Json(note)]) => foreign_rest(note),
        (None, _) => Rest::Nothing,
    }
}

/// What follows a page, according to the note of another toolsmith server.
fn foreign_rest(note: &str) -> Rest {
    let Ok(note) = json::compact(note) else { return Rest::Nothing };
    let note = Raw(&note);
    let doubt = [INCOMPLETE, CHANGED].into_iter().find_map(|name| note.get(name)?.as_str());
    let is_shortened = note.get("rest").is_some();
    match (doubt, note.get("next").filter(|next| next.is_object()).map(Arguments::of)) {
        (Some(why), _) => Rest::Unknown(why.into_owned()),
        _ if is_shortened => Rest::Unknown("The other server cut a record short.".into()),
        (None, Some(Ok(next))) => Rest::Next(next),
        (None, _) => Rest::Nothing,
    }
}

//! Holds an answer to its document, and to the budget.

use std::collections::HashMap;

use serde_json::Value;
use toolsmith_engine::json::{Raw, compact};
use toolsmith_engine::{answer_faults, media_type};
use toolsmith_runtime::tables::records::{Structure, identity};
use toolsmith_runtime::tables::words::split;
use toolsmith_runtime::tables::{FIELDS, media};
use toolsmith_runtime::{Arguments, Content, Output};

use super::meter::Caller;
use super::read::Read;
use super::report::{Finding, Mend, Rule};
use crate::lower::DocumentedAnswer;

/// The most names that `fields` takes.
const MOST_FIELDS: usize = 50;
/// The last words of the fields that tell a reader which record it has.
const LABELS: [&str; 6] = ["name", "title", "number", "state", "status", "type"];

/// The ways in which a successful answer is not what the document says, each as a clause.
pub(super) fn differences(read: &Read<'_>, output: &Output) -> Vec<String> {
    let Some(status @ 200..300) = output.status else { return Vec::new() };
    let answers = &read.documented.answers;
    let with = |wanted: &str| answers.iter().find(|answer| answer.status == wanted);
    let Some(documented) = with(&status.to_string())
        .or_else(|| with("2XX"))
        .or_else(|| with("default"))
        // A tool is made from the first, whatever status the API gives it.
        .or(answers.first().filter(|_| status == 200))
    else {
        return Vec::new();
    };
    if documented.media_types.is_empty() || status == 204 || *read.row.operation.method == *"HEAD" {
        return Vec::new();
    }
    let given = media::essence(media_type(&output.headers));
    let text = match output.content.first() {
        // This is what the engine puts in the place of no body.
        Some(Content::Text(text)) if *text == format!(r#"{{"status":{status}}}"#) => {
            let promises_json = documented.media_types.iter().all(|name| media::is_json(name));
            return Vec::from_iter(
                promises_json.then(|| "it is empty, where JSON is documented".to_owned()),
            );
        }
        _ if !allows(documented, given) => {
            let is_plain = given.len() <= 80 && given.bytes().all(|byte| byte.is_ascii_graphic());
            let given =
                if given.contains('/') && is_plain { given } else { "of no known media type" };
            return vec![format!("it is {given}, and not {}", documented.media_types.join(" or "))];
        }
        Some(Content::Json(text)) => text,
        _ => return Vec::new(),
    };
    let Ok(mut text) = compact(text) else { return vec!["it is not valid JSON".to_owned()] };
    if !read.documented.can_say_null
        && let Ok(mut value) = serde_json::from_str(&text)
    {
        remove_null_members(&mut value);
        text = value.to_string().into();
    }
    // A schema of bytes says nothing of a file that happens to be JSON.
    let schema = documented.schema.as_deref().filter(|schema| !is_file(schema));
    let faults = schema.and_then(|schema| answer_faults(schema, &text)).unwrap_or_default();
    faults.into_iter().map(|fault| fault.replacen("The answer ", "it ", 1)).collect()
}

fn allows(documented: &DocumentedAnswer, given: &str) -> bool {
    let is_alike = |name: &String| {
        media::allows(name, given)
            || media::is_json(name) && media::is_json(given)
            || media::essence(name) == "application/octet-stream"
    };
    documented.media_types.iter().any(is_alike) || documented.schema.as_deref().is_some_and(is_file)
}

fn is_file(schema: &str) -> bool {
    let has =
        |keyword, value: &str| Raw(schema).get(keyword).is_some_and(|it| it.0.contains(value));
    has("format", "binary") || has("contentMediaType", "octet-stream")
}

/// The JSON parser has bounded the depth of this recursion.
fn remove_null_members(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_null_members),
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(remove_null_members);
        }
        _ => {}
    }
}

/// A finding if the page that a model gets for these arguments is cut. `whole` is the same page for
/// a script, and `records` its list.
pub(super) async fn too_large(
    read: &Read<'_>,
    caller: &Caller,
    arguments: &Arguments,
    whole: &Output,
    records: &str,
) -> Option<Finding> {
    let budget = caller.budget();
    let is_cut = |output: &Output| output.note.get("cut").is_some();
    let size = compact(whole.as_text()?).ok()?.len();
    // A structured result's note takes up to a quarter of the budget. A large record may hold a small
    // list, of which it is no page.
    let may_be_cut = budget > 0 && size > budget / 4 * 3 && records.len() > size / 2;
    if !may_be_cut || !is_cut(&caller.call_as_a_model(arguments.clone()).await) {
        return None;
    }
    let message = format!("the page that a model gets by default is cut to fit {budget} bytes");
    let fields = small_fields(read, Raw(records), budget / 4 * 3);
    if !fields.is_empty() {
        let mut arguments = arguments.clone();
        arguments.insert(FIELDS, &fields.clone().into());
        let slim = caller.call_as_a_model(arguments).await;
        if !slim.is_error && !is_cut(&slim) {
            return Some(
                Finding::new(Rule::TooLarge, read, message).mended_by(Mend::Fields(fields)),
            );
        }
    }
    Some(Finding::new(
        Rule::TooLarge,
        read,
        format!("{message}: give the list a smaller default size"),
    ))
}

/// The fields that fit `room` together: those that label a record, then those that differ between
/// records, the smallest first. A name that the document does not have may be the key of a map, which
/// is data, so it is never among them.
fn small_fields(read: &Read<'_>, records: Raw<'_>, mut room: usize) -> Vec<String> {
    let Some(shaping) = &read.row.definition.shaping else { return Vec::new() };
    let mut columns = HashMap::<_, Vec<_>>::new();
    for (name, value) in records.items().flat_map(|record| record.members()) {
        columns.entry(name).or_default().push(value);
    }
    let own = records.items().next().and_then(|record| identity(&record.members(), None));
    let usual = LABELS.into_iter().chain(["id"]).filter(|name| !shaping.returns.contains(name));
    let mut fields = Vec::new();
    for (order, name) in shaping.returns.iter().chain(usual).enumerate() {
        let Some(values) = columns.get(name) else { continue };
        let bytes: usize =
            values.iter().map(|value| name.len() + value.0.len() + r#""":,"#.len()).sum();
        let is_label = split(name).last().is_some_and(|word| LABELS.contains(&&*word))
            && values.iter().all(|value| !value.is_object() && !value.is_list());
        let is_constant = values.windows(2).all(|pair| pair[0] == pair[1]);
        fields.push(((own.as_deref() != Some(name), !is_label, is_constant, bytes), order, name));
    }
    fields.sort_unstable();
    fields.retain(|&((.., bytes), ..)| room.checked_sub(bytes).map(|left| room = left).is_some());
    fields.truncate(MOST_FIELDS);
    fields.sort_unstable_by_key(|(_, order, _)| *order);
    fields.into_iter().map(|(.., name)| name.to_owned()).collect()
}

//! A 202 is no outcome. The note says so, with the call that tells how the work stands.

use serde_json::{Value, json};

use crate::json::has_many_digits;
use crate::{Arguments, Context, Output, PENDING, Tool};
use toolsmith_tables::Effect;

/// The headers that may say where to ask. `Location` is last, as it may be the eventual result's.
const HEADERS: [&str; 3] = ["azure-asyncoperation", "operation-location", "location"];

/// Whether the API has only accepted the request. A 201 says so if it has applied the preference
/// `respond-async` of RFC 7240: what it created is then the task, and not its result.
pub(super) fn is_receipt(output: &Output) -> bool {
    let is_async = || {
        let applied = output.headers.get_all("preference-applied").iter();
        let mut applied =
            applied.filter_map(|value| value.to_str().ok()).flat_map(|all| all.split(','));
        applied.any(|preference| preference.trim().eq_ignore_ascii_case("respond-async"))
    };
    output.status == Some(202) || output.status == Some(201) && is_async()
}

#[cold]
pub(super) fn note(context: &Context, tool: &Tool, arguments: &Arguments, output: &mut Output) {
    let read = HEADERS.into_iter().find_map(|header| {
        let url = output.headers.get(header)?.to_str().ok()?;
        tool.parts.links.as_ref()?.read_at(context, arguments, url)
    });
    let advice = match (&read, tool.effect()) {
        (Some(_), _) => "To see how it stands, call the tool `name` with `arguments`.",
        (None, Effect::Read) => "Ask again later.",
        (None, _) => "Do not send it again: check on it with a tool that reads.",
    };
    let message =
        format!("The API has only accepted this: it is not done, and may yet fail. {advice}");
    let mut pending = json!({"message": message});
    if let Some((read, arguments)) = read {
        pending["name"] = read.name().into();
        pending["arguments"] = arguments.iter().map(|(name, text)| (name, exact(text))).collect();
    }
    output.note.set(PENDING, pending);
}

/// A value that would lose digits goes as JSON text, which the check of arguments converts back.
fn exact(text: &str) -> Value {
    let value = text.parse::<Value>().ok();
    let is_exact = |value: &Value| !has_many_digits(text) || value.to_string().as_str().eq(text);
    value.filter(is_exact).unwrap_or_else(|| text.into())
}

//! What the document says of each status, where that is more than the status's own name.

use toolsmith_runtime::tables::words::split;
use toolsmith_runtime::tables::{List, Status};

use crate::load::Site;
use crate::lower::prose;

const LONGEST: usize = 200;
/// The words of statuses' names, and of the descriptions that documents write by rote.
#[rustfmt::skip]
const ROTE: [&str; 76] = [
    "a", "accepted", "allowed", "an", "api", "auth", "authentication", "bad", "body", "client",
    "conflict", "content", "created", "default", "description", "empty", "entity", "error", "errors",
    "failed", "failure", "forbidden", "format", "found", "gateway", "generic", "gone", "has", "http",
    "implemented", "input", "internal", "invalid", "is", "large", "many", "media", "method", "modified",
    "moved", "no", "not", "occurred", "of", "ok", "on", "operation", "or", "payload", "permanently",
    "related", "request", "requests", "required", "requires", "resource", "response", "returned",
    "returns", "server", "service", "succeeded", "success", "successful", "successfully", "the", "to",
    "too", "type", "unauthorized", "unavailable", "unexpected", "unprocessable", "unsupported",
    "validation", "was",
];

pub(crate) fn statuses(operation: &Site<'_>) -> List<Status> {
    let mut statuses = Vec::new();
    for (code, written) in operation.members_of("responses") {
        let code = code.to_ascii_uppercase();
        let answer = written.follow().unwrap_or_else(|_| written.clone());
        // Such an answer speaks for itself.
        let has_body =
            answer.members_of("content").next().is_some() || answer.get("schema").is_some();
        if code.len() != 3 || has_body && matches!(&*code, "200" | "201" | "2XX") {
            continue;
        }
        let said = written.text("description").or_else(|| answer.text("description"));
        let said = said.unwrap_or_default();
        if split(&said).any(|word| !ROTE.contains(&word.as_str()) && word != code) {
            let meaning = prose::plain(&said, LONGEST).replace('\n', " ");
            statuses.push(Status { code: code.into(), meaning: meaning.into() });
        }
    }
    statuses.into()
}

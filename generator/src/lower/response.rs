//! What an operation's successful answers say: what to accept, and what comes back.

use indexmap::IndexSet;
use openapiv3::{MediaType, Operation, ReferenceOr, Response, Schema};
use toolsmith_runtime::tables::Texts;

use super::media::{self, Kind};

/// Headers that are shown anyway, say nothing to a model, or may hold a credential.
const UNLISTED_HEADERS: [&str; 13] = [
    "link",
    "location",
    "retry-after",
    "authorization",
    "set-cookie",
    "connection",
    "content-encoding",
    "content-type",
    "date",
    "server",
    "transfer-encoding",
    "vary",
    "access-control-allow-origin",
];

fn responses(operation: &Operation) -> impl Iterator<Item = &Response> {
    let all = operation.responses.responses.values().chain(&operation.responses.default);
    all.filter_map(ReferenceOr::as_item)
}

/// The JSON among an answer's media types.
fn json(response: &Response) -> Option<(&String, &MediaType)> {
    response
        .content
        .iter()
        .filter(|(name, _)| Kind::of(name).is_json())
        .min_by_key(|(name, _)| Kind::of(name))
}

/// The `Accept` header: JSON where an answer offers it, else all that it offers.
pub(super) fn accept(operation: &Operation) -> String {
    let mut names = IndexSet::new();
    for response in responses(operation) {
        match json(response) {
            Some((name, _)) => names.extend(media::concrete(name)),
            None => names.extend(response.content.keys().filter_map(|name| media::concrete(name))),
        }
        // Naming the others would shut out what a range allows.
        if json(response).is_none() && response.content.keys().any(|name| name.contains('*')) {
            return String::new();
        }
    }
    Vec::from_iter(names).join(", ")
}

pub(super) fn headers(operation: &Operation) -> Texts {
    let mut seen: IndexSet<String> = UNLISTED_HEADERS.into_iter().map(Into::into).collect();
    let names = responses(operation).flat_map(|response| response.headers.keys());
    names.filter(|name| seen.insert(name.to_ascii_lowercase())).collect()
}

/// The schema of the first answer in JSON.
pub(super) fn schema(operation: &Operation) -> Option<&ReferenceOr<Schema>> {
    responses(operation).find_map(|response| json(response)?.1.schema.as_ref())
}

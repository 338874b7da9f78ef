//! What an operation's successful answers say: what to accept, and what comes back.

use indexmap::IndexSet;
use openapiv3::{MediaType, Operation, ReferenceOr, Response, Schema, StatusCode};
use toolsmith_runtime::tables::{Location, Parameter, Texts};

use super::media::{self, Kind};
use super::schema::{Schemas, Types};
use super::wire::{self, Input, Place};

/// The signs of a media type that holds what the JSON does in bytes, or that never ends.
const OF_NO_USE: [&str; 6] = ["protobuf", "cbor", "msgpack", "smile", "stream=", "event-stream"];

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

/// The argument by which a read asks for another media type, if its answers offer several.
pub(super) fn choice(operation: &Operation, schemas: &mut Schemas<'_>) -> Option<Input> {
    let mut offered: Vec<String> =
        responses(operation).flat_map(|response| response.content.keys().cloned()).collect();
    for parameter in operation.parameters.iter().filter_map(ReferenceOr::as_item) {
        if let openapiv3::Parameter::Header { parameter_data, .. } = parameter
            && parameter_data.name.eq_ignore_ascii_case("accept")
        {
            let declared = wire::parameter(parameter, schemas).edge;
            offered.extend(
                schemas.values(&declared).iter().filter_map(|one| one.as_str().map(Into::into)),
            );
        }
    }
    let mut seen = IndexSet::new();
    // ASP.NET lists each JSON answer under two more names.
    if offered.iter().any(|name| media::essence(name) == "text/json") {
        seen.extend(["text/json".to_owned(), "text/plain".to_owned()]);
    }
    let offered: Vec<_> = (offered.iter().filter_map(|name| media::concrete(name)))
        .filter(|name| !OF_NO_USE.iter().any(|sign| name.contains(sign)))
        .filter(|name| seen.insert(media::essence(name)))
        .collect();
    let usual = accept(operation);
    let is_asked_anyway =
        |name: &&str| Kind::of(name).is_json() && usual.split(", ").any(|one| one == *name);
    if offered.len() < 2 || offered.iter().all(is_asked_anyway) {
        return None;
    }
    let mut edge = schemas.one_of(Types::STRING, offered.iter().copied());
    edge.notes.describe(Some("The media type to answer in."));
    edge.notes.default = offered.contains(&usual.as_str()).then(|| usual.into());
    let row = Parameter { name: "accept".into(), location: Location::Header, ..Parameter::EMPTY };
    Some(Input { name: "accept".into(), place: Place::Header, required: false, edge, row })
}

pub(super) fn headers(operation: &Operation) -> Texts {
    let mut seen: IndexSet<String> = UNLISTED_HEADERS.into_iter().map(Into::into).collect();
    let names = responses(operation).flat_map(|response| response.headers.keys());
    names.filter(|name| seen.insert(name.to_ascii_lowercase())).collect()
}

/// The redirects that are the operation's answer. Beside a 2xx, a declared 301, 307 or 308 only
/// warns that the resource may have moved.
pub(super) fn redirects(operation: &Operation) -> Texts {
    let statuses = || operation.responses.responses.keys();
    let has_success = statuses()
        .any(|status| matches!(status, StatusCode::Code(200..300) | StatusCode::Range(2)));
    let is_answer = |status: &&StatusCode| match status {
        StatusCode::Code(300 | 302 | 303) => true,
        StatusCode::Code(301 | 307 | 308) => !has_success,
        _ => false,
    };
    statuses().filter(is_answer).map(ToString::to_string).collect()
}

/// The schema of the first answer in JSON.
pub(super) fn schema(operation: &Operation) -> Option<&ReferenceOr<Schema>> {
    responses(operation).find_map(|response| json(response)?.1.schema.as_ref())
}

/// Whether an answer declares a `Link` header.
pub(super) fn has_link(operation: &Operation) -> bool {
    let mut names = responses(operation).flat_map(|response| response.headers.keys());
    names.any(|name| name.eq_ignore_ascii_case("link"))
}

/// False if every answer is said to be empty, or something else.
pub(super) fn may_be_json(operation: &Operation) -> bool {
    let answers = &operation.responses.responses;
    answers.is_empty()
        || answers.iter().any(|(status, answer)| {
            let Some(answer) = answer.as_item() else { return true };
            let is_open = answer.content.keys().all(|name| name.contains('*'));
            json(answer).is_some()
                || is_open && !matches!(status, StatusCode::Code(204 | 205 | 300..))
        })
}

/// Whether every answer has a status that allows no body. A 200 with no content declared often has
/// some.
pub(super) fn is_bodiless(operation: &Operation) -> bool {
    let mut statuses = operation.responses.responses.keys().peekable();
    statuses.peek().is_some()
        && statuses.all(|status| matches!(status, StatusCode::Code(204 | 205 | 304)))
}

//! What a call does to the API's data: what its method says, or its name or its summary if they
//! say more.

use toolsmith_runtime::Effect;

use super::summary::Summary;
use super::verbs::{Meaning, Name, Verb};
use crate::normalise::Operation;

pub(super) fn of_method(method: &str) -> Effect {
    match method {
        "GET" | "HEAD" | "OPTIONS" | "TRACE" | "QUERY" => Effect::Read,
        "DELETE" => Effect::Delete,
        _ => Effect::Write,
    }
}

/// The effect of an operation that states none. Words make it stronger, never weaker.
pub(super) fn inferred(operation: &Operation<'_>) -> Effect {
    let (by_method, named) = (of_method(&operation.method), meaning(operation));
    let summary = Summary::of(operation);
    let told = match by_method {
        Effect::Read => change_by_a_read(operation, named, &summary),
        _ => summary.opening().filter(|_| named.is_none()).map(|verb| verb.meaning),
    };
    named.max(told).map_or(by_method, |meaning| meaning.effect().max(by_method))
}

/// What an operation with a read's method changes. Weak signs count only if nothing says it reads.
fn change_by_a_read(
    operation: &Operation<'_>,
    named: Option<Meaning>,
    summary: &Summary,
) -> Option<Meaning> {
    let (id, path) = names(operation);
    let is_named_as_read = named == Some(Meaning::Reads);
    // A generated `getStar` only repeats the method.
    let is_plain = id.verb().or(path.verb()).is_some_and(|verb| verb.word != "get");
    if summary.says_it_reads() || is_named_as_read && is_plain {
        return summary.stated_change(is_named_as_read);
    }
    let doubtful = id.doubtful_change().or(path.doubtful_change()).filter(|_| !is_named_as_read);
    let other = (!is_named_as_read && summary.opens_with_other_verb()).then_some(Meaning::Changes);
    // `getUpdateSchedule`, "Update schedule"
    let opening = summary.opening().filter(|verb| !(is_named_as_read && id.has(verb.word)));
    let [opening, doubtful] = [opening, doubtful].map(|verb| verb.map(|verb| verb.meaning));
    let signs = [summary.stated_change(false), opening, doubtful, other];
    signs.into_iter().max().flatten()
}

/// Whether its name has a verb that reads, or one that does more. `None` if it has no verb.
pub(super) fn is_named_as_a_read(operation: &Operation<'_>) -> Option<bool> {
    // In `transferEventList` the first word is a noun.
    let id = names(operation).0;
    let lists = id.last_word().is_some_and(|last| matches!(last.word, "list" | "search"));
    Some(meaning(operation)? == Meaning::Reads || lists && id.verb().is_some_and(Verb::may_be_noun))
}

/// Whether it is a POST that only adds. The summary speaks for a name with no verb, and can take
/// back what the name says: `createLabel`, "Create or update a label".
pub(super) fn is_create(operation: &Operation<'_>, summary: Option<&str>) -> bool {
    let summary = summary.and_then(Name::of_summary);
    let told = summary.as_ref().and_then(Name::verb).map(|verb| verb.meaning);
    let named = meaning(operation);
    operation.method == "POST"
        && named.or(told) == Some(Meaning::Adds)
        && told <= Some(Meaning::Adds)
}

/// Whether it is a POST that is named like a read, and of which nothing says otherwise.
pub(super) fn sounds_like_a_read(operation: &Operation<'_>) -> bool {
    let (id, path) = names(operation);
    let creates = || operation.site.get("responses").is_some_and(|all| all.get("201").is_some());
    operation.method == "POST"
        && id.verb().or(path.last_word()).is_some_and(Verb::plainly_reads)
        && meaning(operation) == Some(Meaning::Reads)
        && !id.fetches_from_elsewhere()
        && !creates()
        && !Summary::of(operation).hints_at_a_change()
}

/// The stronger of what the operationId and the path say.
fn meaning(operation: &Operation<'_>) -> Option<Meaning> {
    let (id, path) = names(operation);
    let named = id.verb();
    let is_read = of_method(&operation.method) == Effect::Read;
    let in_path = match named {
        None if operation.id.is_none() => path.verb(),
        None => path.last_word(),
        // `getUser` at `/users/{id}/delete` deletes. `getSoftDelete` at `/soft-delete` does not,
        // nor does `previewPrune` at `/prune`.
        Some(verb) if verb.only_asks() => None,
        Some(verb) if is_read && !verb.may_echo_the_method() && verb.meaning == Meaning::Reads => {
            None
        }
        Some(_) => path.last_word().filter(|_| path.is_one_word()),
    };
    let in_path = in_path.filter(|verb| !(is_read && named.is_some() && verb.may_name_a_page()));
    named.into_iter().chain(in_path).map(|verb| verb.meaning).max()
}

/// The last part of the operationId, and the last part of the path that is no parameter.
fn names(operation: &Operation<'_>) -> (Name, Name) {
    let is_read = of_method(&operation.method) == Effect::Read;
    let id = operation.id.as_deref().unwrap_or_default().rsplit(['.', '/']).next();
    let path = operation.path.split(['?', '#']).next().unwrap_or_default();
    let is_format = |part: &str| ["json", "xml", "php", "do", "aspx", "cgi"].contains(&part);
    let is_word = |part: &&str| !part.is_empty() && !part.contains(['{', '}']) && !is_format(part);
    let last = path.rsplit(['/', ':', '.']).find(is_word);
    (Name::new(id.unwrap_or_default(), is_read), Name::new(last.unwrap_or_default(), is_read))
}

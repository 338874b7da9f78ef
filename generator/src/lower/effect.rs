//! What a call does to the API's data: what its method says, and what its name suggests.

use heck::ToSnakeCase;

use crate::config::Effect;
use crate::normalise::Operation;

const READS: &[&str] = &[
    "get", "list", "search", "find", "fetch", "read", "retrieve", "show", "describe", "query",
    "check", "count", "download", "export", "lookup", "view", "inspect", "info", "preview",
    "validate", "watch", "head", "is", "has", "can",
];
const WRITES: &[&str] = &[
    "create",
    "add",
    "update",
    "set",
    "edit",
    "modify",
    "patch",
    "put",
    "insert",
    "upsert",
    "replace",
    "rename",
    "move",
    "send",
    "submit",
    "upload",
    "enable",
    "disable",
    "activate",
    "deactivate",
    "start",
    "stop",
    "restart",
    "reboot",
    "reset",
    "cancel",
    "approve",
    "reject",
    "assign",
    "unassign",
    "subscribe",
    "unsubscribe",
    "logout",
    "rotate",
    "regenerate",
    "trigger",
    "execute",
    "save",
];
const DELETES: &[&str] = &[
    "delete",
    "remove",
    "destroy",
    "purge",
    "prune",
    "revoke",
    "erase",
    "wipe",
    "uninstall",
    "terminate",
    "truncate",
];

pub(super) fn of_method(method: &str) -> Effect {
    match method {
        "GET" | "HEAD" | "OPTIONS" | "TRACE" | "QUERY" => Effect::Read,
        "DELETE" => Effect::Delete,
        _ => Effect::Write,
    }
}

/// The verb in an operation's name that suggests more than its method does, and what it suggests.
pub(super) fn suspected(operation: &Operation<'_>) -> Option<(String, Effect)> {
    let last_segment =
        || operation.path.rsplit('/').find(|one| !one.is_empty() && !one.contains('{'));
    let name = operation.id.as_deref().or_else(last_segment)?;
    let effect_of = |word: &str| {
        let verbs = [(READS, Effect::Read), (WRITES, Effect::Write), (DELETES, Effect::Delete)];
        verbs.into_iter().find(|(verbs, _)| verbs.contains(&word)).map(|(_, effect)| effect)
    };
    // The verb is in the last part of `admin.users.remove`, and first in `getDeleteStatus`.
    let words = name.rsplit(['.', '/']).next()?.to_snake_case();
    let mut verbs = words.split('_').filter_map(|word| Some((word, effect_of(word)?)));
    let (verb, effect) = verbs.next()?;
    // In `scale_set_list` the first is a noun.
    let ends_in_read = words.ends_with("_get") || words.ends_with("_list");
    let is_noun = ends_in_read && !words.starts_with(verb)
        || verb == "set" && !words.starts_with(verb) && verbs.next().is_some();
    (effect > of_method(&operation.method) && !is_noun).then(|| (verb.to_owned(), effect))
}

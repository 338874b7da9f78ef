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
    let (verb, effect) = words.split('_').find_map(|word| Some((word, effect_of(word)?)))?;
    // In `scale_set_list` and `system_update_view` it is a noun.
    let last = words.rsplit('_').next().and_then(effect_of);
    let is_noun = !words.starts_with(verb) && (verb == "set" || last == Some(Effect::Read));
    (effect > of_method(&operation.method) && !is_noun).then(|| (verb.to_owned(), effect))
}

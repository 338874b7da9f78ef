//! Words that APIs and their users swap for one another.
//!
//! Only the vocabulary of software at large belongs here. An API's own words go in its
//! operations' `x-mcp.keywords`.

use std::collections::HashMap;
use std::sync::LazyLock;

use toolsmith_tables::Effect;
use toolsmith_tables::words::{split, stem};

/// Spellings of one word.
const SAME: &[&str] = &[
    "admin administrator",
    "app application",
    "auth authentication authorization",
    "cert certificate",
    "config configuration",
    "db database",
    "dir directory folder",
    "doc document",
    "env environment",
    "id identifier",
    "info information",
    "msg message",
    "org organization organisation",
    "param parameter",
    "ref reference",
    "repo repository",
    "spec specification",
    "stats statistics",
    "sync synchronize",
    "var variable",
    "webhook hook",
];

/// Words for much the same action or thing.
const CLOSE: &[&str] = &[
    "create add new make",
    "get retrieve fetch read show view inspect describe see",
    "get list",
    "list enumerate browse show",
    "search find query lookup",
    "update edit modify change patch set",
    "delete remove destroy erase drop",
    "purge prune clear wipe",
    "start begin launch",
    "run execute trigger invoke",
    "stop halt terminate kill",
    "cancel abort stop",
    "pause suspend",
    "resume unpause",
    "restart reboot",
    "retry rerun",
    "enable activate",
    "disable deactivate",
    "check verify validate test",
    "send post submit",
    "attach link associate connect",
    "detach unlink disconnect",
    "assign grant",
    "copy duplicate clone",
    "move transfer",
    "restore recover undelete",
    "approve accept",
    "reject decline deny",
    "block ban",
    "subscribe watch follow",
    "login signin",
    "logout signout",
    "user account person people someone",
    "user member",
    "my me authenticated current",
    "settings configuration preferences options",
    "permission access rights",
    "status state",
    "status health",
    "statistics metrics usage",
    "image picture photo",
    "email mail",
    "latest newest recent last",
    "version revision",
    "bulk batch multiple",
    "details information",
    "comment note remark",
    "reply respond answer",
    "label tag",
    "team group",
    "organization company workspace tenant",
    "notification alert",
    "history log activity",
    "key token credential",
    "limit quota",
    "file document attachment",
    "link url",
    "favorite favourite bookmark",
    "difference diff compare",
    "import migrate",
    "export backup",
    "upgrade update",
    "undo revert rollback",
    "finish complete end",
];

const STATE_CHANGES: &str = "activate archive close configure deactivate disable enable hide mark \
    move mute pause rename reopen replace resize resolve resume";

/// Verbs that an API often has no operation for, after the plain verb that it has instead.
const KINDS: &[(&str, &str)] = &[
    ("get", "check download export find"),
    ("list", "count filter find search"),
    (
        "create",
        "allocate assign attach generate grant invite open post publish register send start \
         submit upload write",
    ),
    ("update", STATE_CHANGES),
    ("delete", "clear detach leave purge revoke uninstall wipe"),
];

const SAME_WEIGHT: f32 = 0.9;
const CLOSE_WEIGHT: f32 = 0.6;
const KIND_WEIGHT: f32 = 0.5;

/// The stems that may stand for this one, each with what it is worth beside the stem itself.
pub(super) fn related(term: &str) -> &'static [(String, f32)] {
    static RELATED: LazyLock<HashMap<String, Vec<(String, f32)>>> = LazyLock::new(|| {
        let mut related = HashMap::<_, Vec<_>>::new();
        for (groups, weight) in [(SAME, SAME_WEIGHT), (CLOSE, CLOSE_WEIGHT)] {
            for group in groups {
                let terms: Vec<_> = group.split(' ').map(stem).collect();
                for term in &terms {
                    let others = terms.iter().filter(|other| *other != term);
                    let entry = related.entry(term.clone()).or_default();
                    entry.extend(others.map(|other| (other.clone(), weight)));
                }
            }
        }
        for (plain, verbs) in KINDS {
            for verb in verbs.split(' ') {
                related.entry(stem(verb)).or_default().push((stem(plain), KIND_WEIGHT));
            }
        }
        related
    });
    RELATED.get(term).map_or(&[], Vec::as_slice)
}

/// The effect of what a query asks for, if it starts with a verb that leaves no doubt.
pub(super) fn intended_effect(query: &str) -> Option<Effect> {
    match split(query).next()?.as_str() {
        "get" | "list" | "show" | "view" | "fetch" | "retrieve" | "find" | "search" | "see"
        | "download" | "who" | "what" | "which" | "is" => Some(Effect::Read),
        "create" | "add" | "update" | "edit" | "modify" | "change" | "set" => Some(Effect::Write),
        "delete" | "remove" => Some(Effect::Delete),
        verb => STATE_CHANGES.split(' ').any(|change| change == verb).then_some(Effect::Write),
    }
}

/// Verbs that ask for data, and words that start a question about it.
const READS: &str = "backup browse check count describe display download dump enumerate export \
    extract fetch filter find get inspect list look lookup print query read retrieve search see \
    show view what which who";

/// Verbs that a delete may answer.
const REMOVALS: &str = "abort cancel clear delete destroy detach disable disconnect discard drop \
    erase forget kill leave prune purge remove reset revoke stop terminate unassign unblock unfollow \
    uninstall unlink unpin unregister unstar unsubscribe unwatch wipe";

/// Whether a query asks to read or to export. The verb that comes first decides, so `cancel export`
/// does not, and `list deleted files` does.
pub(super) fn asks_to_read(query: &str) -> bool {
    let is_among = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let words: Vec<_> = split(query).collect();
    let verb = words.iter().find(|word| is_among(READS, word) || is_among(REMOVALS, word));
    let also_removes = words.windows(2).any(|pair| match [&*pair[0], &*pair[1]] {
        ["get", "rid"] => true,
        ["and" | "or" | "then", second] => is_among(REMOVALS, second),
        _ => false,
    });
    // A query may name the thing first, as in `export delete`.
    let ends_in_removal = words.last().is_some_and(|word| is_among("delete remove", word));
    verb.is_some_and(|verb| is_among(READS, verb)) && !also_removes && !ends_in_removal
}

//! Words that APIs and their users swap for one another.
//!
//! Only the vocabulary of software at large belongs here. An API's own words go in its
//! operations' `x-mcp.keywords`.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::stem;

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
    "create register",
    "get retrieve fetch read show view inspect describe see",
    "get download",
    "get list",
    "list enumerate browse show",
    "search find query lookup",
    "list find",
    "update edit modify change patch set",
    "update replace",
    "update rename",
    "delete remove destroy erase drop",
    "delete purge prune clear wipe",
    "delete revoke",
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
    "user account person people",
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
];

const SAME_WEIGHT: f32 = 0.9;
const CLOSE_WEIGHT: f32 = 0.6;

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
        related
    });
    RELATED.get(term).map_or(&[], Vec::as_slice)
}

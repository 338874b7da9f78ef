//! An app's saved jobs as entries. A job has no route of its own, so that column lists the tools that
//! it calls: `job: issues_list=0 issues_edit=200`. No tool's name has a space or an `=`.

const PREFIX: &str = "job:";

/// SQL: the entry with the first alias is a job that calls the entry with the second.
macro_rules! calls {
    ($job:literal, $tool:literal) => {
        concat!(
            "(",
            $job,
            ".route LIKE 'job:%' AND ",
            $job,
            ".connector_id = ",
            $tool,
            ".connector_id AND ",
            $job,
            ".in_catalog AND ",
            $tool,
            ".in_catalog AND REPLACE(",
            $job,
            ".route, ' ' || ",
            $tool,
            ".name || '=', '') <> ",
            $job,
            ".route)"
        )
    };
}
pub(super) use calls;

/// SQL: the entry `e` is a job that calls a held tool.
macro_rules! calls_a_held_tool {
    () => {
        concat!(
            "(e.route LIKE 'job:%' AND EXISTS (SELECT 1 FROM entries callee
                JOIN tool_changes hold ON hold.entry_id = callee.id WHERE hold.status = 'held' AND ",
            $crate::store::jobs::calls!("e", "callee"),
            "))"
        )
    };
}
pub(super) use calls_a_held_tool;

/// The route of a job that calls these tools, each with its most calls if it changes things.
pub(crate) fn job_route<'a>(tools: impl Iterator<Item = (&'a str, Option<u64>)>) -> String {
    let calls = tools.map(|(name, most)| format!(" {name}={}", most.unwrap_or(0)));
    calls.fold(PREFIX.to_owned(), |route, call| route + &call)
}

/// The tools that a job of this route calls, each with its most writes. `None` if it is no job's.
pub(crate) fn job_calls(route: &str) -> Option<Vec<(&str, u64)>> {
    let calls = route.strip_prefix(PREFIX)?.split(' ').filter_map(|call| call.split_once('='));
    Some(calls.map(|(name, most)| (name, most.parse().unwrap_or(u64::MAX))).collect())
}

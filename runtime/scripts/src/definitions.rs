//! The three script tools, as a model is shown them.

use serde_json::json;

use toolsmith_engine::View;
use toolsmith_tables::{Definition, Effect, SCRIPT, WRITES, script_tool_name};

const LONGEST_SCRIPT: usize = 100_000;

/// Each description stands alone, since a caller or a host may have only one of the tools.
const FUNCTIONS: &str = "`await call(name, args)` gives a tool's whole answer, parsed; a failure \
    throws, with `status`, `code` and `body`. `await all(name, args)` gives the records of every \
    page, as one array. There are also `await sleep(ms)` and `console.log`, but no fetch or import. \
    Integers past 2^53 are BigInt.";

const FILES: &str = " For the shared folder there are `await readFile(path, as)`, where `as` is \
    'text', 'json' or 'base64', and `await writeFile(path, value)`, which makes a new file of a \
    string, or of any other value's JSON. With a third argument 'base64' it writes the \
    bytes that a string encodes.";

/// The tool's description, with the functions for files if the server shares a folder.
pub(super) fn describe(view: View<'_>, effect: Effect) -> String {
    let description = script_tool(effect).description;
    match view.folder() {
        Some(_) => description.replace(FUNCTIONS, &format!("{FUNCTIONS}{FILES}")),
        None => description.to_string(),
    }
}

pub(super) fn script_tool(effect: Effect) -> Definition {
    let (title, purpose, example) = match effect {
        Effect::Read => (
            "Run a script that reads",
            "calls this server's read tools, to count, filter or join many records in one call",
            "const rows = await all('list_orders', {state: 'open'}); return rows.filter(r => \
             r.total > 100).map(r => r.id)",
        ),
        Effect::Write => (
            "Run a script that writes",
            "calls this server's read and write tools, to make many changes in one call",
            "for (const {id} of await all('list_orders', {state: 'paid'})) await \
             call('edit_order', {id, state: 'sent'}), with writes {\"edit_order\": 50}",
        ),
        Effect::Delete => (
            "Run a script that deletes",
            "calls this server's read, write and delete tools, to remove many things in one call",
            "for (const {id} of await all('list_orders', {state: 'void'})) await \
             call('delete_order', {id}), with writes {\"delete_order\": 50}",
        ),
    };
    let mut schema = json!({
        "type": "object",
        "properties": {
            SCRIPT: {
                "type": "string",
                "maxLength": LONGEST_SCRIPT,
                "description": "The body of an async JavaScript function. What it returns is the result.",
            },
        },
        "required": [SCRIPT],
        "additionalProperties": false,
    });
    if effect != Effect::Read {
        schema["properties"][WRITES] = json!({
            "type": "object",
            "additionalProperties": {"type": "integer", "minimum": 0},
            "description": "Each tool that changes things, with the most calls that the script may make of it. \
                            Nothing is undone after an error: the note's `writes` says what was done.",
        });
        schema["required"] = json!([SCRIPT, WRITES]);
    }
    let description = format!("Runs JavaScript that {purpose}. {FUNCTIONS} Example: {example}");
    let row = Definition::EMPTY.name(script_tool_name(effect)).title(title);
    Definition {
        description: description.as_str().into(),
        input_schema: (&schema).into(),
        ..row.effect(effect).idempotent(effect == Effect::Read)
    }
}

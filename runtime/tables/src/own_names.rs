//! The names that the server takes for its own tools, arguments and members.

use serde_json::{Value, json};

use super::{Effect, Text};

pub const SEARCH_TOOL: &str = "search_tools";

/// The server's own tools. No operation may have one of these names.
pub const OWN_TOOLS: [&str; 7] = [
    SEARCH_TOOL,
    runner_name(Effect::Read),
    runner_name(Effect::Write),
    runner_name(Effect::Delete),
    script_tool_name(Effect::Read),
    script_tool_name(Effect::Write),
    script_tool_name(Effect::Delete),
];

/// The tool that runs the tools of this effect.
pub const fn runner_name(effect: Effect) -> &'static str {
    match effect {
        Effect::Read => "run_read_tool",
        Effect::Write => "run_write_tool",
        Effect::Delete => "run_delete_tool",
    }
}

/// The tool that runs the scripts of this effect.
pub const fn script_tool_name(effect: Effect) -> &'static str {
    match effect {
        Effect::Read => "run_read_script",
        Effect::Write => "run_write_script",
        Effect::Delete => "run_delete_script",
    }
}

/// The argument that holds a script's text.
pub const SCRIPT: &str = "script";
/// The argument that names the tools with which a script may change things.
pub const WRITES: &str = "writes";
/// The argument that chooses a record's fields.
pub const FIELDS: &str = "fields";
/// The argument that carries what `next` needs beside the operation's own arguments.
const RESUME: &str = "_resume";
/// The argument that names a file which is the whole body.
pub const BODY_FILE: &str = "_body_file";
/// The argument that names a new file for the answer.
pub const SAVE: &str = "_save";
/// The member of `structuredContent` that holds the note.
pub const NOTE: &str = "_note";
/// The member that names the fields left out of a long list.
pub const OMITTED_FIELDS: &str = "omittedFields";
/// The member that holds a bare list, where an object is needed.
pub const DATA: &str = "data";

/// The name of the server's argument for resuming a read, beside the tool's own `properties`.
pub fn resume_name(input_schema: &Value) -> Text {
    free_name(RESUME, input_schema)
}

/// The name of one of the server's arguments, with more underscores if the tool has that one too.
pub fn free_name(name: &str, input_schema: &Value) -> Text {
    let mut name = name.to_owned();
    while input_schema["properties"].get(&name).is_some() {
        name.insert(0, '_');
    }
    name.into()
}

/// The schema of the `fields` argument.
pub fn fields_schema() -> Value {
    json!({
        "type": "array",
        "items": {"type": "string"},
        "maxItems": 50,
        "description": "Return only these fields and the id, e.g. user.name",
    })
}

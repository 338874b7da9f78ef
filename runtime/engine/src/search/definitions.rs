//! The four tools that stand in for a long list.

use serde_json::{Value, json};

use super::suggest::services_sentence;
use crate::View;
use toolsmith_tables::{Definition, Effect, SEARCH_TOOL, runner_name};

pub(super) const DEFAULT_LIMIT: usize = 10;
pub(super) const MOST_MATCHES: usize = 50;
const MOST_NAMES: usize = 5;
const LONGEST_QUERY: usize = 500;
const LONGEST_NAME: usize = 200;

pub(super) fn search() -> Definition {
    let row = Definition::EMPTY.name(SEARCH_TOOL).title("Search tools").idempotent(true);
    Definition {
        input_schema: (&search_schema()).into(),
        ..row.null_omits(&["query", "service", "limit", "names"])
    }
}

pub(super) fn describe_search(view: View<'_>) -> String {
    format!(
        "Finds among the {} tools of {}. Search with a few keywords, a verb and a noun, such as \
         \"list users\" or \"delete file\". Each match has a signature and names the runner that \
         calls it. If a signature is cut (…) or leaves you unsure, pass the tool in `names` for its \
         whole description and input schema.{}{}",
        view.visible().count(),
        view.title.get().unwrap_or("this server"),
        view.folder().map_or("", |_| super::file_forms::LEGEND),
        services_sentence(view),
    )
}

pub(super) fn runner(effect: Effect) -> Definition {
    let (title, description) = match effect {
        Effect::Read => (
            "Run a tool that reads",
            "Runs a tool from search_tools whose effect is read. For a short answer, add `fields` \
             to its arguments: the names, from the match's `returns`, to keep in each record. A \
             dot reaches inside, as in \"user.name\".",
        ),
        Effect::Write => (
            "Run a tool that writes",
            "Runs a tool from search_tools whose effect is write: it creates or changes something.",
        ),
        Effect::Delete => (
            "Run a tool that deletes",
            "Runs a tool from search_tools whose effect is delete: it removes something.",
        ),
    };
    let row = Definition::EMPTY.name(runner_name(effect)).title(title).description(description);
    Definition {
        input_schema: (&runner_schema()).into(),
        ..row.effect(effect).idempotent(effect == Effect::Read).null_omits(&["arguments"])
    }
}

fn search_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "query": {
                "type": "string",
                "maxLength": LONGEST_QUERY,
                "description": "Keywords for one action.",
            },
            "service": {
                "type": "string",
                "maxLength": LONGEST_NAME,
                "description": "Search only this service. With no query, lists its tools.",
            },
            "limit": {
                "type": "integer",
                "minimum": 1,
                "maximum": MOST_MATCHES,
                "default": DEFAULT_LIMIT,
                "description": "How many matches to show.",
            },
            "names": {
                "type": "array",
                "items": {"type": "string", "maxLength": LONGEST_NAME},
                "maxItems": MOST_NAMES,
                "description": "Instead of a query: tools to show whole.",
            },
        },
        "additionalProperties": false,
    })
}

fn runner_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "name": {
                "type": "string",
                "maxLength": LONGEST_NAME,
                "description": "The tool's name.",
            },
            "arguments": {
                "type": "object",
                "additionalProperties": true,
                "description": "The tool's arguments, as its signature names them.",
            },
        },
        "required": ["name"],
        "additionalProperties": false,
    })
}

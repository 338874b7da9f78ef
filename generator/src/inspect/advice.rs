//! What is valid, but will confuse a model or a host.

use std::collections::{HashMap, HashSet};

use super::Row;
use crate::model::Model;

/// Hosts put the server's name before a tool's, and models take 64 characters in all.
const LONG_NAME: usize = 46;
const HUGE_TOKENS: usize = 4_000;
const MANY_ARGUMENTS: usize = 40;
const POST_THAT_READS: &str = "post-that-reads";

#[derive(Debug)]
pub(super) struct Rule {
    pub(super) id: &'static str,
    pub(super) message: &'static str,
    pub(super) help: &'static str,
    applies: fn(&Row<'_>, &Context<'_>) -> bool,
}

/// A rule, and the tools that it applies to.
#[derive(Debug)]
pub(super) struct Advice<'a> {
    pub(super) rule: &'static Rule,
    pub(super) tools: Vec<&'a str>,
    /// Lines for `toolsmith.toml` that follow the advice.
    pub(super) config: Vec<String>,
}

struct Context<'a> {
    undescribed: HashSet<&'a str>,
    likely_reads: HashSet<&'a str>,
    tools_per_description: HashMap<&'a str, usize>,
}

static RULES: [Rule; 8] = [
    Rule {
        id: "no-description",
        message: "no summary or description, so a model must guess from the path",
        help: "give the operation a `summary`, or set `description` in its `x-mcp`",
        applies: |row, context| context.undescribed.contains(&*row.tool.definition.name),
    },
    Rule {
        id: "same-description",
        message: "the same description as another tool, so a model cannot choose between them",
        help: "say in each what sets it apart",
        applies: |row, context| {
            context.tools_per_description.get(&*row.tool.definition.description) > Some(&1)
        },
    },
    Rule {
        id: "long-name",
        message: "a name over 46 characters, which may pass 64 once a host adds the server's",
        help: "set a shorter `name` in the operation's `x-mcp`",
        applies: |row, _| row.tool.definition.name.len() > LONG_NAME,
    },
    Rule {
        id: "huge-schema",
        message: "a definition over 4,000 tokens, which crowds a model's context",
        help: "cut the schema down with an overlay, or leave the operation out with `x-mcp: false`",
        applies: |row, _| row.tokens > HUGE_TOKENS,
    },
    Rule {
        id: "many-arguments",
        message: "over 40 arguments, among which a model picks badly",
        help: "remove the rare ones with an overlay, or fix their values under `[pins]`",
        applies: |row, _| {
            let arguments = row.definition["inputSchema"]["properties"].as_object();
            arguments.is_some_and(|arguments| arguments.len() > MANY_ARGUMENTS)
        },
    },
    Rule {
        id: "needs-strict-schemas",
        message: "`$defs`, a list of types or an empty enum value, which Gemini and its like reject",
        help: "to serve such models, set `schemas = \"strict\"` in the config",
        applies: |row, _| crate::lower::needs_strict(&row.definition["inputSchema"]),
    },
    Rule {
        id: "no-paging-rule",
        message: "arguments that seem to page, but no rule for the next page, so a list may stop short",
        help: "say how it pages under `paging` in the operation's `x-mcp`",
        applies: |row, _| {
            let paging = row.tool.definition.paging.as_ref();
            paging.is_some_and(|paging| {
                !paging.has_rule() && !paging.unruled.is_empty() && !paging.sizes.is_empty()
            })
        },
    },
    Rule {
        id: POST_THAT_READS,
        message: "a POST that is named like a read, for which hosts will ask approval as a write",
        help: "if it changes nothing, set its `effect` in `x-mcp`, or in the config",
        applies: |row, context| context.likely_reads.contains(&*row.tool.definition.name),
    },
];

pub(super) fn on<'a>(model: &'a Model, rows: &[Row<'a>]) -> Vec<Advice<'a>> {
    let undescribed = model.undescribed.iter().map(String::as_str).collect();
    let likely_reads = model.likely_reads.tools.iter().map(String::as_str).collect();
    let mut context = Context { undescribed, likely_reads, tools_per_description: HashMap::new() };
    for row in rows {
        *context.tools_per_description.entry(&row.tool.definition.description).or_default() += 1;
    }
    let advice = RULES.iter().map(|rule| {
        let rows = rows.iter().filter(|row| (rule.applies)(row, &context));
        let keys = model.likely_reads.keys.iter().filter(|_| rule.id == POST_THAT_READS);
        let config = keys.flat_map(|key| {
            [format!("[tools.{}]", toml::Value::from(key.as_str())), "effect = \"read\"".to_owned()]
        });
        let tools = rows.map(|row| row.tool.definition.name.as_str());
        Advice { rule, tools: tools.collect(), config: config.collect() }
    });
    advice.filter(|advice| !advice.tools.is_empty()).collect()
}

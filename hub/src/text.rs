//! Small rules for text that people and models read.

use toolsmith_runtime::template;

use crate::error::{Error, Result};

const LONGEST_NAME: usize = 100;
/// What every MCP host takes.
pub(crate) const LONGEST_TOOL_NAME: usize = 64;
/// A description in a list is cut to this many characters.
pub(crate) const BRIEF: usize = 200;

/// At most `limit` characters, and an ellipsis if there were more.
pub(crate) fn cut(text: &str, limit: usize) -> String {
    let mut characters = text.chars();
    let kept = characters.by_ref().take(limit).collect::<String>();
    if characters.next().is_some() { kept + "…" } else { kept }
}

/// A name for a list, with the end of the id if the list has another of that name.
pub(crate) fn label(name: &str, id: &str, has_namesake: bool) -> String {
    match id.get(id.len().saturating_sub(6)..).filter(|_| has_namesake) {
        Some(end) => format!("{name} ({end})"),
        None => name.to_owned(),
    }
}

/// Such as "1 tool" and "2 tools".
pub(crate) fn count_of(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The name of a workspace, a key, an agent, a toolset or a connector, trimmed.
pub(crate) fn display_name(name: &str) -> Result<String> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
        let rule = format!("must be one line of 1 to {LONGEST_NAME} characters");
        return Err(Error::invalid_field("name", rule));
    }
    Ok(name.to_owned())
}

/// Whether every MCP host takes this character in a tool's name.
pub(crate) fn suits_tool_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// Each literal part of a template, with the name of the placeholder after it. The last has none.
pub(crate) fn pieces(text: &str) -> Vec<(String, Option<String>)> {
    let text = text.replace('\0', "");
    let mut names = template::names(&text).map(str::to_owned);
    let marked = template::fill(&text, |_| Some("\0"));
    marked.split('\0').map(|literal| (literal.to_owned(), names.next())).collect()
}

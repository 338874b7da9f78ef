//! The `Link` header of RFC 8288.

use toolsmith_tables::paging::Name;

/// Each link's target, and its relations in lower case.
pub(super) fn parse(mut header: &str) -> Vec<(&str, Vec<String>)> {
    let mut links = Vec::new();
    while let Some((target, rest)) = header.split_once('<').and_then(|(_, on)| on.split_once('>')) {
        let (parameters, later) = until_unquoted(rest, ',');
        links.push((target.trim(), relations(parameters)));
        header = later;
    }
    links
}

/// Only the first `rel` counts. A link that says that it has no records, as `results="false"`
/// does, only marks the end.
fn relations(mut parameters: &str) -> Vec<String> {
    let mut relations = None;
    while !parameters.is_empty() {
        let (parameter, later) = until_unquoted(parameters, ';');
        let (name, value) = parameter.split_once('=').unwrap_or_default();
        let (name, value) = (Name::new(name), value.trim().trim_matches(['"', '\'']));
        if name.is(&["rel"]) {
            relations.get_or_insert(value);
        } else if value == "false" && name.is_only(&["has", "more"], &Name::default()) {
            return vec!["last".into()];
        }
        parameters = later;
    }
    relations.unwrap_or_default().split_whitespace().map(str::to_ascii_lowercase).collect()
}

/// The text before and after the first `separator` outside quotes.
fn until_unquoted(text: &str, separator: char) -> (&str, &str) {
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (at, character) in text.char_indices() {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = is_quoted,
            '"' => is_quoted = !is_quoted,
            _ if character == separator && !is_quoted => return (&text[..at], &text[at + 1..]),
            _ => {}
        }
    }
    (text, "")
}

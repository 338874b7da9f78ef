//! A tool's card, which a search result shows. Ten cards are quick to read, and one is enough to
//! make a simple call. Each tool has a full card for the first matches, and a brief one for the rest.

use serde_json::{Value, json};

use super::{Detail, signature};
use crate::words::{first_sentence, split, stems, within};
use crate::{Definition, Shaping, runner_name};

impl Detail {
    fn description_bytes(self) -> usize {
        match self {
            Self::Full => 130,
            Self::Brief => 70,
        }
    }

    fn returns_bytes(self) -> usize {
        match self {
            Self::Full => 250,
            Self::Brief => 32,
        }
    }
}

/// The match's JSON text.
pub(super) fn write(tool: &Definition, input: &Value, detail: Detail) -> String {
    let mut card = json!({
        "name": tool.name.as_str(),
        "effect": tool.effect.as_str(),
        "runner": runner_name(tool.effect),
        "description": description(tool, detail),
        "signature": signature::write(tool, input, detail),
    });
    if let Some(shaping) = tool.read_shaping().filter(|shaping| !shaping.returns.is_empty()) {
        card["returns"] = returns(shaping, detail).into();
    }
    card.to_string()
}

/// Whether a line of the description starts by saying so.
pub(super) fn is_deprecated(tool: &Definition) -> bool {
    tool.description.lines().any(|line| split(line).next().is_some_and(|word| word == "deprecated"))
}

fn description(tool: &Definition, detail: Detail) -> String {
    let line = one_line(tool.description.get().unwrap_or(&tool.title), detail).replace('\n', " ");
    let unsaid = is_deprecated(tool) && !split(&line).any(|word| word == "deprecated");
    if unsaid { format!("Deprecated. {line}") } else { line }
}

/// The first sentence, and the second if it fits and says something new.
fn one_line(description: &str, detail: Detail) -> String {
    let room = detail.description_bytes();
    let first = first_sentence(description);
    let second = first_sentence(description.trim_start().strip_prefix(first).unwrap_or_default());
    let news = stems(second).filter(|word| !stems(first).any(|known| known == *word));
    if first.len() + second.len() < room && second.ends_with('.') && news.count() > 1 {
        return format!("{}. {second}", first.trim_end_matches('.'));
    }
    if first.len() <= room {
        return first.to_owned();
    }
    let start = &first[..first.floor_char_boundary(room)];
    format!("{}…", start.rsplit_once(' ').map_or(start, |(words, _)| words))
}

/// A record's field names. Of too many, those that most likely tell records apart are kept.
fn returns(shaping: &Shaping, detail: Detail) -> Vec<String> {
    let mut names: Vec<_> = shaping.returns.iter().enumerate().collect();
    let total = names.len();
    names.sort_by_cached_key(|&(_, name)| {
        let words: Vec<_> = split(name).collect();
        let identifies = name == "id" || shaping.identity.contains(name);
        let labels = matches!(name, "name" | "title" | "number" | "state" | "status" | "type");
        let links = words.last().is_some_and(|word| matches!(&**word, "url" | "uri" | "links"));
        (!identifies, !labels, links, words.len())
    });
    let fitting = within(detail.returns_bytes(), names.iter().map(|(_, name)| name)).count();
    names.truncate(fitting.max(1));
    names.sort_unstable();
    let more = (names.len() < total).then(|| format!("… {} more", total - names.len()));
    names.into_iter().map(|(_, name)| name.to_owned()).chain(more).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_sentence_must_add_something() {
        assert_eq!(one_line("Get a pet\n\nGets a pet. More.", Detail::Full), "Get a pet");
        assert_eq!(
            one_line("Get a pet\n\nSold ones are hidden. More.", Detail::Full),
            "Get a pet. Sold ones are hidden."
        );
    }

    #[test]
    fn a_match_says_that_its_tool_is_deprecated() {
        let tool = Definition::EMPTY.description("Get a pet\nDeprecated. Use another.");
        assert_eq!(description(&tool, Detail::Full), "Deprecated. Get a pet");
    }

    #[test]
    fn a_long_sentence_is_cut_between_words() {
        let line = one_line(&"héllo ".repeat(100), Detail::Full);
        assert!(line.ends_with(" héllo…") && line.len() < 134, "{line}");
    }

    #[test]
    fn of_many_fields_the_telling_ones_stay() {
        let links = (0..40).map(|n| format!("link{n}_url"));
        let names = links.chain(["title".into(), "sid".into()]).collect();
        let shaping = Shaping { returns: names, ..Shaping::EMPTY.identity(&["sid"]) };
        let shown = returns(&shaping, Detail::Full);
        let more = format!("… {} more", 42 - (shown.len() - 1));
        assert!(shown.ends_with(&["title".into(), "sid".into(), more]), "{shown:?}");
        assert_eq!(returns(&shaping, Detail::Brief), ["link0_url", "title", "sid", "… 39 more"]);
    }
}

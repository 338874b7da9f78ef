//! Errors and warnings, as a compiler words them.

use std::fmt;

use indexmap::IndexMap;

use crate::wording::printable_lines;

/// How many places a group of warnings shows.
const PLACES_SHOWN: usize = 3;

/// One problem, at one place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file, with a line or a JSON pointer where one is known.
    pub place: String,
    /// What is wrong: the kind of problem, then `: ` and the particulars if it has any.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The method and path of the operation that was being read.
    pub operation: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(place: impl Into<String>, message: impl Into<String>) -> Self {
        Self { place: place.into(), message: message.into(), help: None, operation: None }
    }

    #[must_use]
    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    #[must_use]
    pub(crate) fn during(self, operation: impl Into<String>) -> Self {
        Self { operation: Some(operation.into()), ..self }
    }

    /// Offers the right name that is nearest to a wrong one, if any is near.
    #[must_use]
    pub(crate) fn suggest<'a>(self, wrong: &str, right: impl IntoIterator<Item = &'a str>) -> Self {
        let wrong = wrong.to_lowercase();
        let scored = right
            .into_iter()
            .map(|name| (strsim::jaro_winkler(&wrong, &name.to_lowercase()), name));
        match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((score, name)) if score > 0.7 => self.help(format!("did you mean `{name}`?")),
            _ => self,
        }
    }

    /// Names what copying and pasting left on or just before the line of a syntax error, which a
    /// parser reports only by its effect.
    #[must_use]
    pub(crate) fn pasted(self, text: &str, line: usize) -> Self {
        let mut near = text.lines().take(line).skip(line.saturating_sub(2));
        let help = near.find_map(|line| match line.trim_start_matches(' ') {
            line if line.starts_with("```") => Some("remove the Markdown fence around the text"),
            line if line.starts_with("//") => Some("remove the `//` comment"),
            line if line.contains('\u{a0}') => {
                Some("replace the no-break space (U+00A0) by a space")
            }
            line if line.starts_with('\t') && self.message.contains("YAML") => {
                Some("indent with spaces, not tabs")
            }
            _ => None,
        });
        Self { help: self.help.clone().or(help.map(Into::into)), ..self }
    }

    /// The message's kind and its particulars.
    fn parts(&self) -> (&str, &str) {
        self.message.split_once(": ").unwrap_or((&self.message, ""))
    }

    fn location(&self) -> String {
        match &self.operation {
            Some(operation) => format!("{} ({operation})", self.place),
            None => self.place.clone(),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\n  --> {}",
            printable_lines(&self.message),
            printable_lines(&self.location())
        )?;
        match &self.help {
            Some(help) => write!(f, "\n  = help: {}", printable_lines(help)),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Diagnostic {}

/// The warnings as text, with those of one kind as one. Each ends in a blank line.
pub(crate) fn render_warnings(warnings: &[Diagnostic]) -> String {
    let mut groups: IndexMap<&str, Vec<&Diagnostic>> = IndexMap::new();
    for warning in warnings {
        groups.entry(warning.parts().0).or_default().push(warning);
    }
    groups
        .iter()
        .map(|(kind, group)| format!("warning: {}\n\n", render_group(kind, group)))
        .collect()
}

fn render_group(kind: &str, group: &[&Diagnostic]) -> String {
    if let [only] = group {
        return only.to_string();
    }
    let mut lines = vec![format!("{kind} ({} places)", group.len())];
    lines.extend(group.iter().take(PLACES_SHOWN).map(|warning| match warning.parts().1 {
        "" => format!("  --> {}", warning.location()),
        particulars => format!("  --> {}: {particulars}", warning.location()),
    }));
    if group.len() > PLACES_SHOWN {
        let more = group.len() - PLACES_SHOWN;
        lines.push(format!("  = and {more} more; `toolsmith inspect --json` lists them all"));
    }
    let help = group.first().and_then(|warning| warning.help.as_ref());
    lines.extend(help.map(|help| format!("  = help: {help}")));
    printable_lines(&lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warnings_of_one_kind_read_as_one() {
        let mut warnings: Vec<_> = (0..400)
            .map(|n| Diagnostic::new(format!("a.yaml#/{n}"), format!("odd: `{n}`")).help("mend it"))
            .collect();
        warnings.insert(1, Diagnostic::new("a.yaml", "alone: \u{1b}[2J").during("GET /"));
        assert_eq!(
            render_warnings(&warnings),
            "warning: odd (400 places)\n  --> a.yaml#/0: `0`\n  --> a.yaml#/1: `1`\n  \
             --> a.yaml#/2: `2`\n  = and 397 more; `toolsmith inspect --json` lists them all\n  \
             = help: mend it\n\nwarning: alone: \\u{1b}[2J\n  --> a.yaml (GET /)\n\n"
        );
    }
}

//! A report as text, as JSON, and as Markdown for a pull request.

use serde_json::json;

use super::{Change, Report};
use crate::wording::{count, printable};

/// With [`LONGEST_CELL`], keeps a report within what a CI summary can show.
const MOST_ROWS: usize = 200;
const LONGEST_CELL: usize = 400;

/// How a report is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    #[default]
    Text,
    /// For a program
    Json,
    /// For a pull request
    Markdown,
}

impl Report {
    /// The whole report, ending in a line break.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => self.text(),
            Format::Json => self.json(),
            Format::Markdown => self.markdown(),
        }
    }

    fn verdict(&self) -> String {
        let breaking = self.changes().filter(|(_, change)| change.breaking).count();
        let compatible = count(self.changes().count() - breaking, "compatible change");
        match breaking {
            _ if self.is_empty() => "Nothing changed for agents.".to_owned(),
            0 => format!("{compatible}, and nothing breaks."),
            _ => format!("{} and {compatible}.", count(breaking, "breaking change")),
        }
    }

    fn text(&self) -> String {
        let mut lines = Vec::new();
        for subject in &self.subjects {
            lines.push(format!("{} {}", subject.kind, subject.name));
            lines.extend(subject.changes.iter().map(|change| {
                let severity = if change.breaking { "BREAKING" } else { "ok" };
                format!("  {severity:8}  {}", sentence(change))
            }));
        }
        lines.push(self.verdict());
        lines.iter().map(|line| format!("{}\n", printable(line))).collect()
    }

    fn json(&self) -> String {
        let changes = self.changes().map(|(subject, change)| {
            json!({
                "kind": subject.kind,
                "name": subject.name,
                "breaking": change.breaking,
                "path": change.path,
                "message": change.message,
            })
        });
        let changes: Vec<_> = changes.collect();
        format!("{:#}\n", json!({"breaking": self.is_breaking(), "changes": changes}))
    }

    fn markdown(&self) -> String {
        let mut page = format!("**{}**\n", self.verdict());
        for (breaking, heading) in [(true, "Breaking"), (false, "Compatible")] {
            let mut changes = self.changes().filter(|(_, c)| c.breaking == breaking).peekable();
            if changes.peek().is_some() {
                page.push_str(&format!("\n| {heading} | Where | Change |\n|---|---|---|\n"));
            }
            for (subject, change) in changes.by_ref().take(MOST_ROWS) {
                let (name, path) = (as_text(&subject.name), change.path.as_deref().map(as_text));
                let (kind, path, message) =
                    (subject.kind, path.unwrap_or_default(), as_text(&change.message));
                page.push_str(&format!("| {kind} {name} | {path} | {message} |\n"));
            }
            if let more @ 1.. = changes.count() {
                page.push_str(&format!("\nAnd {more} more, which the other formats list.\n"));
            }
        }
        page
    }
}

fn sentence(change: &Change) -> String {
    match &change.path {
        Some(path) => format!("{path} {}", change.message),
        None => change.message.clone(),
    }
}

/// A table cell in which a document's text stays text. In a code span nothing is markup, a link or
/// a mention, which escapes alone do not ensure.
fn as_text(text: &str) -> String {
    let mut text = printable(text).into_owned();
    if let Some((end, _)) = text.char_indices().nth(LONGEST_CELL) {
        text.replace_range(end.., "…");
    }
    let is_word = |word: &str| word.trim_end_matches([',', ':']).chars().all(char::is_alphanumeric);
    // Our own words come first, and the rest may be anybody's.
    let plain: usize =
        text.split_inclusive(' ').take_while(|w| is_word(w.trim_end())).map(str::len).sum();
    let (words, rest) = text.split_at(plain);
    if rest.is_empty() {
        return text;
    }
    let longest_run = rest.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    // A backslash of the text's own must not undo the escape of a bar after it.
    let rest = rest.replace("\\|", "\\ |").replace('|', "\\|");
    format!("{words}{fence}{pad}{rest}{pad}{fence}")
}

#[cfg(test)]
mod tests {
    use super::as_text;

    #[test]
    fn a_documents_text_cannot_leave_its_cell() {
        assert_eq!(as_text("is gone"), "is gone");
        assert_eq!(as_text("pets_list"), "`pets_list`");
        assert_eq!(as_text("now allows <img src=x> @all"), "now allows `<img src=x> @all`");
        assert_eq!(as_text("a|b\n# c"), r"`a\|b\n# c`");
        assert_eq!(as_text("``x`[y](z)"), "``` ``x`[y](z) ```");
        assert_eq!(as_text(r"a\|b"), r"`a\ \|b`");
    }
}

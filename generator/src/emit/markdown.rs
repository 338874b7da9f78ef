//! A document's text as Markdown that stays text: no code block, which rustdoc would run, no HTML
//! and no link. Inline code and bullet lists keep their meaning.

/// The width of a doc comment's text.
const WIDTH: usize = 84;

/// The text on one line, for the middle of a paragraph or a table's cell.
pub(super) fn escape(text: &str) -> String {
    // rustc refuses the characters that change the direction of text.
    let is_visible = |c: &char| c.is_ascii_graphic() || c.escape_debug().len() == 1;
    let words = text.split_whitespace().map(|word| word.chars().filter(is_visible).collect());
    let line = words.filter(|word: &String| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let has_plain_spans = !line.contains("``") && line.matches('`').count() % 2 == 0;
    let mut escaped = String::with_capacity(line.len());
    let mut in_code = false;
    for character in line.chars() {
        if character == '`' && has_plain_spans {
            in_code = !in_code;
        } else if !in_code && matches!(character, '`' | '~' | '\\' | '<' | '[' | ']') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// The lines of a doc comment, each with its leading space.
pub(super) fn doc_lines(text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut after_item = false;
    for (is_item, block) in blocks(text) {
        let block = escape(&block);
        if block.is_empty() {
            continue;
        }
        if !(lines.is_empty() || is_item && after_item) {
            lines.push(String::new());
        }
        let (first, rest) = if is_item { (" -", "  ") } else { ("", "") };
        let mut line = first.to_owned();
        for (position, word) in block.split(' ').enumerate() {
            let marker = block_marker(word);
            if position > 0 && marker.is_none() && line.len() + word.len() > WIDTH {
                lines.push(std::mem::replace(&mut line, rest.to_owned()));
            }
            line.push(' ');
            match marker.filter(|_| position == 0).and_then(|at| word.split_at_checked(at)) {
                Some((before, after)) => line.extend([before, "\\", after]),
                None => line.push_str(word),
            }
        }
        lines.push(line);
        after_item = is_item;
    }
    lines
}

/// The paragraphs and list items, each with whether it is an item.
fn blocks(text: &str) -> Vec<(bool, String)> {
    let mut blocks: Vec<(bool, String)> = Vec::new();
    for line in text.lines().map(str::trim) {
        let item = line.strip_prefix("- ").or(line.strip_prefix("* "));
        match (item, blocks.last_mut()) {
            (None, Some((_, block))) if !line.is_empty() => block.extend([" ", line]),
            _ => blocks.push((item.is_some(), item.unwrap_or(line).to_owned())),
        }
    }
    blocks
}

/// Where the word has the mark that would start a block, if it stood first on a line.
fn block_marker(word: &str) -> Option<usize> {
    let after_digits = word.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_digits.len() < word.len() {
        return matches!(after_digits, "." | ")").then(|| word.len() - 1);
    }
    word.starts_with(['#', '>', '-', '+', '*', '=', '_', '|', ':', '~', '<']).then_some(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_code_block_survives() {
        let text = "Run:\n\n```rust\npanic!()\n```\n\n    indented\n\n- ~~~\n- > 1. x\n\n1. y";
        let lines = [
            " Run:",
            "",
            r" \`\`\`rust panic!() \`\`\`",
            "",
            " indented",
            "",
            r" - \~\~\~",
            r" - \> 1. x",
            "",
            r" 1\. y",
        ];
        assert_eq!(doc_lines(text), lines);
    }

    #[test]
    fn inline_code_is_kept_and_markup_is_not() {
        assert_eq!(
            escape("`a[0]` or\t[b]\u{202e} <c>, \"it's\""),
            r#"`a[0]` or \[b\] \<c>, "it's""#
        );
    }

    #[test]
    fn a_long_item_hangs_under_its_first_word() {
        let lines = doc_lines(&format!("- {}", "word ".repeat(20)));
        assert_eq!(lines[1], "   word word word word");
    }
}

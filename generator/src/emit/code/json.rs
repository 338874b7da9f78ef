//! Lays JSON out compactly: a value stays on one line if it fits, and short items share lines.

use serde_json::Value;

use super::literals::WIDTH;

/// The value's text. Lines after the first are indented by `indent` and more.
pub(super) fn lay_out(value: &Value, indent: usize) -> String {
    let mut text = String::new();
    write(&mut text, value, indent, WIDTH.saturating_sub(indent + r##"r#""#"##.len()));
    text
}

/// `room` is what is left of the current line.
fn write(text: &mut String, value: &Value, indent: usize, room: usize) {
    let start = text.len();
    if write_flat(text, value, start + room) {
        return;
    }
    let inner = indent + 2;
    let room = WIDTH.saturating_sub(inner + 1);
    match value {
        Value::Object(members) if !members.is_empty() => {
            text.truncate(start);
            for (position, (name, member)) in members.iter().enumerate() {
                text.push(if position == 0 { '{' } else { ',' });
                let line = new_line(text, inner);
                write_name(text, name);
                write(text, member, inner, room.saturating_sub(text.len() - line));
            }
            new_line(text, indent);
            text.push('}');
        }
        Value::Array(items) if !items.is_empty() => {
            text.truncate(start);
            let fills = !items.iter().any(|item| item.is_object() || item.is_array());
            let mut line = None;
            for item in items {
                text.push(if line.is_none() { '[' } else { ',' });
                let end = text.len();
                text.push(' ');
                if !(fills && line.is_some_and(|line| write_flat(text, item, line + room))) {
                    text.truncate(end);
                    line = Some(new_line(text, inner));
                    write(text, item, inner, room);
                }
            }
            new_line(text, indent);
            text.push(']');
        }
        // Cannot be broken, and is already written whole.
        _ => {}
    }
}

/// Writes the value on one line. Gives up, with false, once `text` is longer than `limit`.
fn write_flat(text: &mut String, value: &Value, limit: usize) -> bool {
    match value {
        Value::Object(members) => {
            text.push('{');
            for (position, (name, member)) in members.iter().enumerate() {
                text.push_str(if position == 0 { "" } else { ", " });
                write_name(text, name);
                if !write_flat(text, member, limit) {
                    return false;
                }
            }
            text.push('}');
        }
        Value::Array(items) => {
            text.push('[');
            for (position, item) in items.iter().enumerate() {
                text.push_str(if position == 0 { "" } else { ", " });
                if !write_flat(text, item, limit) {
                    return false;
                }
            }
            text.push(']');
        }
        Value::String(string) => write_string(text, string),
        scalar => text.push_str(&scalar.to_string()),
    }
    text.len() <= limit
}

fn write_name(text: &mut String, name: &str) {
    write_string(text, name);
    text.push_str(": ");
}

/// Escapes what cannot be seen as well: rustc and clippy refuse some such characters in source.
fn write_string(text: &mut String, string: &str) {
    for character in Value::from(string).to_string().chars() {
        if character.is_ascii() || character.escape_debug().len() == 1 {
            text.push(character);
        } else {
            let mut units = [0; 2];
            let units = character.encode_utf16(&mut units);
            text.extend(units.iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
}

/// Starts a line, and returns where its content starts.
fn new_line(text: &mut String, indent: usize) -> usize {
    text.push('\n');
    text.extend(std::iter::repeat_n(' ', indent));
    text.len()
}

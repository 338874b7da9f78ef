mod budget;
mod fields;
mod properties;

use serde_json::{Value, json};

use super::apply;
use crate::output::{Content, Output};
use crate::tables::{Shaping, Tool};

/// A read tool whose records are found from the answer.
const READ: Tool = Tool::EMPTY.shaping(Shaping::EMPTY);

/// The result's first block, and its notes as one text.
fn run(tool: &Tool, answer: &str, fields: &[&str], budget: Option<usize>) -> (String, String) {
    let fields: Vec<_> = fields.iter().map(|name| (*name).to_owned()).collect();
    let mut output = Output::from(Content::Json(answer.to_owned()));
    apply(&mut output, tool, Some(&*fields).filter(|names| !names.is_empty()), budget);
    (output.as_text().unwrap().to_owned(), notes(&output))
}

fn notes(output: &Output) -> String {
    let notes = output.content[1..].iter().map(|block| match block {
        Content::Text(note) => note.as_str(),
        other => panic!("{other:?} is no note"),
    });
    notes.collect::<Vec<_>>().join("\n")
}

fn visits(count: usize, notes: usize) -> Value {
    (0..count).map(|id| json!({"id": id, "status": "open", "notes": "n".repeat(notes)})).collect()
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

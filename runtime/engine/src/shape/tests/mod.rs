mod budget;
mod fields;
mod properties;

use serde_json::{Value, json};

use super::{ShapeOptions, add_structured, fit_budget, select_fields};
use crate::{Content, Output};
use toolsmith_tables::{Definition, Shaping};

/// A read tool whose records are found from the answer.
const READ: Definition = Definition::EMPTY.shaping(Shaping::EMPTY);

/// The result's first block, and its notes as one text.
fn run(
    tool: &Definition,
    answer: &str,
    fields: &[&str],
    budget: Option<usize>,
) -> (String, String) {
    let fields: Vec<_> = fields.iter().map(|name| (*name).to_owned()).collect();
    let mut output = Output::from(Content::Json(answer.to_owned()));
    apply(&mut output, tool, Some(&*fields).filter(|names| !names.is_empty()), budget);
    (output.as_text().unwrap().to_owned(), notes(&output))
}

fn apply(output: &mut Output, tool: &Definition, fields: Option<&[String]>, budget: Option<usize>) {
    let wanted =
        ShapeOptions { fields: fields.map(<[_]>::to_vec), budget, ..ShapeOptions::default() };
    select_fields(output, None, tool, &wanted);
    let cutoff = fit_budget(output, tool, &wanted, None);
    add_structured(output, tool, cutoff.is_part);
}

fn notes(output: &Output) -> String {
    let said = ["fields", "cut"].into_iter().filter_map(|name| output.note.get(name)?.as_str());
    said.collect::<Vec<_>>().join("\n")
}

fn visits(count: usize, notes: usize) -> Value {
    (0..count).map(|id| json!({"id": id, "status": "open", "notes": "n".repeat(notes)})).collect()
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

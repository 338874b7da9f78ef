//! Checks an API's answer with the validator that checks arguments.

use super::document::{Document, kind};
use super::schema::Rule;
use super::validate::Validator;
use super::{DEEPEST, compile, explain};
use crate::json::{self, Raw};

/// The first few ways in which an answer breaks its JSON Schema, each as a clause. `None` if that
/// cannot be told: one of the two is no JSON, or the check would take too long.
///
/// A clause names a place and what the schema wants there. It holds nothing of the answer, not even
/// the key of a map. An answer may have members that the schema does not declare.
pub fn answer_faults(schema: &str, answer: &str) -> Option<Vec<String>> {
    let (mut nodes, _) = compile::compile(&json::compact(schema).ok()?, false);
    let fits_nothing: Vec<_> = nodes.iter().map(|node| node.kinds == 0).collect();
    for node in &mut nodes {
        node.rules.retain(|rule| !matches!(rule, Rule::Unevaluated { kind: kind::OBJECT, .. }));
        for rule in &mut node.rules {
            match rule {
                Rule::Members { others, .. } => *others = others.filter(|&id| !fits_nothing[id]),
                // Open objects overlap, so an answer may well fit two branches.
                Rule::Union { is_exclusive, .. } => *is_exclusive = false,
                _ => {}
            }
        }
    }
    let answer = json::compact(answer).ok().filter(|text| Raw(text).depth() <= DEEPEST)?;
    let validator = Validator::new(&nodes, answer.len(), false);
    let faults = explain::answer_faults(&validator, Document::new(&answer)?.root());
    (!validator.is_exhausted()).then_some(faults)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn faults_name_places_and_nothing_of_the_answer() {
        let row = json!({
            "required": ["id"],
            "additionalProperties": false,
            "properties": {
                "sums": {"additionalProperties": {"type": "integer"}},
                "owner": {"oneOf": [{"type": "object"}, {"required": ["name"]}]},
            },
        });
        let schema = json!({"type": "array", "items": row}).to_string();
        let faults =
            |answer: serde_json::Value| answer_faults(&schema, &answer.to_string()).unwrap();
        assert_eq!(faults(json!([{"id": 1, "more": 2, "owner": {"name": "kim"}}])), [""; 0]);
        assert_eq!(
            faults(json!([{"sums": {"kim": "much"}}, {"sums": {"lee": "little"}}])),
            ["`[].id` is required", "`[].sums.*` must be an integer, not a string"]
        );
        assert_eq!(faults(json!({})), ["The answer must be an array, not an object"]);
    }
}

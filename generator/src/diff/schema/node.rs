//! The schemas that one value must satisfy together, and the alternatives that they come to.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::shape::Shape;

/// Unions multiply under `allOf`. Past this many alternatives a node is too complex to compare.
const MAX_ALTERNATIVES: usize = 2_048;

#[derive(Clone, Debug)]
pub(super) struct Node<'a> {
    /// What references are resolved against.
    root: &'a Value,
    /// With none, any value will do.
    parts: Vec<&'a Value>,
}

/// What is left to take into a shape.
#[derive(Clone, Copy)]
enum Pending<'a> {
    Schema(&'a Value),
    AnyOf(&'a [Value]),
    OneOf(&'a [Value]),
    /// A schema that has `if`.
    Condition(&'a Value),
}

impl<'a> Node<'a> {
    pub(super) fn root(root: &'a Value) -> Self {
        Self::new(root, [root])
    }

    /// A bare reference is replaced by its target, so that a recursive schema meets itself again.
    pub(super) fn new(root: &'a Value, schemas: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut parts: Vec<&Value> = Vec::new();
        for schema in schemas {
            let is_prose = |key: &String| matches!(key.as_str(), "$ref" | "description" | "title");
            let is_bare = schema.as_object().is_some_and(|map| map.keys().all(is_prose));
            let part = target(root, &schema["$ref"]).filter(|_| is_bare).unwrap_or(schema);
            if !parts.iter().any(|known| std::ptr::eq(*known, part)) {
                parts.push(part);
            }
        }
        Self { root, parts }
    }

    /// Equal for two nodes made of the very same schemas.
    pub(super) fn identity(&self) -> Vec<*const Value> {
        self.parts.iter().map(|part| std::ptr::from_ref(*part)).collect()
    }

    /// Whether both are written alike, with all that they refer to.
    pub(super) fn is_copy_of(&self, other: &Node<'_>) -> bool {
        self.parts == other.parts
            && self
                .references()
                .into_iter()
                .all(|to| target(self.root, to) == target(other.root, to))
    }

    /// Every `$ref` that can be reached from here, once.
    fn references(&self) -> HashSet<&'a Value> {
        let mut references = HashSet::new();
        let mut unread = self.parts.clone();
        while let Some(value) = unread.pop() {
            match value {
                Value::Array(items) => unread.extend(items),
                Value::Object(members) => unread.extend(members.values()),
                _ => {}
            }
            if value["$ref"].is_string() && references.insert(&value["$ref"]) {
                unread.extend(target(self.root, &value["$ref"]));
            }
        }
        references
    }

    /// The validator that the server would use, unless the schema does not compile.
    pub(super) fn validator(&self) -> Option<jsonschema::Validator> {
        let mut schema = json!({});
        if !self.parts.is_empty() {
            schema["allOf"] = json!(self.parts);
        }
        if let Some(definitions) = self.root.get("$defs").filter(|_| !self.references().is_empty())
        {
            schema["$defs"] = definitions.clone();
        }
        jsonschema::draft202012::options().should_validate_formats(false).build(&schema).ok()
    }

    /// A value satisfies the node if it satisfies any one of these. `None` if they are too many.
    pub(super) fn shapes(&self) -> Option<Vec<Shape<'a>>> {
        let first = self.parts.iter().map(|part| Pending::Schema(part)).collect();
        let mut unfinished: Vec<(_, Vec<_>)> = vec![(Shape::anything(self.root), first)];
        let (mut shapes, mut alternatives) = (Vec::new(), 1);
        while let Some((mut shape, mut pending)) = unfinished.pop() {
            // Each branch is a schema to satisfy, with schemas not to.
            let branches: Vec<(Vec<&Value>, Vec<&Value>)> = match pending.pop() {
                None => {
                    shapes.push(shape);
                    continue;
                }
                Some(Pending::Schema(Value::Bool(false))) => continue,
                Some(Pending::Schema(schema)) => {
                    self.take(schema, &mut shape, &mut pending);
                    unfinished.push((shape, pending));
                    continue;
                }
                Some(Pending::AnyOf(union) | Pending::OneOf(union))
                    if union.len() > MAX_ALTERNATIVES =>
                {
                    return None;
                }
                Some(Pending::AnyOf(union)) => {
                    union.iter().map(|one| (vec![one], vec![])).collect()
                }
                Some(Pending::OneOf(union)) => {
                    let others = |one| union.iter().filter(move |other| !std::ptr::eq(*other, one));
                    union.iter().map(|one| (vec![one], others(one).collect())).collect()
                }
                Some(Pending::Condition(schema)) => vec![
                    ([&schema["if"]].into_iter().chain(schema.get("then")).collect(), vec![]),
                    (schema.get("else").into_iter().collect(), vec![&schema["if"]]),
                ],
            };
            alternatives += branches.len().saturating_sub(1);
            if alternatives > MAX_ALTERNATIVES {
                return None;
            }
            for (satisfied, excluded) in branches.into_iter().rev() {
                let (mut shape, mut pending) = (shape.clone(), pending.clone());
                pending.extend(satisfied.into_iter().map(Pending::Schema));
                shape.excluded.extend(excluded);
                unfinished.push((shape, pending));
            }
        }
        Some(shapes)
    }

    fn take(&self, schema: &'a Value, shape: &mut Shape<'a>, pending: &mut Vec<Pending<'a>>) {
        if !schema.is_object() || shape.parts.iter().any(|known| std::ptr::eq(*known, schema)) {
            return;
        }
        shape.parts.push(schema);
        shape.excluded.extend(schema.get("not"));
        let list = |keyword: &str| schema[keyword].as_array().map(Vec::as_slice);
        pending.extend(list("anyOf").map(Pending::AnyOf));
        pending.extend(list("oneOf").map(Pending::OneOf));
        pending.extend(schema.get("if").map(|_| Pending::Condition(schema)));
        pending.extend(list("allOf").into_iter().flatten().rev().map(Pending::Schema));
        pending.extend(target(self.root, &schema["$ref"]).map(Pending::Schema));
    }
}

fn target<'a>(root: &'a Value, reference: &Value) -> Option<&'a Value> {
    let pointer = reference.as_str()?.strip_prefix('#')?;
    root.pointer(&percent_encoding::percent_decode_str(pointer).decode_utf8_lossy())
}

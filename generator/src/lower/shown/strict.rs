//! `schemas = "strict"`: the subset of OpenAPI 3.0's schemas that Gemini and its like take. Each
//! schema has one type or is only an `anyOf`, nothing is a reference or `additionalProperties`, and
//! an enum lists only words.

use serde_json::{Value, json};

use super::{Schema, anywhere, say};
use crate::lower::schema::distinct;

/// References are written out, so the schema may grow to twice its size, or to this.
const MIN_BUDGET: usize = 64 << 10;
/// The depths to try, until the schema fits. Past its depth a schema states only its type.
const DEPTHS: [usize; 8] = [24, 16, 12, 8, 6, 4, 2, 1];

/// The keywords that pass as they are, and the type that each is for.
const KEPT: [(&str, &[&str]); 5] = [
    ("string", &["pattern", "minLength", "maxLength"]),
    ("integer", &["minimum", "maximum"]),
    ("number", &["minimum", "maximum"]),
    ("array", &["minItems", "maxItems"]),
    ("object", &["minProperties", "maxProperties"]),
];
const IN_WORDS: [(&str, &str); 6] = [
    ("exclusiveMinimum", "Above"),
    ("exclusiveMaximum", "Below"),
    ("multipleOf", "A multiple of"),
    ("contentEncoding", "Encoded as"),
    ("contentMediaType", "Holds"),
    ("examples", "For example"),
];

/// Whether a schema has what such providers are known to reject.
pub(crate) fn is_needed(schema: &Value) -> bool {
    anywhere(schema, &|one| {
        one.contains_key("$defs")
            || one.get("type").is_some_and(Value::is_array)
            || listed(one, "enum").iter().any(|value| value == "")
    })
}

pub(super) fn rewritten(root: &Value) -> Value {
    let budget = MIN_BUDGET.max(2 * root.to_string().len());
    let attempt = |max_depth, budget| {
        Writer { root, open: Vec::new(), max_depth, budget }.schema(root, "object", 0)
    };
    let fitting = DEPTHS.into_iter().find_map(|max_depth| attempt(max_depth, budget));
    fitting.or_else(|| attempt(0, usize::MAX)).unwrap_or_default().into()
}

struct Writer<'s> {
    root: &'s Value,
    /// The references that are being written out.
    open: Vec<&'s str>,
    max_depth: usize,
    /// The bytes that are left.
    budget: usize,
}

impl<'s> Writer<'s> {
    /// None if the budget runs out. `outer_type` is that of the schema whose branch this is.
    fn schema(&mut self, given: &'s Value, outer_type: &str, depth: usize) -> Option<Schema> {
        let Some(given) = given.as_object() else { return Some(any_value()) };
        let mut types = types(given);
        let mut is_nullable = types.contains(&"null");
        types.retain(|name| *name != "null");
        let mut branches: Vec<_> =
            ["anyOf", "oneOf"].iter().flat_map(|key| listed(given, key)).collect();
        is_nullable |= branches.iter().any(|branch| branch["type"] == "null");
        branches.retain(|branch| branch["type"] != "null");

        let mut schema = match (given.get("$ref").and_then(Value::as_str), types.as_slice()) {
            (Some(reference), _) => self.referred(reference, depth)?,
            (None, [name]) => self.typed(given, name, &branches, depth)?,
            (None, _) if !branches.is_empty() => self.choice(&branches, outer_type, depth)?,
            (None, []) if !outer_type.is_empty() => self.typed(given, outer_type, &[], depth)?,
            (None, []) => any_value(),
            (None, several) => {
                let each = several.iter().map(|name| self.typed(given, name, &[], depth));
                any_of(each.collect::<Option<_>>()?)
            }
        };
        // What is said where a schema is used comes before what it says of itself.
        let own_words = schema.shift_remove("description");
        for keyword in ["title", "description", "default"] {
            let note = given.get(keyword).filter(|note| !note.is_null());
            schema.extend(note.map(|note| (keyword.into(), note.clone())));
        }
        if let Some(Value::String(words)) = own_words {
            say(&mut schema, &words);
        }
        put_in_words(given, &mut schema);
        if is_nullable {
            say(&mut schema, "May be null.");
        }
        if schema.contains_key("anyOf") {
            return self.spread(schema);
        }
        let flat =
            schema.iter().filter(|(key, _)| !["properties", "items"].contains(&key.as_str()));
        let weight: usize = flat.map(|(key, value)| key.len() + value.to_string().len()).sum();
        self.budget = self.budget.checked_sub(weight + r#""name":{},"#.len())?;
        Some(schema)
    }

    /// Moves what stands beside `anyOf` into its branches. Its words go to the first alone.
    fn spread(&mut self, mut outer: Schema) -> Option<Schema> {
        let branches = outer.shift_remove("anyOf");
        if let Some(default) = outer.shift_remove("default") {
            say(&mut outer, &format!("Default: {default}."));
        }
        outer.shift_remove("title");
        let words = outer.shift_remove("description");
        let mut branches: Vec<_> = branches.into_iter().flat_map(leaves).collect();
        let copies = Value::from(outer.clone()).to_string().len() * branches.len();
        let weight = copies + words.as_ref().map_or(0, |words| words.to_string().len());
        self.budget = self.budget.checked_sub(weight)?;
        for branch in branches.iter_mut().filter(|one| one.get("type") == outer.get("type")) {
            for (keyword, value) in &outer {
                add_keyword(branch, keyword, value);
            }
        }
        if let (Some(first), Some(words)) = (branches.first_mut(), words)
            && let Some(Value::String(own)) = first.insert("description".into(), words)
        {
            say(first, &own);
        }
        Some(any_of(branches))
    }

    fn referred(&mut self, reference: &'s str, depth: usize) -> Option<Schema> {
        let target = self.root.pointer(reference.trim_start_matches('#'));
        let Some(target) = target else { return Some(any_value()) };
        if self.open.contains(&reference) {
            let mut schema = match target["type"].as_str() {
                Some(name) => only_type(name),
                None => any_value(),
            };
            say(&mut schema, "It has the shape of a value that it is nested in.");
            return Some(schema);
        }
        self.open.push(reference);
        let schema = self.schema(target, "", depth);
        self.open.pop();
        schema
    }

    fn choice(&mut self, branches: &[&'s Value], outer_type: &str, depth: usize) -> Option<Schema> {
        if depth > self.max_depth {
            return Some(any_value());
        }
        let each = branches.iter().map(|branch| self.schema(branch, outer_type, depth + 1));
        Some(any_of(each.collect::<Option<_>>()?))
    }

    fn typed(
        &mut self,
        given: &'s Schema,
        name: &str,
        branches: &[&'s Value],
        depth: usize,
    ) -> Option<Schema> {
        let mut schema = only_type(name);
        let kept = KEPT.iter().filter(|(kind, _)| *kind == name).flat_map(|(_, all)| *all);
        schema.extend(kept.filter_map(|key| Some(((*key).into(), given.get(*key)?.clone()))));
        if is_enum_of_words(given) {
            schema.insert(
                "enum".into(),
                listed(given, "enum").iter().filter(|one| !one.is_null()).cloned().collect(),
            );
        }
        if name == "string" && given.get("format").is_some_and(|format| format == "date-time") {
            schema.insert("format".into(), "date-time".into());
        }
        if depth > self.max_depth {
            return Some(schema);
        }
        if name == "array" {
            let mut items: Vec<_> = listed(given, "prefixItems").iter().collect();
            let is_tuple = !items.is_empty();
            items.extend(given.get("items").filter(|each| !is_tuple || **each != json!({})));
            if !items.is_empty() {
                schema.insert("items".into(), self.choice(&items, "", depth)?.into());
            }
        } else if name == "object" {
            self.members(given, &mut schema, depth)?;
        }
        // A branch that only lists what is required would say nothing once that is left out.
        let only_requires = |branch: &&Value| {
            branch.as_object().is_some_and(|all| all.keys().all(|key| key == "required"))
        };
        if branches.iter().any(only_requires) {
            let sets = branches.iter().filter_map(|branch| branch.get("required"));
            let sets: Vec<_> = sets.map(Value::to_string).collect();
            say(&mut schema, &format!("Needs {}.", sets.join(" or ")));
        } else if !branches.is_empty() {
            let each =
                branches.iter().map(|branch| Some(self.schema(branch, name, depth + 1)?.into()));
            schema.insert("anyOf".into(), Value::Array(each.collect::<Option<_>>()?));
        }
        Some(schema)
    }

    fn members(&mut self, given: &'s Schema, schema: &mut Schema, depth: usize) -> Option<()> {
        let mut properties = Schema::new();
        for (name, property) in
            given.get("properties").and_then(Value::as_object).into_iter().flatten()
        {
            properties.insert(name.clone(), self.schema(property, "", depth + 1)?.into());
        }
        let is_named =
            |name: &&Value| name.as_str().is_some_and(|name| properties.contains_key(name));
        let required: Vec<_> = listed(given, "required").iter().filter(is_named).cloned().collect();
        if given.contains_key("properties") {
            schema.insert("properties".into(), properties.into());
        }
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        match given.get("additionalProperties") {
            _ if given.contains_key("patternProperties") => {}
            Some(others) if others.as_object().is_some_and(|all| !all.is_empty()) => {
                let others = Value::from(self.schema(others, "", depth + 1)?);
                say(schema, &format!("Takes members of any name, each {others}."));
            }
            Some(Value::Bool(true) | Value::Object(_)) => say(schema, "Takes members of any name."),
            _ => {}
        }
        Some(())
    }
}

/// The branches of a list, with those of a branch that is itself a choice in its place.
fn leaves(branches: Value) -> Vec<Schema> {
    let Value::Array(branches) = branches else { return Vec::new() };
    let of_branch = |branch| match branch {
        Value::Object(mut one) => one.shift_remove("anyOf").map_or(vec![one], leaves),
        _ => Vec::new(),
    };
    branches.into_iter().flat_map(of_branch).collect()
}

/// Gives a branch a keyword of the schema around it. What the branch says itself wins.
fn add_keyword(branch: &mut Schema, keyword: &str, value: &Value) {
    match (keyword, branch.entry(keyword).or_insert_with(|| value.clone()), value) {
        ("properties", Value::Object(own), Value::Object(outer)) => {
            *own = outer.clone().into_iter().chain(std::mem::take(own)).collect();
        }
        ("required", own @ Value::Array(_), Value::Array(outer)) => {
            *own = distinct(outer.iter().chain(own.as_array().into_iter().flatten()).cloned());
        }
        // A branch that says nothing of its items has been given any.
        ("items", own, _) if *own == Value::from(any_of(any_but_a_list())) => *own = value.clone(),
        _ => {}
    }
}

fn listed<'s>(schema: &'s Schema, keyword: &str) -> &'s [Value] {
    schema.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn types(schema: &Schema) -> Vec<&str> {
    match schema.get("type") {
        Some(Value::String(name)) => vec![name],
        None if is_enum_of_words(schema) => vec!["string"],
        _ => listed(schema, "type").iter().filter_map(Value::as_str).collect(),
    }
}

fn is_enum_of_words(schema: &Schema) -> bool {
    let values = listed(schema, "enum");
    let is_word = |value: &Value| value.as_str().is_some_and(|word| !word.is_empty());
    values.iter().any(is_word) && values.iter().all(|value| is_word(value) || value.is_null())
}

fn put_in_words(given: &Schema, schema: &mut Schema) {
    let joined =
        |values: &[Value]| values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
    if given.contains_key("enum") && !is_enum_of_words(given) {
        say(schema, &format!("One of {}.", joined(listed(given, "enum"))));
    }
    let format = given.get("format").and_then(Value::as_str).filter(|name| *name != "date-time");
    if let Some(format) = format.filter(|_| types(given).contains(&"string")) {
        say(schema, &format!("Format: {format}."));
    }
    for (keyword, words) in IN_WORDS {
        match given.get(keyword) {
            Some(Value::Array(values)) => say(schema, &format!("{words} {}.", joined(values))),
            Some(Value::String(name)) => say(schema, &format!("{words} {name}.")),
            Some(value) => say(schema, &format!("{words} {value}.")),
            None => {}
        }
    }
    if given.contains_key("uniqueItems") {
        say(schema, "No item twice.");
    }
}

fn only_type(name: &str) -> Schema {
    let mut schema = Schema::from_iter([("type".into(), name.into())]);
    if name == "array" {
        schema.insert("items".into(), any_of(any_but_a_list()).into());
    }
    schema
}

fn any_but_a_list() -> Vec<Schema> {
    ["string", "number", "boolean", "object"].map(only_type).into()
}

fn any_value() -> Schema {
    any_of([any_but_a_list(), vec![only_type("array")]].concat())
}

fn any_of(mut branches: Vec<Schema>) -> Schema {
    match branches.len() {
        1 => branches.pop().unwrap_or_default(),
        _ => Schema::from_iter([("anyOf".into(), leaves(branches.into()).into())]),
    }
}

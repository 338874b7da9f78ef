//! One alternative of a schema, with no reference or union left at its own level.

use indexmap::IndexSet;
use regex::Regex;
use serde_json::Value;

use super::kinds::{Kind, same_value};
use super::node::Node;

#[derive(Clone, Debug)]
pub(super) struct Shape<'a> {
    root: &'a Value,
    /// A value satisfies the plain keywords of all these.
    pub(super) parts: Vec<&'a Value>,
    /// And it satisfies none of these.
    pub(super) excluded: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    pub(super) fn anything(root: &'a Value) -> Self {
        Self { root, parts: Vec::new(), excluded: Vec::new() }
    }

    pub(super) fn node(&self, schemas: impl IntoIterator<Item = &'a Value>) -> Node<'a> {
        Node::new(self.root, schemas)
    }

    /// The keyword's value in each part that has it.
    pub(super) fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    pub(super) fn admits(&self, kind: Kind) -> bool {
        let is_whole = |step: &Value| Kind::of(step) == Kind::Integer;
        self.all("type").all(|keyword| kind.is_named_by(keyword))
            && !(kind == Kind::Fraction && self.all("multipleOf").any(is_whole))
            && self.values(kind).is_none_or(|values| !values.is_empty())
    }

    /// The values of this kind that `enum` and `const` leave, if they are few enough to list.
    pub(super) fn values(&self, kind: Kind) -> Option<Vec<&'a Value>> {
        static BOOLEANS: [Value; 2] = [Value::Bool(false), Value::Bool(true)];
        static NULL: [Value; 1] = [Value::Null];
        let whole_kind: Option<&[Value]> = match kind {
            Kind::Boolean => Some(&BOOLEANS),
            Kind::Null => Some(&NULL),
            _ => None,
        };
        let enums = self.all("enum").filter_map(Value::as_array).map(Vec::as_slice);
        let mut lists = enums.chain(self.all("const").map(std::slice::from_ref)).chain(whole_kind);
        let mut values: Vec<_> = lists.next()?.iter().filter(|v| Kind::of(v) == kind).collect();
        for list in lists {
            values.retain(|value| list.iter().any(|listed| same_value(listed, value)));
        }
        Some(values)
    }

    /// The names under `properties` or `patternProperties`.
    pub(super) fn keys(&self, keyword: &str) -> IndexSet<&'a str> {
        let maps = self.all(keyword).filter_map(Value::as_object);
        maps.flat_map(|map| map.keys().map(String::as_str)).collect()
    }

    pub(super) fn required(&self) -> IndexSet<&'a str> {
        self.all("required").flat_map(strings).collect()
    }

    /// Pairs of a property and one that must come with it.
    pub(super) fn dependencies(&self) -> IndexSet<(&'a str, &'a str)> {
        let entries = self.all("dependentRequired").filter_map(Value::as_object).flatten();
        entries
            .flat_map(|(given, needs)| strings(needs).map(move |need| (&**given, need)))
            .collect()
    }

    /// The properties that a value has for certain, if it has `given`.
    pub(super) fn certain(&self, given: Option<&'a str>) -> IndexSet<&'a str> {
        let mut names = self.required();
        names.extend(given);
        let mut next = 0;
        while let Some(&name) = names.get_index(next) {
            let needs = self.all("dependentRequired").flat_map(|needs| strings(&needs[name]));
            names.extend(needs);
            next += 1;
        }
        names
    }

    /// Every property that the shape speaks of.
    pub(super) fn named(&self) -> IndexSet<&'a str> {
        let mut names = self.keys("properties");
        names.extend(self.required());
        names.extend(self.dependencies().into_iter().flat_map(<[_; 2]>::from));
        names
    }

    /// Whether the shape invites properties that it does not name, as a map does. A record merely
    /// fails to forbid them.
    pub(super) fn is_map(&self) -> bool {
        let is_typed = |schema: &Value| schema.as_object().is_some_and(|map| !map.is_empty());
        self.keys("properties").is_empty()
            || self.all("additionalProperties").any(is_typed)
            || !self.keys("patternProperties").is_empty()
    }

    pub(super) fn property(&self, name: &str) -> Node<'a> {
        let mut schemas = Vec::new();
        for part in &self.parts {
            let before = schemas.len();
            schemas.extend(part["properties"].get(name));
            for (pattern, schema) in part["patternProperties"].as_object().into_iter().flatten() {
                if Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(name)) {
                    schemas.push(schema);
                }
            }
            if schemas.len() == before {
                schemas.extend(part.get("additionalProperties"));
            }
        }
        self.node(schemas)
    }

    /// A property that is not named, and matches this pattern or none.
    pub(super) fn other_property(&self, pattern: Option<&str>) -> Node<'a> {
        self.node(self.parts.iter().filter_map(|part| {
            let matched = pattern.and_then(|pattern| part["patternProperties"].get(pattern));
            matched.or_else(|| part.get("additionalProperties"))
        }))
    }

    pub(super) fn prefix_length(&self) -> usize {
        self.all("prefixItems").filter_map(Value::as_array).map(Vec::len).max().unwrap_or(0)
    }

    pub(super) fn item(&self, position: usize) -> Node<'a> {
        let item =
            |part: &&'a Value| part["prefixItems"].get(position).or_else(|| part.get("items"));
        self.node(self.parts.iter().filter_map(item))
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

//! A response schema as the outline of the answers that it allows.

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use toolsmith_runtime::tables::records::{Structure, ValueKind};

/// Bounds the walk through references, which may form cycles, and through vast unions.
const MOST_PARTS: usize = 256;

/// Every schema that describes one value, with references and combinations undone. Alternatives
/// are merged, since an answer may be any of them.
#[derive(Clone, Debug)]
pub(crate) struct Schema<'a> {
    parts: Vec<&'a Value>,
    root: &'a Value,
}

impl<'a> Schema<'a> {
    pub(crate) fn new(schemas: impl IntoIterator<Item = &'a Value>, root: &'a Value) -> Self {
        let mut pending: Vec<_> = schemas.into_iter().collect();
        pending.reverse();
        let mut parts = Vec::<&Value>::new();
        while let Some(part) = pending.pop().filter(|_| parts.len() < MOST_PARTS) {
            if parts.iter().any(|known| std::ptr::eq(*known, part)) {
                continue;
            }
            parts.push(part);
            let branches =
                ["allOf", "oneOf", "anyOf"].into_iter().filter_map(|key| part[key].as_array());
            pending.extend(branches.flatten().rev().chain(target(part, root)));
        }
        Self { parts, root }
    }

    /// What this list holds, through a list within it too. Anything else is its own record.
    pub(super) fn record(&self) -> Self {
        let inside = |schema: Self| if schema.kind().is_list() { schema.item() } else { schema };
        inside(inside(self.clone()))
    }

    /// Whether the object is said to hold members that are not named.
    pub(super) fn declares_more(&self) -> bool {
        let mut others = self.parts.iter().map(|part| &part["additionalProperties"]);
        others.any(|others| *others == true || others.is_object())
    }

    pub(super) fn item(&self) -> Self {
        Self::new(self.parts.iter().filter_map(|part| part.get("items")), self.root)
    }

    pub(super) fn member(&self, name: &str) -> Self {
        Self::new(self.parts.iter().filter_map(|part| part["properties"].get(name)), self.root)
    }

    /// Whether the schema says what kind of value this is.
    pub(crate) fn is_described(&self) -> bool {
        ["type", "properties", "items", "enum", "const"].iter().any(|keyword| self.has(keyword))
    }

    /// The first value that a part gives this keyword.
    pub(crate) fn keyword(&self, keyword: &str) -> Option<&'a Value> {
        self.parts.iter().find_map(|part| part.get(keyword))
    }

    pub(crate) fn has_members(&self) -> bool {
        self.parts
            .iter()
            .any(|part| part["properties"].as_object().is_some_and(|all| !all.is_empty()))
    }

    /// The schema that these parts of the same document make.
    pub(super) fn of(&self, parts: &[&'a Value]) -> Self {
        Self::new(parts.iter().copied(), self.root)
    }

    fn has(&self, keyword: &str) -> bool {
        self.parts.iter().any(|part| part.get(keyword).is_some())
    }

    pub(crate) fn allows(&self, wanted: &str) -> bool {
        self.parts.iter().any(|part| match &part["type"] {
            Value::Array(types) => types.iter().any(|name| name == wanted),
            name => name == wanted,
        })
    }

    pub(super) fn is_object(&self) -> bool {
        self.allows("object") || self.has("properties")
    }

    pub(super) fn is_only_object(&self) -> bool {
        let others = ["array", "string", "number", "integer", "boolean"];
        self.is_object() && !others.iter().any(|other| self.allows(other))
    }

    /// Each member that an answer may hold, with the schemas that the parts give it.
    pub(super) fn declared_members(&self) -> IndexMap<String, Vec<&'a Value>> {
        let mut members = IndexMap::<_, Vec<_>>::new();
        let declared =
            self.parts.iter().filter_map(|part| part["properties"].as_object()).flatten();
        for (name, schema) in declared.filter(|(_, schema)| schema["writeOnly"] != true) {
            members.entry(name.clone()).or_default().push(schema);
        }
        members
    }
}

fn target<'a>(schema: &Value, root: &'a Value) -> Option<&'a Value> {
    let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
    root.pointer(pointer).or_else(|| root.pointer(&percent_decode_str(pointer).decode_utf8_lossy()))
}

impl Structure for Schema<'_> {
    fn kind(&self) -> ValueKind {
        if self.allows("array") || self.has("items") && !self.has("type") {
            match self.item() {
                item if item.is_object() => ValueKind::Records,
                item if item.is_described() => ValueKind::Values,
                _ => ValueKind::UnknownList,
            }
        } else if self.is_object() {
            ValueKind::Object
        } else {
            ValueKind::Other
        }
    }

    fn members(&self) -> Vec<(String, Self)> {
        let members = self.declared_members().into_iter();
        members.map(|(name, schemas)| (name, Self::new(schemas, self.root))).collect()
    }
}

//! Chooses a Rust type for each part of an input schema.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;

use indexmap::{IndexMap, IndexSet};
use proc_macro2::Ident;
use serde_json::Value;

use super::schema::{self, DEEPEST, Defs, text};
use super::{Definition, Field, Form, Type};
use crate::emit::names::{Scope, snake_case, type_name, variant_name};

/// The struct for the arguments, then the types that it needs.
pub(super) fn definitions(
    root: &Value,
    name: &Ident,
    about: &str,
    relaxed: bool,
) -> Vec<Definition> {
    let mut inference = Inference {
        defs: Defs::of(root),
        relaxed,
        scope: Scope::default(),
        referred: BTreeMap::new(),
        reentered: BTreeSet::new(),
        visited: BTreeMap::new(),
        definitions: Vec::new(),
        depth: 0,
    };
    let name = inference.scope.claim(&name.to_string());
    // The server refuses an unknown argument, unless the schema asks for it.
    let is_open = root.get("additionalProperties").is_some_and(|rest| rest != false);
    let form = inference.structure(&[root], "", is_open);
    inference.definitions.insert(0, Definition { name, about: about.to_owned(), form });
    inference.definitions
}

/// What a type is called, if it turns out to need a name.
#[derive(Clone)]
pub(super) enum Name {
    /// The way to it from the arguments, in words.
    Path(String),
    /// A definition's name, which is taken before its type is known.
    Taken(Ident),
}

impl Name {
    pub(super) fn join(&self, word: &str) -> Self {
        Self::Path(format!("{} {word}", self.words()))
    }

    pub(super) fn words(&self) -> String {
        match self {
            Self::Path(words) => words.clone(),
            Self::Taken(name) => name.to_string(),
        }
    }
}

pub(super) struct Inference<'a> {
    pub(super) defs: Defs<'a>,
    pub(super) relaxed: bool,
    scope: Scope,
    /// The type of each of `$defs` that was met; `Recursive` until it is known.
    referred: BTreeMap<&'a str, Type>,
    /// Those that were met again while they were `Recursive`.
    reentered: BTreeSet<&'a str>,
    /// The type of each other schema, by its address; `Any` until it is known. Merging an `allOf`
    /// meets a definition's members again, which without this could take exponential time.
    visited: BTreeMap<*const Value, Type>,
    definitions: Vec<Definition>,
    depth: usize,
}

impl<'a> Inference<'a> {
    fn nullable_type(&mut self, schema: &'a Value, name: &Name) -> Type {
        match self.type_of(schema, name) {
            kind @ (Type::Any | Type::Null) => kind,
            kind if self.defs.admits_null(schema, self.relaxed) => Type::Nullable(kind.into()),
            kind => kind,
        }
    }

    /// The type of the schema's values other than null.
    pub(super) fn type_of(&mut self, schema: &'a Value, name: &Name) -> Type {
        if let Some(known) = self.visited.get(&ptr::from_ref(schema)) {
            return known.clone();
        }
        if self.depth >= DEEPEST {
            return Type::Any;
        }
        self.depth += 1;
        let kind = if let Some((key, target)) = self.defs.alias(schema) {
            self.reference(key, target)
        } else {
            self.visited.insert(schema, Type::Any);
            let kind = self.combined(&self.defs.parts(schema), name);
            self.visited.insert(schema, kind.clone());
            kind
        };
        self.depth -= 1;
        kind
    }

    fn reference(&mut self, key: &'a str, target: &'a Value) -> Type {
        if let Some(known) = self.referred.get(key) {
            self.reentered.insert(key);
            return known.clone();
        }
        let name = self.scope.claim(&type_name(key, "Definition"));
        self.referred.insert(key, Type::Recursive(name.clone()));
        let mut kind = match self.defs.is_circular(key, target) {
            true => Type::Any,
            false => self.type_of(target, &Name::Taken(name.clone())),
        };
        if self.reentered.contains(key) && kind != Type::Named(name.clone()) {
            kind = self.define(&Name::Taken(name), &[target], |_| Form::Newtype(kind));
        }
        self.referred.insert(key, kind.clone());
        kind
    }

    /// The type of the values that match all of `parts`.
    fn combined(&mut self, parts: &[&'a Value], name: &Name) -> Type {
        let has = |keyword: &str| parts.iter().any(|part| part.get(keyword).is_some());
        let stated = parts.iter().find_map(|part| schema::stated_types(part));
        let branches = parts.iter().map(|part| schema::branches(part)).find(|b| !b.is_empty());
        let has_own_shape = has("items") || parts.iter().any(|p| schema::properties(p).count() > 0);
        if let Some(branches) = branches.filter(|_| !has_own_shape)
            && let Some(kind) = self.union_of_branches(branches, parts, name)
        {
            return kind;
        }
        let mut types = match stated {
            Some(types) => types,
            None if has("properties") => BTreeSet::from(["object"]),
            None if has("items") => BTreeSet::from(["array"]),
            None => return Type::Any,
        };
        types.remove("null");
        if types.contains("number") {
            types.remove("integer");
        }
        match Vec::from_iter(types).as_slice() {
            [] => Type::Null,
            [only] => self.of_json_type(only, parts, name),
            several => self.union_of_json_types(several, parts, name),
        }
    }

    pub(super) fn of_json_type(
        &mut self,
        json_type: &str,
        parts: &[&'a Value],
        name: &Name,
    ) -> Type {
        match json_type {
            "boolean" => Type::Bool,
            "integer" => self.integer(parts),
            "number" => Type::Number,
            "string" => match parts.iter().find_map(|part| schema::values(part)) {
                Some(values) => self.enumeration(values.iter(), parts, name),
                None => Type::String,
            },
            "array" => {
                let is_tuple = parts.iter().any(|part| part.get("prefixItems").is_some());
                let items = parts.iter().find_map(|part| part.get("items")).filter(|_| !is_tuple);
                Type::List(self.element(items, &name.join("item")))
            }
            "object" => self.object(parts, name),
            _ => Type::Any,
        }
    }

    fn element(&mut self, schema: Option<&'a Value>, name: &Name) -> Box<Type> {
        Box::new(match schema.map_or(Type::Any, |schema| self.nullable_type(schema, name)) {
            // A list or a map is already behind a pointer.
            Type::Recursive(name) => Type::Named(name),
            kind => kind,
        })
    }

    fn integer(&self, parts: &[&Value]) -> Type {
        let bounded = |keywords: [&str; 2], holds: fn(f64) -> bool| {
            let bounds = parts.iter().flat_map(|part| keywords.map(|word| part.get(word)));
            !self.relaxed && bounds.flatten().filter_map(Value::as_f64).any(holds)
        };
        let is_listed = |part: &&Value| {
            let is_small = |value: &Value| value.is_i64() || !value.is_number();
            !self.relaxed && schema::values(part).is_some_and(|values| values.iter().all(is_small))
        };
        let has_format = |part: &&Value| matches!(text(part, "format"), Some("int32" | "int64"));
        if parts.iter().any(has_format) || parts.iter().any(is_listed) {
            Type::Signed
        } else if bounded(["minimum", "exclusiveMinimum"], |least| least >= 0.0) {
            Type::Unsigned
        } else if bounded(["maximum", "exclusiveMaximum"], |most| most < i64::MAX as f64) {
            Type::Signed
        } else {
            Type::Wide
        }
    }

    /// An enum of the strings among `values`.
    pub(super) fn enumeration(
        &mut self,
        values: impl Iterator<Item = &'a Value>,
        parts: &[&'a Value],
        name: &Name,
    ) -> Type {
        let values: IndexSet<&str> = values.filter_map(Value::as_str).collect();
        if values.is_empty() || self.relaxed {
            return Type::String;
        }
        let mut scope = Scope::default();
        let variants =
            values.iter().map(|&v| (scope.claim(&variant_name(v, "Empty")), v.to_owned()));
        match self.define(name, parts, |_| Form::Enum(variants.collect())) {
            Type::Named(name) if values.len() == 1 => Type::Constant(name),
            kind => kind,
        }
    }

    fn object(&mut self, parts: &[&'a Value], name: &Name) -> Type {
        let is_open = !parts.iter().any(|part| schema::is_closed(part));
        if parts.iter().any(|part| schema::is_file(part)) {
            Type::File
        } else if is_open && parts.iter().all(|part| schema::properties(part).count() == 0) {
            let plain = parts.iter().filter(|part| part.get("patternProperties").is_none());
            let values = plain.filter_map(|part| part.get("additionalProperties")).next();
            Type::Map(self.element(values, &name.join("value")))
        } else {
            self.define(name, parts, |this| this.structure(parts, &name.words(), is_open))
        }
    }

    fn structure(&mut self, parts: &[&'a Value], path: &str, is_open: bool) -> Form {
        let required = parts.iter().flat_map(|part| schema::list(part, "required"));
        let required: BTreeSet<&str> = required.filter_map(Value::as_str).collect();
        let mut members = IndexMap::new();
        for (key, member) in parts.iter().flat_map(|part| schema::properties(part)) {
            members.entry(key.as_str()).or_insert(member);
        }
        // A key that is already a Rust name keeps it, whatever twins it has.
        let mut scope = Scope::default();
        let exact = members.keys().filter(|&&key| snake_case(key, "field") == key);
        let mut exact: BTreeMap<&str, Ident> = exact.map(|&key| (key, scope.claim(key))).collect();
        let fields = members.into_iter().map(|(key, member)| {
            let name = exact.remove(key).unwrap_or_else(|| scope.claim(&snake_case(key, "field")));
            Field {
                kind: self.nullable_type(member, &Name::Path(format!("{path} {name}"))),
                name,
                key: key.to_owned(),
                about: text(member, "description").unwrap_or_default().to_owned(),
                required: required.contains(key),
            }
        });
        Form::Struct { fields: fields.collect(), rest: is_open.then(|| scope.claim("extra")) }
    }

    /// Adds a named type, ahead of those that `form` adds for its parts.
    pub(super) fn define(
        &mut self,
        name: &Name,
        parts: &[&Value],
        form: impl FnOnce(&mut Self) -> Form,
    ) -> Type {
        let (name, about) = match name {
            // The field that holds it has its description.
            Name::Path(words) => (self.scope.claim(&type_name(words, "Value")), None),
            Name::Taken(name) => (name.clone(), parts.iter().find_map(|p| text(p, "description"))),
        };
        let position = self.definitions.len();
        let form = form(self);
        let about = about.unwrap_or_default().to_owned();
        self.definitions.insert(position, Definition { name: name.clone(), about, form });
        Type::Named(name)
    }
}

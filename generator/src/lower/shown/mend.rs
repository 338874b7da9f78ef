//! Makes valid JSON Schema 2020-12 of another server's schema, which no document reader has seen.
//! A keyword that is unknown, or whose value is not of its kind, is left out.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Holds, Schema, holds, portable, say};
use crate::lower::arguments;
use crate::lower::schema::{Types, distinct};
use crate::normalise::is_token;

/// Has a client send an argument as a header too.
const HEADER: &str = "x-mcp-header";

/// An input schema that hosts take, and each argument that it renames: its new name, then its own.
pub(crate) fn input(given: &Value) -> (Value, Vec<(String, String)>) {
    let mut root = mended(given);
    let whole = Value::from(root.clone());
    flatten(&mut root, &whole, &mut HashSet::new());
    root.retain(|keyword, _| !["not", "if", "then", "else", "enum", "const"].contains(&&**keyword));
    root.insert("type".into(), "object".into());
    keep_headers(given, properties(&mut root));
    let renamed = rename(&mut root);
    let mut root = Value::from(root);
    portable::rewrite(&mut root);
    toolsmith_runtime::tables::loose::drop_broken_references(&mut root);
    (root, renamed)
}

/// Its depth is bounded by the JSON parser's.
pub(crate) fn mended(given: &Value) -> Schema {
    let inner = |schema: &Value| Value::from(mended(schema));
    let mut schema = Schema::new();
    for (keyword, value) in given.as_object().into_iter().flatten() {
        let keyword = match keyword.as_str() {
            "definitions" => "$defs",
            "items" if value.is_array() => "prefixItems",
            other => other,
        };
        let kept = match (holds(keyword), value) {
            (Holds::One, Value::Bool(_)) if keyword != "items" => Some(value.clone()),
            (Holds::One, Value::Object(_)) => Some(inner(value)),
            (Holds::Listed, Value::Array(all)) if !all.is_empty() => {
                Some(all.iter().map(inner).collect())
            }
            (Holds::Named, Value::Object(all)) => {
                let earlier = schema.get(keyword).and_then(Value::as_object).cloned();
                let allowed = all.iter().filter(|(_, one)| **one != false);
                let named = allowed.map(|(name, one)| (name.clone(), inner(one)));
                Some(earlier.into_iter().flatten().chain(named).collect())
            }
            (Holds::Nothing, _) => plain(keyword, value),
            _ => None,
        };
        schema.extend(kept.map(|kept| (keyword.to_owned(), kept)));
    }
    let is_array = |name: &Value| name == "array";
    let stated = schema.get("type");
    if stated.is_some_and(|one| is_array(one) || one.as_array().into_iter().flatten().any(is_array))
    {
        schema.entry("items").or_insert(json!({}));
    }
    if given["nullable"] == true
        && let Some(name @ Value::String(_)) = schema.get_mut("type")
    {
        *name = distinct([name.take(), "null".into()]);
    }
    schema
}

/// The value of a keyword that holds no schema.
fn plain(keyword: &str, value: &Value) -> Option<Value> {
    let names = |value: &Value| {
        Some(distinct(value.as_array()?.iter().filter(|name| name.is_string()).cloned()))
    };
    let is_valid = match keyword {
        "type" => {
            let stated = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let mut types = stated.iter().map(|name| Types::named(name.as_str().unwrap_or("null")));
            let first = types.next().filter(|_| value.is_string() || value.is_array())??;
            return types.try_fold(first, |all, one| Some(all.or(one?)))?.keyword();
        }
        "$ref" => return Some(value.as_str()?.replacen("#/definitions/", "#/$defs/", 1).into()),
        "required" => return names(value),
        "dependentRequired" => {
            let all = value.as_object()?.iter();
            return Some(all.filter_map(|(name, needs)| Some((name, names(needs)?))).collect());
        }
        "const" | "default" => true,
        "enum" | "examples" => value.as_array().is_some_and(|all| !all.is_empty()),
        "title" | "description" | "format" | "pattern" | "contentEncoding" | "contentMediaType" => {
            value.is_string()
        }
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        "multipleOf" => value.as_f64() > Some(0.0),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            value.is_u64()
        }
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => value.is_boolean(),
        _ => false,
    };
    is_valid.then(|| value.clone())
}

fn properties(schema: &mut Schema) -> &mut Value {
    schema.entry("properties").or_insert(json!({}))
}

fn required(schema: &Schema) -> Vec<Value> {
    schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default()
}

/// Providers take only a plain object at the root, so its branches' properties become its own.
fn flatten(schema: &mut Schema, whole: &Value, followed: &mut HashSet<String>) {
    let reference = schema.shift_remove("$ref");
    let reference = reference.as_ref().and_then(Value::as_str);
    let is_new = |one: &&str| followed.len() < MAX_FOLLOWED && followed.insert((*one).into());
    let target = reference.filter(is_new).and_then(|one| whole.pointer(one.strip_prefix('#')?));
    let mut lists = vec![(true, Vec::from_iter(target.cloned()))];
    for keyword in ["allOf", "anyOf", "oneOf"] {
        if let Some(Value::Array(parts)) = schema.shift_remove(keyword) {
            lists.push((keyword == "allOf", parts));
        }
    }
    let own = properties(schema).clone();
    for (all_hold, parts) in lists {
        let mut needs = Vec::new();
        for part in parts {
            let Value::Object(mut part) = part else { continue };
            flatten(&mut part, whole, followed);
            let Value::Object(named) = properties(&mut part).take() else { continue };
            for (name, property) in named.into_iter().filter(|(name, _)| own.get(name).is_none()) {
                let known = &mut properties(schema)[&name];
                if known.is_null() {
                    *known = property;
                } else if let Some(Value::Array(others)) =
                    known.get_mut("anyOf").filter(|_| !all_hold)
                {
                    others.push(property);
                } else if !all_hold && *known != property {
                    *known = json!({"anyOf": [known.take(), property]});
                }
            }
            needs.push(required(&part));
        }
        if all_hold && needs.iter().any(|names| !names.is_empty()) {
            schema.insert("required".into(), distinct([required(schema), needs.concat()].concat()));
        } else if !needs.is_empty() && needs.iter().all(|names| !names.is_empty()) {
            let sets: Vec<_> = needs.iter().map(|names| json!(names).to_string()).collect();
            say(schema, &format!("Needs {}.", sets.join(" or ")));
        }
    }
}

/// How many references are followed to find the root's properties.
const MAX_FOLLOWED: usize = 64;

/// A client leaves out a tool with one such annotation that is not valid, so only valid ones stay.
fn keep_headers(given: &Value, properties: &mut Value) {
    let mut taken = HashSet::new();
    for (name, property) in properties.as_object_mut().into_iter().flatten() {
        let is_primitive =
            ["string", "integer", "boolean"].iter().any(|one| property["type"] == *one);
        if let Some(header) = given["properties"][name][HEADER].as_str()
            && is_primitive
            && is_token(header)
            && taken.insert(header.to_ascii_lowercase())
        {
            property[HEADER] = header.into();
        }
    }
}

fn rename(root: &mut Schema) -> Vec<(String, String)> {
    let Value::Object(named) = properties(root).take() else { return Vec::new() };
    let mut taken: HashSet<_> = named.keys().cloned().collect();
    let (mut shown, mut renamed) = (Schema::new(), Vec::new());
    for (own, mut property) in named {
        let Some(name) = arguments::mended_name(&own, &mut taken) else {
            shown.insert(own, property);
            continue;
        };
        if let Value::Object(property) = &mut property {
            say(property, &format!("The argument `{own}`."));
        }
        let required = root.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten();
        required.filter(|one| **one == own).for_each(|one| *one = name.as_str().into());
        root.shift_remove("dependentRequired");
        shown.insert(name.clone(), property);
        renamed.push((name, own));
    }
    *properties(root) = shown.into();
    renamed
}

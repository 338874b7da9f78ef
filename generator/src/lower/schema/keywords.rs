//! The keywords that hold no schema: read leniently, and merged across a node's parts.

use serde_json::{Map, Number, Value};

use super::Schemas;
use super::gather::{Recipe, branches};
use super::subtypes::OWN_VALUE;
use crate::load::{Site, is_long_number};
use crate::lower::media::Kind;

/// Each with whether the higher of two values is the stricter.
const BOUNDS: [(&str, &str, bool); 2] =
    [("minimum", "exclusiveMinimum", true), ("maximum", "exclusiveMaximum", false)];
const COUNTS: [(&str, bool); 6] = [
    ("minLength", true),
    ("maxLength", false),
    ("minItems", true),
    ("maxItems", false),
    ("minProperties", true),
    ("maxProperties", false),
];

/// Whether a schema limits a value by itself, and not only through those that it refers to.
pub(super) fn constrains(site: &Site<'_>) -> bool {
    let limits = |(key, value): (&String, &Value)| match key.as_str() {
        "oneOf" | "anyOf" => branches(site, key).0.len() > 1,
        "required" => value.is_array(),
        "type"
        | "format"
        | "enum"
        | "const"
        | "x-extensible-enum"
        | "pattern"
        | "multipleOf"
        | "uniqueItems"
        | "items"
        | "prefixItems"
        | "contains"
        | "properties"
        | "patternProperties"
        | "propertyNames"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "dependentRequired"
        | "not"
        | "if"
        | "discriminator"
        | "contentEncoding"
        | "contentMediaType" => true,
        other if OWN_VALUE.contains(&other) => true,
        other => ["min", "max", "exclusiveM"].iter().any(|start| other.starts_with(start)),
    };
    site.value.as_object().is_some_and(|keywords| keywords.iter().any(limits))
}

/// Whether a schema says that its value is raw bytes.
fn is_binary(site: &Site<'_>) -> bool {
    let says = |key, word| site.text(key).is_some_and(|text| text.eq_ignore_ascii_case(word));
    says("format", "binary")
        || says("format", "file")
        || says("type", "file")
        || says("contentEncoding", "binary")
}

/// Whether a multipart body's part is a file, in the words of any version.
pub(super) fn is_file(site: &Site<'_>) -> bool {
    let content = site.text("contentMediaType").filter(|_| site.get("contentEncoding").is_none());
    is_binary(site) || content.is_some_and(|name| Kind::of(&name) > Kind::Text)
}

impl Schemas<'_> {
    pub(super) fn keywords(&mut self, recipe: &Recipe<'_>) -> Map<String, Value> {
        let mut keywords = Map::new();
        for part in &recipe.parts {
            let site = &part.site;
            if is_binary(site) {
                keywords.insert("format".into(), "binary".into());
            }
            for key in ["format", "contentEncoding", "contentMediaType"]
                .into_iter()
                .filter(|_| !is_binary(site))
            {
                keywords.extend(site.text(key).map(|text| (key.into(), text.into())));
            }
            self.listed_values(site, recipe.types, &mut keywords);
            self.numbers(site, &mut keywords);
            if let Some(pattern) = site.text("pattern").and_then(|text| self.pattern(&text, site)) {
                keywords.insert("pattern".into(), pattern.into());
            }
            if site.is("uniqueItems") {
                keywords.insert("uniqueItems".into(), true.into());
            }
            let dependent: Map<_, _> = (site.get("dependentRequired").iter())
                .flat_map(|all| {
                    all.members().map(|(name, _)| (name.into(), distinct(all.texts(name))))
                })
                .collect();
            if !dependent.is_empty() {
                keywords.insert("dependentRequired".into(), dependent.into());
            }
        }
        keywords
    }

    fn numbers(&mut self, site: &Site<'_>, keywords: &mut Map<String, Value>) {
        for (inclusive, exclusive, higher) in BOUNDS {
            // Before 3.1 the exclusive keyword is a flag on the inclusive one.
            let flag = site.flag(exclusive);
            let key = if flag == Some(true) { exclusive } else { inclusive };
            let mut bounds = vec![(key, self.number(site, inclusive, |_| true))];
            if flag.is_none() {
                bounds.push((exclusive, self.number(site, exclusive, |_| true)));
            }
            for ((key, bound), written) in bounds.into_iter().zip([inclusive, exclusive]) {
                match bound.as_ref().and_then(|bound| rounded(site, written, bound)) {
                    // The bound that was written lies between this one's neighbours.
                    Some(near) => {
                        let wider = if higher { near.next_down() } else { near.next_up() };
                        tighten(keywords, inclusive, Number::from_f64(wider), higher);
                    }
                    None => tighten(keywords, key, bound, higher),
                }
            }
        }
        for (key, higher) in COUNTS {
            let count = self.number(site, key, |count| count >= 0.0 && count.fract() == 0.0);
            // A limit that no value can reach says nothing.
            let count =
                count.and_then(|count| count.as_f64()).filter(|&count| count < i32::MAX.into());
            let count = count.filter(|&count| count > 0.0 || !higher);
            tighten(keywords, key, count.map(|count| (count as u64).into()), higher);
        }
        let step = self.number(site, "multipleOf", |step| step > 0.0);
        tighten(
            keywords,
            "multipleOf",
            step.filter(|step| rounded(site, "multipleOf", step).is_none()),
            true,
        );
    }

    fn number(&mut self, site: &Site<'_>, key: &str, is_valid: fn(f64) -> bool) -> Option<Number> {
        let written = site.get(key)?;
        let number = match written.value {
            Value::Number(number) => Some(number.clone()),
            Value::String(text) => text.trim().parse().ok(),
            _ => None,
        };
        let number = number.filter(|number| number.as_f64().is_some_and(is_valid));
        if number.is_none() {
            let message =
                format!("a limit is not a number that it can be, and is ignored: `{key}`");
            self.warnings.push(written.problem(message));
        }
        number
    }
}

/// The number under `key`, if reading it has rounded it, or may have rounded away whole units.
fn rounded(site: &Site<'_>, key: &str, number: &Number) -> Option<f64> {
    let is_long = site.value[key].as_str().is_some_and(is_long_number);
    number.as_f64().filter(|value| is_long || number.is_f64() && value.abs() >= 2_f64.powi(53))
}

/// Sets a limit, unless a stricter one is set.
fn tighten(keywords: &mut Map<String, Value>, key: &str, limit: Option<Number>, higher: bool) {
    let Some(limit) = limit else { return };
    let current = keywords.get(key).and_then(Value::as_f64);
    if current.zip(limit.as_f64()).is_none_or(|(current, new)| (new > current) == higher) {
        keywords.insert(key.into(), limit.into());
    }
}

pub(crate) fn distinct(values: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    values.into_iter().map(Into::into).collect::<indexmap::IndexSet<Value>>().into_iter().collect()
}

//! Names a tool's arguments, and writes its input schema.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::names::{MAX_NAME, clipped, joined, styled};
use super::schema::Schemas;
use super::wire::{Input, Place};
use crate::config::SchemaStyle;

/// Signs that end a name, and the words that tell such names apart.
const OPERATORS: [(&str, &str); 6] =
    [("<=", "lte"), (">=", "gte"), ("!=", "ne"), ("<", "lt"), (">", "gt"), ("!", "not")];

/// The name of each input's argument. Its description gets what the name leaves unsaid.
pub(super) fn name(inputs: &mut [&mut Input], style: SchemaStyle) -> Vec<String> {
    let mut rivals: HashMap<String, Vec<(Place, bool, usize)>> = HashMap::new();
    for (position, input) in inputs.iter().enumerate() {
        let base = cleaned(&input.name, style);
        let is_changed = base != input.name;
        rivals.entry(base).or_default().push((input.place, is_changed, position));
    }
    let mut taken: HashSet<String> = rivals.keys().cloned().collect();
    let mut numbers: HashMap<String, usize> = HashMap::new();
    // For each name: who keeps it, how many want it, and whether they are in several places.
    let contests: HashMap<_, _> = (rivals.iter())
        .filter_map(|(base, all)| {
            let &(place, _, position) = all.iter().min()?;
            Some((base, (place, position, all.len(), all.iter().any(|rival| rival.0 != place))))
        })
        .collect();

    let name_one = |(position, input): (usize, &mut &mut Input)| {
        let base = cleaned(&input.name, style);
        let Some(&(place, keeper, count, is_spread)) = contests.get(&base) else { return base };
        let operator = OPERATORS.iter().find(|(sign, _)| input.name.ends_with(sign));
        let suffix = match operator {
            Some((_, word)) if count > 1 => Some(format!("_{word}")),
            _ if position == keeper => None,
            _ if input.place != place => Some(format!("_{}", input.place.word())),
            _ => Some(String::new()),
        };
        let mut name = base.clone();
        if let Some(suffix) = suffix {
            name = suffixed(&base, &suffix);
            while !taken.insert(name.clone()) {
                let number = numbers.entry(base.clone()).and_modify(|n| *n += 1).or_insert(2);
                name = suffixed(&base, &format!("{suffix}_{number}"));
            }
        }
        if is_spread || name != input.name {
            input.edge.notes.remark(&input.place.sentence(&input.name));
        }
        name
    };
    inputs.iter_mut().enumerate().map(name_one).collect()
}

/// A name that hosts take and that is not `taken`, if they would refuse this one.
pub(super) fn mended_name(name: &str, taken: &mut HashSet<String>) -> Option<String> {
    let base = Some(cleaned(name, SchemaStyle::Standard)).filter(|base| base != name)?;
    let numbered = (2..).map(|number| suffixed(&base, &format!("_{number}")));
    [base.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone()))
}

fn cleaned(name: &str, style: SchemaStyle) -> String {
    match joined(name, "_.-") {
        nothing if nothing.is_empty() => "argument".into(),
        name => clipped(&styled(name, style), MAX_NAME).into(),
    }
}

fn suffixed(base: &str, suffix: &str) -> String {
    format!("{}{suffix}", clipped(base, MAX_NAME.saturating_sub(suffix.len())))
}

impl Place {
    fn word(self) -> &'static str {
        match self {
            Self::WholeBody | Self::Member => "body",
            Self::Path => "path",
            Self::Query => "query",
            Self::Header => "header",
            Self::Cookie => "cookie",
        }
    }

    fn sentence(self, name: &str) -> String {
        match self {
            Self::WholeBody => "The request body.".into(),
            Self::Member => format!("The body's `{name}`."),
            Self::Path | Self::Query => format!("The {} parameter `{name}`.", self.word()),
            Self::Header | Self::Cookie => format!("The {} `{name}`.", self.word()),
        }
    }
}

/// A tool's input schema, and whether the budget cut it short.
pub(super) fn schema(
    names: &[String],
    inputs: &mut [&mut Input],
    body_is_required: bool,
    own_arguments: Map<String, Value>,
    schemas: &mut Schemas<'_>,
) -> (Value, bool) {
    let (mut required, mut with_body, mut members) = (Vec::new(), Vec::new(), Vec::new());
    for (name, input) in names.iter().zip(inputs.iter_mut()) {
        let is_optional_body = input.place == Place::Member && !body_is_required;
        members.extend(is_optional_body.then_some(name));
        if input.required && is_optional_body {
            input.edge.notes.remark("Required if any of the body is given.");
            with_body.push(name);
        } else if input.required {
            required.push(name);
        }
    }
    let rendered = schemas.render(&inputs.iter().map(|input| &input.edge).collect::<Vec<_>>());
    let mut properties: Map<_, _> = names.iter().cloned().zip(rendered.schemas).collect();
    properties.extend(own_arguments);

    let mut schema = json!({"type": "object"});
    schema["properties"] = properties.into();
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    // Each member needs the first required one, and that the rest: the same rule as each needing
    // all, in far fewer tokens.
    if let Some((first, rest)) = with_body.split_first().filter(|_| members.len() > 1) {
        let needs = |name: &&String| if name == first { json!(rest) } else { json!([first]) };
        let dependent = members.iter().filter(|name| *name != first || !rest.is_empty());
        schema["dependentRequired"] = dependent.map(|name| (name.as_str(), needs(name))).collect();
    }
    schema["additionalProperties"] = false.into();
    if !rendered.definitions.is_empty() {
        schema["$defs"] = rendered.definitions.into();
    }
    (schema, rendered.is_cut)
}

//! Tools shown whole, for `search_tools` with `names`.

use serde_json::{Value, json};

use super::suggest;
use crate::{Output, Tool, View};
use toolsmith_tables::runner_name;

pub(super) fn describe(
    view: View<'_>,
    names: &[Value],
    has_query: bool,
    budget: Option<usize>,
) -> Output {
    let budget = budget.unwrap_or(usize::MAX);
    let (mut tools, mut unknown, mut hints) = (Vec::new(), Vec::new(), Vec::new());
    let mut bytes = 0;
    for name in names.iter().filter_map(Value::as_str) {
        let Some(tool) = view.tool(name) else {
            unknown.push(json!({"name": name, "similar": suggest::similar_tools(view, name)}));
            continue;
        };
        let mut tool = whole(tool);
        let mut size = tool.to_string().len();
        let too_large = size > budget;
        if too_large {
            shorten(&mut tool);
            size = tool.to_string().len();
        }
        if !tools.is_empty() && bytes + size > budget {
            hints.push(format!("There was no room for {name}: ask for it alone."));
            continue;
        }
        hints.extend(too_large.then(|| {
            format!("{name} is too large to show whole: it lacks the descriptions within its arguments, and any output schema.")
        }));
        bytes += size;
        tools.push(tool);
    }

    let mut answer = json!({"tools": tools});
    if !unknown.is_empty() {
        answer["notFound"] = unknown.into();
        hints.push("Try a similar name, or search with `query` alone.".to_owned());
    } else if has_query {
        hints.push("`query` was not used: send it without `names` to search.".to_owned());
    }
    if !hints.is_empty() {
        answer["hint"] = hints.join(" ").into();
    }
    Output::json(&answer)
}

fn whole(tool: &Tool) -> Value {
    let (shown, connector, tool) = (tool.to_json(), tool.connector(), tool.definition());
    let mut whole = json!({
        "name": tool.name.as_str(),
        "effect": tool.effect.as_str(),
        "runner": runner_name(tool.effect),
    });
    if let (Some(whole), Value::Object(definition)) = (whole.as_object_mut(), shown) {
        whole.extend(definition);
    }
    if let Some(name) = connector {
        whole["connector"] = name.into();
    }
    if let Some(outline) = tool.answer_outline.parse() {
        whole["returns"] = outline;
    }
    whole
}

/// Keeps all that decides whether a call is valid, and each argument's own description.
fn shorten(tool: &mut Value) {
    tool.as_object_mut().and_then(|tool| tool.shift_remove("outputSchema"));
    for place in ["/inputSchema/properties", "/inputSchema/$defs"] {
        let schemas = tool.pointer_mut(place).and_then(Value::as_object_mut);
        schemas.into_iter().flatten().for_each(|(_, schema)| remove_inner_descriptions(schema));
    }
}

fn remove_inner_descriptions(schema: &mut Value) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        let inner: Vec<_> = match (keyword.as_str(), value) {
            ("properties", Value::Object(schemas)) => schemas.values_mut().collect(),
            ("allOf" | "anyOf" | "oneOf", Value::Array(schemas)) => schemas.iter_mut().collect(),
            ("items" | "additionalProperties", schema) => vec![schema],
            _ => continue,
        };
        for schema in inner {
            schema.as_object_mut().and_then(|schema| schema.shift_remove("description"));
            remove_inner_descriptions(schema);
        }
    }
}

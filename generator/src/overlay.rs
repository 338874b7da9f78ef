//! Applies an OpenAPI Overlay to the document.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use serde_json_path::JsonPath;

use crate::config::explain;
use crate::diagnostic::Diagnostic;
use crate::load::{self, Document};

/// The JSONPath parser recurses on brackets.
const MAX_TARGET_BRACKETS: usize = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an action")]
struct Action {
    target: String,
    #[serde(rename = "description")]
    _description: Option<String>,
    update: Option<Value>,
    #[serde(default)]
    remove: bool,
}

pub(crate) fn apply(file: &Path, document: &mut Document) -> Result<(), Diagnostic> {
    let label = file.display().to_string();
    let overlay = load::tree(&label, &load::text(file)?, &mut document.warnings)?;
    let version = overlay.get("overlay").and_then(load::scalar_text);
    let actions = match (version, overlay.get("actions")) {
        (Some(version), Some(Value::Array(actions))) if version.starts_with("1.") => actions,
        _ => {
            return Err(Diagnostic::new(label, "this is not an OpenAPI Overlay")
                .help("an overlay has `overlay: 1.0.0` and a list of `actions`"));
        }
    };
    for (position, action) in actions.iter().enumerate() {
        let place = format!("{label}#/actions/{position}");
        let mut action = action.clone();
        if let Value::Object(members) = &mut action {
            members.retain(|key, _| !key.starts_with("x-"));
        }
        let action = Action::deserialize(action)
            .map_err(|error| explain(place.clone(), &error.to_string()))?;
        let targets = targets(&action.target, &document.root, &place)?;
        if targets.is_empty() {
            let message = format!("an overlay's target matches nothing: `{}`", action.target);
            document.warnings.push(Diagnostic::new(&place, message));
        }
        act(&action, &targets, &mut document.root)
            .map_err(|message| Diagnostic::new(place, message))?;
    }
    Ok(())
}

/// The pointers of the values that a JSONPath selects, each once.
fn targets(target: &str, root: &Value, place: &str) -> Result<Vec<String>, Diagnostic> {
    let refuse = |cause: String| {
        Diagnostic::new(place, format!("the target `{target}` is not a JSONPath: {cause}"))
            .help("targets follow RFC 9535, as in `$.paths['/pets'].get`")
    };
    if target.matches(['(', '[']).count() > MAX_TARGET_BRACKETS {
        return Err(refuse(format!("it has over {MAX_TARGET_BRACKETS} brackets")));
    }
    let path = JsonPath::parse(target).map_err(|error| refuse(error.to_string()))?;
    let mut pointers: Vec<_> =
        path.query_located(root).locations().map(|location| location.to_json_pointer()).collect();
    // Longer first, then higher: a removal then moves nothing that is still to come.
    pointers.sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
    pointers.dedup();
    Ok(pointers)
}

fn act(action: &Action, targets: &[String], root: &mut Value) -> Result<(), String> {
    match &action.update {
        _ if action.remove => targets.iter().try_for_each(|pointer| remove(root, pointer)),
        Some(update) => targets.iter().try_for_each(|pointer| {
            if pointer.matches('/').count() > load::MAX_DEPTH {
                return Err(format!("the target is nested over {} deep", load::MAX_DEPTH));
            }
            match root.pointer_mut(pointer) {
                Some(Value::Array(items)) if !update.is_array() => items.push(update.clone()),
                Some(Value::Object(_)) if !update.is_object() => {
                    return Err(format!("`#{pointer}` is an object, so its `update` must be one"));
                }
                Some(target) => merge(target, update),
                None => {}
            }
            Ok(())
        }),
        None => Err("the action has neither `update` nor `remove: true`".into()),
    }
}

fn remove(root: &mut Value, pointer: &str) -> Result<(), String> {
    let (parent, key) = pointer.rsplit_once('/').ok_or("the whole document cannot be removed")?;
    match root.pointer_mut(parent) {
        Some(Value::Object(members)) => drop(members.shift_remove(&load::unescape(key))),
        Some(Value::Array(items)) => {
            if let Some(position) = key.parse().ok().filter(|&position| position < items.len()) {
                items.remove(position);
            }
        }
        _ => {}
    }
    Ok(())
}

/// Objects merge, lists are joined, and anything else is replaced.
fn merge(target: &mut Value, update: &Value) {
    match (target, update) {
        (Value::Object(members), Value::Object(updates)) => {
            for (key, update) in updates {
                merge(members.entry(key).or_insert(Value::Null), update);
            }
        }
        (Value::Array(items), Value::Array(more)) => items.extend_from_slice(more),
        (target, update) => *target = update.clone(),
    }
}

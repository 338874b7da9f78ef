//! The part of a `toolsmith.toml` that an app takes.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toolsmith::{Diagnostic, Model};
use toolsmith_runtime::tables;

use crate::error::{Error, Result};
use crate::secrets::{Visitor, visit_members};
use crate::text::cut;

/// The keys that shape tools and requests. The others name files or hosts, or say how a server is
/// reached and who may call it, all of which the hub decides.
const KEYS: [&str; 12] = [
    "credential",
    "pins",
    "headers",
    "include",
    "exclude",
    "tools",
    "relaxed",
    "schemas",
    "idempotency_key",
    "output_schemas",
    "error_template",
    "jobs",
];

pub(super) const SET_BY_GALLERY: &str =
    "the gallery's app sets this, and a workspace cannot change it";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Config(Map<String, Value>);

impl Config {
    /// From a user: an object, or TOML text. A file may be pasted with its `spec` and its `name`.
    pub(crate) fn given(config: Value) -> Result<Self> {
        let config = match config {
            Value::String(text) => toolsmith::parse_config(&text)
                .map_err(|why| Error::invalid_field("config", why.to_string()))?,
            other => other,
        };
        let Value::Object(mut members) = config else {
            return Err(Error::invalid_field(
                "config",
                "must be an object, or the text of a toolsmith.toml",
            ));
        };
        members.retain(|key, _| key != "spec" && key != "name");
        match members.keys().find(|key| !KEYS.contains(&key.as_str())) {
            None => Ok(Self(members)),
            Some(key) => Err(Error::invalid_field(
                format!("config.{}", cut(key, 100)),
                format!("an app takes only these keys: {}", KEYS.join(", ")),
            )),
        }
    }

    /// From a folder that also serves to generate a server.
    pub(crate) fn of_folder(config: Value) -> Self {
        let members = config.as_object().cloned().unwrap_or_default();
        Self(members.into_iter().filter(|(key, _)| KEYS.contains(&key.as_str())).collect())
    }

    pub(crate) fn to_json(&self) -> Value {
        self.0.clone().into()
    }

    /// Whether both say the same of how a request is authorized.
    pub(super) fn authorizes_as(&self, other: &Self) -> bool {
        ["credential", "headers"].iter().all(|key| self.0.get(*key) == other.0.get(*key))
    }

    /// The names of the headers that it gives a value.
    pub(super) fn header_names(&self) -> impl Iterator<Item = &str> {
        let headers = self.0.get("headers").and_then(Value::as_object).into_iter().flatten();
        headers.filter(|(_, value)| *value != "").map(|(name, _)| name.as_str())
    }

    pub(super) fn read(&self, document: &str) -> Result<Model> {
        toolsmith::read_configured(document, &self.to_json(), "app").map_err(unreadable)
    }

    /// Reads a document of the gallery with this config on top of the operator's. It may take tools
    /// away and add settings, and never gives more than the operator's does alone.
    pub(super) fn read_within(&self, operators: &Self, document: &str) -> Result<Model> {
        let offered = operators.read(document)?;
        if self.0.is_empty() {
            return Ok(offered);
        }
        let (mut merged, mut own) = (operators.clone(), self.0.clone());
        // A job that names a missing tool is an error, so jobs too come once the tools are chosen.
        let jobs = [merged.0.remove("jobs"), own.remove("jobs")];
        merge("config", &mut merged.0, &own)?;
        // A pin that no tool has is an error, so the tools are chosen before any is applied.
        let pins = merged.0.remove("pins");
        let chosen = merged.read(document)?;
        let mut dropped: HashMap<_, _> =
            offered.api.tools.iter().map(|row| (label(row), row)).collect();
        let (mut beyond, mut kept_pins) = (Vec::new(), HashSet::new());
        for row in chosen.api.tools.iter() {
            match dropped.remove(&label(row)) {
                None => beyond.push(label(row)),
                Some(own) if row.definition.effect < own.definition.effect => {
                    let effect = own.definition.effect.as_str();
                    let problem =
                        format!("{} is a {effect} in the gallery, and stays one", label(row));
                    return Err(Error::invalid_field("config.tools", problem));
                }
                Some(own) => kept_pins.extend(pins_of(own)),
            }
        }
        if beyond.is_empty() && pins.is_none() && jobs == [None, None] {
            return Ok(chosen);
        }
        merged.0.insert("jobs".to_owned(), merged_jobs(jobs, &offered, &chosen)?.into());
        drop(chosen);
        if let Some(mut pins) = pins {
            let needless: HashSet<_> = dropped.into_values().flat_map(pins_of).collect();
            if let Some(pins) = pins.as_object_mut() {
                pins.retain(|name, _| kept_pins.contains(&**name) || !needless.contains(&**name));
            }
            merged.0.insert("pins".to_owned(), pins);
        }
        if !beyond.is_empty() {
            let exclusion = Map::from_iter([("exclude".to_owned(), json!({"operations": beyond}))]);
            merge("config", &mut merged.0, &exclusion)?;
        }
        merged.read(document)
    }

    pub(super) fn visit(&mut self, field: &str, visitor: &mut Visitor<'_>) {
        for table in ["pins", "headers"] {
            if let Some(Value::Object(members)) = self.0.get_mut(table) {
                visit_members(&format!("{field}.{table}"), members, visitor);
            }
        }
    }
}

/// The operator's jobs whose tools are all `chosen` under the same names, and then the workspace's.
fn merged_jobs(
    [operators, own]: [Option<Value>; 2],
    offered: &Model,
    chosen: &Model,
) -> Result<Vec<Value>> {
    let label_in =
        |model: &Model, name: &str| model.api.position(name).map(|at| label(&model.api.tools[at]));
    let is_kept = |name: &str| label_in(chosen, name) == label_in(offered, name);
    let can_run = |job: &Value| {
        let mut rows = offered.api.jobs.iter().filter(|row| job["name"] == *row.definition.name);
        rows.all(|row| row.tools().all(|(name, _)| is_kept(name)))
    };
    let list = |jobs: Option<Value>| match jobs {
        None => Ok(Vec::new()),
        Some(Value::Array(jobs)) => Ok(jobs),
        Some(_) => Err(Error::invalid_field("config.jobs", "must be a list")),
    };
    Ok(list(operators)?.into_iter().filter(can_run).chain(list(own)?).collect())
}

/// What a config calls the row's operation.
fn label(row: &tables::Tool) -> String {
    format!("{} {}", row.operation.method, row.operation.path)
}

/// The names of the pins that fill the row's request.
fn pins_of(row: &tables::Tool) -> Vec<&str> {
    let body = row.operation.body.iter().flat_map(|body| body.members.iter());
    let (mut pending, mut pins) =
        (Vec::from_iter(row.operation.parameters.iter().chain(body)), Vec::new());
    while let Some(parameter) = pending.pop() {
        pins.extend((parameter.source == tables::Source::Pin).then(|| parameter.key()));
        pending.extend(parameter.members.iter());
    }
    pins
}

fn unreadable(diagnostic: Diagnostic) -> Error {
    let field = if diagnostic.place.starts_with("document") { "document" } else { "config" };
    Error::invalid_field(field, diagnostic.to_string())
}

/// Adds a workspace's keys to the operator's. The JSON parser bounds the depth.
fn merge(field: &str, merged: &mut Map<String, Value>, own: &Map<String, Value>) -> Result<()> {
    for (key, value) in own {
        let inner = format!("{field}.{}", cut(key, 100));
        match (merged.entry(key).or_insert(Value::Null), value) {
            (Value::Object(operators), Value::Object(own)) => merge(&inner, operators, own)?,
            (Value::Array(operators), Value::Array(own)) if field == "config.exclude" => {
                operators.extend_from_slice(own);
            }
            (set, _) if set == value => {}
            // The operator leaves an empty pin or header for each workspace to fill.
            (set, _) if set.is_null() || *set == "" => *set = value.clone(),
            // Whatever a new `include` adds to the operator's is excluded afterwards.
            (set, _) if field == "config.include" || key == "enabled" && *value == false => {
                *set = value.clone();
            }
            _ => return Err(Error::invalid_field(inner, SET_BY_GALLERY)),
        }
    }
    Ok(())
}

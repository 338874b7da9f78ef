//! A custom API as its author writes it, and the tool that agents see of it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;

use super::template;
use crate::connectors::{Auth, Pairs, personal_destination};
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::store::{Kind, NewEntry, Places, Settings, route};

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CustomApi {
    pub(crate) name: String,
    pub(super) description: String,
    pub(super) request: Request,
    #[serde(default)]
    pub(super) variables: Vec<Variable>,
}

impl Settings for CustomApi {
    const KIND: Kind = Kind::Api;

    fn personal_destination(&self) -> Option<String> {
        personal_destination(self)
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Request {
    pub(super) method: Method,
    pub(super) url: String,
    #[serde(default)]
    pub(super) auth: Auth,
    #[serde(default)]
    pub(super) headers: Pairs,
    #[serde(default)]
    pub(super) params: Pairs,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub(super) body: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Method {
    Get,
    Head,
    Post,
    Put,
    Patch,
    Delete,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Variable {
    pub(super) name: String,
    #[serde(default, rename = "type")]
    pub(super) kind: Type,
    #[serde(default)]
    pub(super) description: String,
    #[serde(default)]
    pub(super) required: bool,
    #[serde(default)]
    pub(super) source: Source,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub(super) value: Value,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) write_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) context: Option<ContextKey>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Type {
    #[default]
    String,
    Number,
    Integer,
    Boolean,
    Array,
    Object,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Source {
    #[default]
    Ai,
    Constant,
    Context,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum ContextKey {
    #[serde(rename = "agent.id")]
    AgentId,
    #[serde(rename = "agent.name")]
    AgentName,
    #[serde(rename = "workspace.id")]
    WorkspaceId,
    #[serde(rename = "workspace.name")]
    WorkspaceName,
    #[serde(rename = "person.email")]
    PersonEmail,
    #[serde(rename = "person.subject")]
    PersonSubject,
}

impl Method {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Head => "HEAD",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }

    pub(super) fn is_read(self) -> bool {
        matches!(self, Self::Get | Self::Head)
    }
}

impl Type {
    pub(super) fn admits(self, value: &Value) -> bool {
        match self {
            Self::String => value.is_string(),
            Self::Number => value.is_number(),
            Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Self::Boolean => value.is_boolean(),
            Self::Array => value.is_array(),
            Self::Object => value.is_object(),
        }
    }
}

impl Request {
    /// The URL's scheme and authority, its path and its query, each as written.
    pub(super) fn url_parts(&self) -> (&str, &str, &str) {
        let (head, query) = self.url.trim().split_once('?').unwrap_or((self.url.trim(), ""));
        let path_start = head.match_indices('/').nth(2).map_or(head.len(), |(at, _)| at);
        let (origin, path) = head.split_at(path_start);
        (origin, path, query)
    }

    /// Where every request goes, whatever the variables are.
    pub(super) fn origin(&self) -> Result<Url> {
        let (origin, ..) = self.url_parts();
        let invalid = |problem: &str| Error::invalid_field("request.url", problem);
        if origin.contains("{{") {
            return Err(invalid("a placeholder cannot be in the scheme, the host or the port"));
        }
        if !origin.contains("://") || self.url.contains(['#', '\\']) {
            return Err(invalid("must be like https://host/path, with no `#` and no backslash"));
        }
        Url::parse(origin).map_err(|cause| invalid(&format!("not a URL ({cause})")))
    }

    pub(super) fn content_type(&self) -> &str {
        let named = self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        named.map_or("application/json", |(_, value)| value)
    }
}

impl CustomApi {
    pub(super) fn ai_variables(&self) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(|variable| variable.source == Source::Ai)
    }

    /// A path has no way to leave a part out.
    pub(super) fn requires(&self, variable: &Variable) -> bool {
        let (_, path, _) = self.request.url_parts();
        variable.required || template::names(path).any(|name| name == variable.name)
    }

    pub(crate) fn definition(&self) -> Definition {
        let mut properties = Map::new();
        for variable in self.ai_variables() {
            let Variable { name, kind, description, .. } = variable;
            let mut schema = json!({"type": kind, "description": description});
            // The strictest hosts refuse an array with no `items`.
            if *kind == Type::Array {
                schema["items"] = json!({});
            }
            properties.insert(name.clone(), schema);
        }
        let required = self.ai_variables().filter(|variable| self.requires(variable));
        Definition {
            name: self.name.clone(),
            description: self.description.clone(),
            input_schema: json!({
                "type": "object",
                "properties": properties,
                "required": required.map(|variable| &variable.name).collect::<Vec<_>>(),
                "additionalProperties": false,
            }),
            ..Definition::default()
        }
    }

    /// With the effect and the hints that the generator gives an operation of its method and name.
    pub(crate) fn entry(&self) -> Result<NewEntry> {
        for Variable { name, description, .. } in self.ai_variables() {
            if description.trim().is_empty() {
                return Err(Error::invalid_field(
                    format!("variables.{name}.description"),
                    "an enabled tool must tell the model what to give",
                ));
            }
        }
        let method = if self.request.method.is_read() { Method::Get } else { self.request.method };
        let (hints, meta) = toolsmith::hints(method.as_str(), &self.name, &self.description)
            .map_err(Error::internal)?;
        let definition =
            Definition { annotations: Some(hints), meta: Some(meta), ..self.definition() };
        Ok(NewEntry {
            route: self.route(),
            places: self.places(),
            ..NewEntry::new(definition, "custom")
        })
    }

    fn places(&self) -> Places {
        let placeholders = self.request.placeholders();
        let places_of = |variable: &Variable| {
            let own = placeholders.iter().filter(|(name, _)| *name == variable.name);
            let places: BTreeSet<_> = own.map(|(_, place)| describe(&place.field)).collect();
            let text = if places.is_empty() {
                "nothing".into()
            } else {
                Vec::from_iter(places).join(" and ")
            };
            (variable.name.clone(), text)
        };
        self.ai_variables().map(places_of).collect()
    }

    pub(crate) fn route(&self) -> String {
        let path = toolsmith_runtime::template::fill(self.request.url_parts().1, |_| Some("{}"));
        route(self.request.method.as_str(), &path)
    }
}

/// A field of the settings as a place in the request. The URL's query and `params` are one place.
fn describe(field: &str) -> String {
    let places = [
        ("request.url.segment ", "path segment "),
        ("request.url.", "query "),
        ("request.params.", "query "),
        ("request.headers.", "header "),
        ("request.body.", "body "),
        ("request.", "the "),
    ];
    let described =
        |(start, place): (&str, &str)| Some(format!("{place}{}", field.strip_prefix(start)?));
    places.into_iter().find_map(described).unwrap_or_default()
}

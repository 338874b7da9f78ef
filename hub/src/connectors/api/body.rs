//! A custom API's body, read as its Content-Type says, so that a value can never add structure.

use serde_json::{Map, Value};

use super::settings::Request;
use super::template::{self, fill, is_absent, sole_name};
use crate::connectors::Arguments;
use crate::digits;
use crate::error::{Error, Result};

pub(super) enum Body {
    Json(Value),
    Form(Map<String, Value>),
    /// With the way to escape a value in it.
    Text(String, fn(&str) -> String),
}

impl Body {
    /// [`of`](Self::of) for a body that is saved or sent, and so may have no number rounded.
    pub(super) fn exact(request: &Request) -> Result<Option<Self>> {
        let body = Self::of(request)?;
        if let (Some(Self::Json(_)), Value::String(text)) = (&body, &request.body) {
            digits::check("request.body", text)?;
        }
        Ok(body)
    }

    pub(super) fn of(request: &Request) -> Result<Option<Self>> {
        let invalid = |problem: &str| Error::invalid_field("request.body", problem);
        let content_type = request.content_type().to_ascii_lowercase();
        let media_type = content_type.split(';').next().unwrap_or_default().trim();
        let is_json = media_type.ends_with("/json") || media_type.ends_with("+json");
        let is_form = media_type == "application/x-www-form-urlencoded";
        Ok(Some(match request.body.clone() {
            Value::Null => return Ok(None),
            Value::String(text) if is_json && sole_name(&text).is_none() => {
                Self::Json(serde_json::from_str(&text).map_err(|_| {
                    invalid(r#"is not JSON. Quote every placeholder: "{{n}}" alone keeps its type"#)
                })?)
            }
            value if is_json => Self::Json(value),
            Value::Object(fields) if is_form && fields.values().all(|field| !field.is_object()) => {
                Self::Form(fields)
            }
            Value::String(text) if is_form => Self::Text(text, template::percent),
            Value::String(text) if media_type.ends_with("xml") => Self::Text(text, escape_xml),
            Value::String(text)
                if media_type == "text/plain" || template::names(&text).next().is_none() =>
            {
                Self::Text(text, str::to_owned)
            }
            _ => {
                return Err(invalid(
                    "does not suit its Content-Type. JSON takes any value, a form a flat object, \
                     and XML or text/plain a string; any other type a string with no placeholder",
                ));
            }
        }))
    }

    /// The texts that may hold placeholders, and the member names, which may not.
    pub(super) fn texts(&self) -> (Vec<&str>, Vec<&str>) {
        let (mut texts, mut names) = (Vec::new(), Vec::new());
        let mut pending: Vec<&Value> = Vec::new();
        match self {
            Self::Text(text, _) => texts.push(text.as_str()),
            Self::Json(value) => pending.push(value),
            Self::Form(fields) => {
                names.extend(fields.keys().map(String::as_str));
                pending.extend(fields.values());
            }
        }
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => texts.push(text),
                Value::Array(items) => pending.extend(items),
                Value::Object(members) => {
                    names.extend(members.keys().map(String::as_str));
                    pending.extend(members.values());
                }
                _ => {}
            }
        }
        (texts, names)
    }
}

/// Its depth is bounded by the JSON parser's.
pub(super) fn fill_json(template: &Value, values: &Arguments) -> Option<Value> {
    Some(match template {
        Value::String(text) if is_absent(text, values) => return None,
        Value::String(text) => match sole_name(text).and_then(|name| values.get(name)) {
            Some(value) => value.clone(),
            None => fill(text, values, str::to_owned).into(),
        },
        Value::Array(items) => items.iter().filter_map(|item| fill_json(item, values)).collect(),
        Value::Object(members) => members
            .iter()
            .filter_map(|(name, member)| Some((name.clone(), fill_json(member, values)?)))
            .collect(),
        other => other.clone(),
    })
}

fn escape_xml(text: &str) -> String {
    let escapes = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
    escapes.iter().fold(text.to_owned(), |text, (special, entity)| text.replace(*special, entity))
}

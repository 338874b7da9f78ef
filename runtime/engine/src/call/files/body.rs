//! `_body_file`. The file becomes the body's arguments, so it meets every check and pin that they do.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::refusal;
use crate::arguments::DEEPEST;
use crate::files::{Folder, json_of, text_of};
use crate::json::{self, Raw};
use crate::{Arguments, Refusal, Tool, abridged};
use toolsmith_tables::{Body, BodyFormat, Parameter, Source, Text};

/// A refusal lists this many of the body's members.
const MOST_NAMES: usize = 40;

pub(super) struct BodyFile {
    /// The argument's name.
    pub name: Text,
    body: Body,
}

impl BodyFile {
    /// `None` for a form, which is no file, and for bytes, whose argument takes a `path`.
    pub(super) fn new(name: Text, body: &Body) -> Option<Self> {
        use BodyFormat::{Json, JsonLines, Text, Xml};
        let file = Self { name, body: body.clone() };
        let fits = matches!(body.format, Json | JsonLines | Text | Xml);
        (fits && file.arguments().next().is_some()).then_some(file)
    }

    /// The arguments that it stands in place of.
    fn arguments(&self) -> impl Iterator<Item = &str> {
        let members = self.open_members().filter(|_| self.body.argument.is_empty());
        self.body.argument.get().into_iter().chain(members.map(Parameter::key))
    }

    fn open_members(&self) -> impl Iterator<Item = &Parameter> {
        self.body.members.iter().filter(|member| member.source == Source::Argument)
    }

    /// Whether the file is sent as text. Else it holds JSON.
    fn is_text(&self, tool: &Tool) -> bool {
        // Text would go as it is, with no pin in it.
        self.body.format != BodyFormat::Json
            && self.open_members().count() == self.body.members.len()
            && tool.takes_text(&self.body.argument)
    }

    pub(super) fn show(&self, tool: &Tool, schema: &mut Value) {
        let kind = match self.body.format {
            BodyFormat::Json => "JSON ",
            _ if self.is_text(tool) => "",
            BodyFormat::JsonLines => "JSON Lines ",
            _ => "JSON ",
        };
        let replaced = self.body.argument.get().map(|name| format!("`{name}`"));
        let replaced = replaced.as_deref().unwrap_or("the body's arguments");
        let about = format!(
            "In place of {replaced}: a {kind}file in the shared folder that is the whole body."
        );
        schema["properties"][self.name.as_str()] = json!({"type": "string", "description": about});
        if let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut) {
            required.retain(|name| !self.arguments().any(|argument| name == argument));
            if required.is_empty() {
                schema.as_object_mut().and_then(|schema| schema.shift_remove("required"));
            }
        }
    }

    /// Sets the body's arguments from the file, and takes its size from the folder's limit.
    pub(super) fn read(
        &self,
        tool: &Tool,
        path: &str,
        folder: &mut Folder,
        arguments: &mut Arguments,
    ) -> Result<(), Refusal> {
        for argument in self.arguments() {
            if arguments.remove(argument).is_some_and(|value| !Raw(&value).is_null()) {
                let name = self.name.as_str();
                let message =
                    format!("`{name}` is the whole body, so `{argument}` cannot be given too.");
                return Err(Refusal::invalid(message).with("paths", vec![name, argument]));
            }
        }
        let mut room = folder.bytes_a_call;
        let set =
            folder.read(path, &mut room).and_then(|bytes| self.set(tool, path, bytes, arguments));
        folder.bytes_a_call = room;
        set.map_err(|why| refusal(&self.name, path, &why))
    }

    fn set(
        &self,
        tool: &Tool,
        path: &str,
        bytes: Vec<u8>,
        arguments: &mut Arguments,
    ) -> Result<(), String> {
        let argument = self.body.argument.as_str();
        let value = match self.body.format {
            _ if self.is_text(tool) && tool.checker().takes_any_text(argument) => {
                arguments.attach(argument, path, bytes);
                return Ok(());
            }
            _ if self.is_text(tool) => Value::from(text_of(bytes)?).to_string(),
            BodyFormat::JsonLines => list_of_lines(&text_of(bytes)?)?,
            _ => json_of(bytes)?,
        };
        if Raw(&value).depth() >= DEEPEST {
            return Err(format!("is nested {DEEPEST} deep or more"));
        }
        self.refuse_filled_members(Raw(&value))?;
        if argument.is_empty() {
            return self.set_members(Raw(&value), arguments);
        }
        arguments.set_owned(argument, value);
        Ok(())
    }

    /// Some APIs read a member's name in any case.
    fn refuse_filled_members(&self, value: Raw<'_>) -> Result<(), String> {
        for filled in self.body.members.iter().filter(|member| member.source != Source::Argument) {
            let is_filled = |name: &Cow<'_, str>| {
                name.to_uppercase() == filled.name.to_uppercase()
                    && !self.open_members().any(|open| *open.name == **name)
            };
            if let Some(name) = value.entries().map(|(key, _)| key.name()).find(is_filled) {
                return Err(format!("has `{name}`, which the server sets: take that out"));
            }
        }
        Ok(())
    }

    /// A member sets only its own argument, and never a parameter of the same name.
    fn set_members(&self, object: Raw<'_>, arguments: &mut Arguments) -> Result<(), String> {
        if !object.is_object() {
            return Err("must hold a JSON object".into());
        }
        for (key, value) in object.entries() {
            let name = key.name();
            let Some(member) = self.open_members().find(|member| *member.name == *name) else {
                let known =
                    self.open_members().take(MOST_NAMES).map(|one| format!("`{}`", one.name));
                let (name, known) = (abridged(&name, 100), known.collect::<Vec<_>>().join(", "));
                return Err(format!(
                    "has `{name}`, which the body does not take; it takes {known}"
                ));
            };
            arguments.set(member.key(), value);
        }
        Ok(())
    }

    /// The path in a body that is only `{"path": …}`, as a file argument is.
    pub(super) fn lone_path<'a>(&self, arguments: &'a Arguments) -> Option<Cow<'a, str>> {
        let value = arguments.get(self.body.argument.get()?)?;
        let value = Some(value).filter(|value| value.0.starts_with(r#"{"path":"#))?;
        value.get("path").filter(|_| value.entries().count() == 1)?.as_str()
    }

    /// A schema that takes any object would let such a body through, and the API might store it.
    pub(super) fn refuse_a_path_as_body(
        &self,
        tool: &Tool,
        folder: &Folder,
        arguments: &Arguments,
    ) -> Result<(), Refusal> {
        let Self { name, body: Body { argument, .. } } = self;
        let has_own_path = || {
            let schema = tool.definition().enforced_schema().parse().unwrap_or_default();
            let parts = [&schema["properties"][argument.as_str()], &schema["$defs"]];
            parts.iter().any(|part| part.to_string().contains(r#""path":"#))
        };
        match self.lone_path(arguments) {
            Some(path) if folder.has(&path) && !has_own_path() => {
                let message = format!(
                    "`{argument}` would be sent as it stands, and not the file that it names. \
                     Give that path in `{name}`."
                );
                Err(Refusal::invalid(message).with("paths", vec![argument.as_str()]))
            }
            _ => Ok(()),
        }
    }

    /// Puts the file's path in place of the body's arguments, if `next` has the ones that were `sent`.
    pub(super) fn name_in(&self, next: &mut Arguments, sent: &Arguments, path: &str) {
        if self.arguments().all(|name| next.get(name) == sent.get(name)) {
            self.arguments().for_each(|name| drop(next.remove(name)));
            next.insert(&self.name, &path.into());
        }
    }
}

/// JSON Lines or a JSON sequence as a list. A file that is one JSON list is that list.
fn list_of_lines(text: &str) -> Result<String, String> {
    if let Ok(list) = json::compact(text)
        && Raw(&list).is_list()
    {
        return Ok(list.into_owned());
    }
    let mut list = String::with_capacity(text.len() + 2);
    list.push('[');
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.trim_start_matches('\u{1e}').trim_ascii();
        if !line.is_empty() {
            let item = json::compact(line).map_err(|_| format!("has no JSON on line {number}"))?;
            json::separate(&mut list);
            list.push_str(&item);
        }
    }
    list.push(']');
    Ok(list)
}

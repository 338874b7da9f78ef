//! `_body_file` and `_save`: the arguments that a tool has when the server shares a folder.

mod body;
mod save;

use std::borrow::Cow;

use serde_json::{Value, json};

use super::Call;
use crate::files::{Folder, NewFile};
use crate::json::Raw;
use crate::paging::{INCOMPLETE, LONGEST_STEP};
use crate::{Arguments, Refusal, SAVED, Tool, abridged, blocking};
use body::BodyFile;
pub(super) use save::save;
use toolsmith_tables::{BODY_FILE, Body, Definition, SAVE, Text, free_name};

/// What a tool does with the shared folder.
pub(crate) struct ToolFiles {
    pub folder: Folder,
    body: Option<BodyFile>,
    /// The name of its `_save`, unless it answers with no body.
    save: Option<Text>,
}

/// The files of one call.
pub(super) struct CallFiles {
    /// Its limit is what the body's file has left of the call's.
    pub folder: Folder,
    body_path: Option<String>,
    pub new_file: Option<NewFile>,
}

impl CallFiles {
    pub(super) fn saves(&self) -> bool {
        self.new_file.is_some()
    }
}

impl ToolFiles {
    pub(super) fn new(folder: Folder, tool: &Definition, body: Option<&Body>) -> Self {
        // Hardly any schema has these names, so hardly any is parsed at the start.
        let name = |usual: &'static str| match tool.input_schema.0.contains(usual) {
            true => free_name(usual, &tool.input_schema.parse().unwrap_or_default()),
            false => Text::Static(usual),
        };
        let body = body.and_then(|body| BodyFile::new(name(BODY_FILE), body));
        Self { folder, body, save: (!tool.bodiless).then(|| name(SAVE)) }
    }

    /// The names of the arguments that it adds.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.body.iter().map(|body| body.name.as_str()).chain(self.save.as_deref())
    }

    /// Adds its arguments to the tool's input schema.
    pub(super) fn show(&self, tool: &Tool, schema: &mut Value) {
        if let Some(body) = &self.body {
            body.show(tool, schema);
        }
        if let Some(name) = &self.save {
            let about = "Save the whole answer in the shared folder, under this new name.";
            schema["properties"][name.as_str()] = json!({"type": "string", "description": about});
        }
    }

    /// Whether these arguments ask for the answer to be saved.
    pub(super) fn is_saved(&self, arguments: &Arguments) -> bool {
        self.save.as_ref().and_then(|name| arguments.get(name)).is_some_and(is_given)
    }

    /// Takes its arguments out, and puts the body's in their place. It blocks.
    pub(super) fn open(
        &self,
        tool: &Tool,
        arguments: &mut Arguments,
    ) -> Result<CallFiles, Refusal> {
        let mut files = CallFiles { folder: self.folder.clone(), body_path: None, new_file: None };
        if let Some(name) = &self.save
            && let Some(path) = take_path(arguments, name)?
        {
            let reserved = self.folder.reserve(&path);
            files.new_file = Some(reserved.map_err(|why| refusal(name, &path, &why))?);
        }
        let Some(body) = &self.body else {
            return refuse_an_undeclared_body(tool, arguments).map(|()| files);
        };
        files.body_path = take_path(arguments, &body.name)?;
        match &files.body_path {
            Some(path) => body.read(tool, path, &mut files.folder, arguments)?,
            None => body.refuse_a_path_as_body(tool, &self.folder, arguments)?,
        }
        Ok(files)
    }
}

/// Many documents leave out a body that the API reads raw. No schema or pin would hold for it, so only
/// the config can add it.
fn refuse_an_undeclared_body(tool: &Tool, arguments: &Arguments) -> Result<(), Refusal> {
    let Some((method @ ("POST" | "PUT" | "PATCH"), path)) = tool.method_and_path() else {
        return Ok(());
    };
    let is_its_own = || tool.input_schema()["properties"].get(BODY_FILE).is_some();
    if tool.has_body() || !arguments.contains(BODY_FILE) || is_its_own() {
        return Ok(());
    }
    let setting = format!(r#"tools.{}.media_type="*/*""#, Value::from(format!("{method} {path}")));
    let message = format!(
        "The API's document gives this tool no body, so it cannot send a file. If the API takes one \
         all the same, ask the user to start the server with --set '{}', and give the file as \
         `body`. Nothing was sent.",
        setting.replace('\'', r"'\''")
    );
    Err(Refusal::invalid(message).with("paths", vec![BODY_FILE]))
}

/// `None` if the arguments name no file.
pub(super) async fn open(
    tool: &Tool,
    arguments: &mut Arguments,
) -> Result<Option<Box<CallFiles>>, Refusal> {
    let is_named = |files: &ToolFiles| {
        files.names().chain([BODY_FILE]).any(|name| arguments.contains(name))
            || files.body.as_ref().is_some_and(|body| body.lone_path(arguments).is_some())
    };
    let Some(files) = tool.parts.files.clone().filter(|files| is_named(files)) else {
        return Ok(None);
    };
    let (tool, mut given) = (tool.clone(), std::mem::take(arguments));
    let opened;
    (opened, *arguments) = blocking::run(move || (files.open(&tool, &mut given), given)).await;
    Ok(Some(Box::new(opened?)))
}

/// Makes `next` and `rest` name the call's files, which a model would else have to copy.
pub(super) fn name_in_next(call: &mut Call) {
    let Call { context, tool, arguments, files, output, .. } = call;
    let Some(own) = &tool.parts.files else { return };
    let body = own.body.as_ref().zip(files.as_ref().and_then(|files| files.body_path.as_ref()));
    let mut is_too_long = false;
    for slot in [&mut output.note.next, &mut output.note.rest] {
        let Some(next) = slot else { continue };
        if let Some((body, path)) = body {
            body.name_in(next, arguments, path);
        }
        next.detach();
        if body.is_some() && !context.is_whole && next.size() > LONGEST_STEP {
            (*slot, is_too_long) = (None, true);
        }
    }
    if is_too_long {
        let why = "There are more records. The body says which, and is too long for `next`.";
        output.note.say(INCOMPLETE, why);
    }
    if output.is_saved && (output.note.next.is_some() || output.note.get(INCOMPLETE).is_some()) {
        let name = own.save.as_deref().unwrap_or(SAVE);
        let advice =
            output.note.next.as_ref().map(|_| format!(" Give the next call a new `{name}`."));
        let advice = advice.unwrap_or_default();
        output.note.say(SAVED, format!("The file holds one page, and the list may go on.{advice}"));
    }
}

/// Null and `""` are how some models leave an argument out.
fn is_given(value: Raw<'_>) -> bool {
    !matches!(value.0, "null" | "\"\"")
}

fn take_path(arguments: &mut Arguments, name: &str) -> Result<Option<String>, Refusal> {
    let Some(value) = arguments.remove(name).filter(|value| is_given(Raw(value))) else {
        return Ok(None);
    };
    let wrong = || Refusal::invalid(format!("`{name}` must be a string: a file's path."));
    let path = Raw(&value).as_str().map(Cow::into_owned);
    path.map(Some).ok_or_else(|| wrong().with("paths", vec![name]))
}

/// `why` completes a sentence that starts with the path.
fn refusal(name: &str, path: &str, why: &str) -> Refusal {
    let path = Value::from(abridged(path, 200));
    Refusal::invalid(format!("`{name}`: {path} {why}. Nothing was sent.")).with("paths", vec![name])
}

//! Arguments that are fixed for one holder of a tool.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::json::Raw;
use crate::paging::{Followed, INCOMPLETE, Links, NO_LINKS};
use crate::{
    Answer, Answering, Arguments, Backend, Content, Context, Output, REDACTED, Refusal, Scrubber,
    Tool,
};
use toolsmith_tables::{FIELDS, NOTE};

/// A backend that adds the pins, and calls the original tool, whose schema still has them.
struct Pinned {
    original: Tool,
    pins: Map<String, Value>,
    /// The names of the arguments that the caller still sets.
    free: Vec<String>,
    secrets: Scrubber,
}

pub(super) fn check(tool: &Tool, pins: &Map<String, Value>) -> Result<(), Refusal> {
    let mut schema = tool.definition().enforced_schema().parse().unwrap_or_default();
    let is_ours = |name: &str| name == FIELDS && tool.definition().shaping.is_some();
    let properties = &schema["properties"];
    if let Some(name) = pins.keys().find(|name| properties.get(name).is_none() || is_ours(name)) {
        return Err(Refusal::invalid(format!("The tool has no argument `{name}` to pin.")));
    }
    if let Some(members) = schema.as_object_mut() {
        members.retain(|key, _| matches!(&**key, "type" | "properties" | "$defs" | "definitions"));
    }
    tool.clone().with_schema(&schema, None).checker().check(pins.into(), None).map(drop)
}

pub(super) fn apply(tool: Tool, pins: Map<String, Value>, secrets: &Scrubber) -> Tool {
    if pins.is_empty() {
        return tool;
    }
    let mut schema = tool.input_schema();
    let mut full = tool.definition().full_schema.parse();
    full.iter_mut().chain([&mut schema]).for_each(|one| remove_arguments(one, &pins));
    let free = schema["properties"].as_object().into_iter().flat_map(Map::keys).cloned().collect();
    let backend = Arc::new(Pinned { original: tool.clone(), pins, free, secrets: secrets.clone() });
    tool.with_schema(&schema, full.as_ref()).modified(|parts| {
        parts.links = Some(backend.clone());
        parts.backend = backend;
    })
}

/// Takes the pins out of a schema. The JSON parser has bounded the depth of this recursion.
fn remove_arguments(schema: &mut Value, pins: &Map<String, Value>) {
    let Some(members) = schema.as_object_mut() else { return };
    // Without a pinned discriminator, several branches may fit. The original schema is checked
    // later.
    if let Some(branches) = members.shift_remove("oneOf") {
        members.entry("anyOf").or_insert(branches);
    }
    for (keyword, member) in members {
        match (keyword.as_str(), member) {
            ("properties", Value::Object(named)) => {
                named.retain(|name, _| !pins.contains_key(name))
            }
            ("required", Value::Array(names)) => {
                names.retain(|name| name.as_str().is_none_or(|name| !pins.contains_key(name)));
            }
            ("allOf" | "anyOf", Value::Array(branches)) => {
                branches.iter_mut().for_each(|branch| remove_arguments(branch, pins));
            }
            _ => {}
        }
    }
}

impl Pinned {
    fn with_pins(&self, given: &Arguments) -> Arguments {
        let mut arguments = given.clone();
        self.pins.iter().for_each(|(name, value)| arguments.insert(name, value));
        arguments
    }

    /// A schema may admit arguments that it does not name, and some APIs read names in any case.
    fn refuse_overrides(&self, given: &Arguments) -> Result<(), Refusal> {
        for (name, _) in given.iter().filter(|(name, _)| !self.free.iter().any(|free| free == name))
        {
            if self.pins.keys().any(|pin| pin.to_uppercase() == name.to_uppercase()) {
                return Err(Refusal::invalid(format!("`{name}` cannot be set: leave it out.")));
            }
        }
        Ok(())
    }

    /// Takes the pins out of `next` and `rest` in another server's note, which repeats all
    /// arguments.
    fn unpin_notes(&self, output: &mut Output) {
        for block in output.content.iter_mut().skip(1) {
            if let Content::Json(text) | Content::Text(text) = block
                && let Some(note) = self.unpinned(text)
            {
                *text = note;
            }
        }
        if let Some(note) = output.structured.as_mut().and_then(|all| all.get_mut(NOTE))
            && let Some(Ok(unpinned)) = self.unpinned(&note.to_string()).map(|text| text.parse())
        {
            *note = unpinned;
        }
    }

    /// The note without its pins, or `None` if the text is no note or names no pin.
    fn unpinned(&self, note: &str) -> Option<String> {
        let (mut note, mut is_changed) = (Arguments::parse(note).ok()?, false);
        for member in ["next", "rest"] {
            let Some(Ok(mut call)) = note.get(member).map(Arguments::of) else { continue };
            let mut moves_a_pin = false;
            for (name, pin) in &self.pins {
                let Some(given) = call.remove(name) else { continue };
                // The check may have converted the pin, as `"5"` to 5.
                let pin = pin.to_string();
                moves_a_pin |= given.trim_matches('"') != pin.trim_matches('"')
                    && given.parse::<Value>().ok() != pin.parse().ok()
                    && !given.contains(REDACTED);
                is_changed = true;
            }
            if moves_a_pin {
                note.remove(member);
                note.remove("more");
                let why = "There is more, which this tool has no way to reach.";
                note.insert(INCOMPLETE, &why.into());
            } else {
                note.set(member, Raw(&call.to_string()));
            }
        }
        is_changed.then(|| note.to_string())
    }
}

impl Links for Pinned {
    fn follow(
        &self,
        context: &Context,
        _: &Tool,
        given: &Arguments,
        url: &str,
    ) -> Result<Followed, String> {
        let links = self.original.parts.links.as_ref().ok_or(NO_LINKS)?;
        let mut followed = links.follow(context, &self.original, &self.with_pins(given), url)?;
        followed.changes.retain(|change| !self.pins.contains_key(&change.path[0]));
        Ok(followed)
    }
}

impl Backend for Pinned {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        _: &'a Tool,
        given: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            self.refuse_overrides(given)?;
            let answered = match self.original.check(self.with_pins(given)).await {
                Ok(all) => self.original.parts.backend.call(context, &self.original, &all).await,
                Err(refusal) => Err(refusal),
            };
            // A refusal may quote a pin's value.
            let mut answer: Answer = answered.map_err(|refusal| self.secrets.refusal(refusal))?;
            if let Some(output) = answer.output_mut() {
                self.unpin_notes(output);
            }
            Ok(answer.hiding(&self.secrets))
        })
    }
}

//! Arguments that are fixed for one holder of a tool.

use std::sync::Arc;

use serde_json::{Map, Value};
use url::Url;

use crate::json::Raw;
use crate::paging::{Followed, INCOMPLETE, Links, NO_LINKS};
use crate::{
    Answer, Answering, Arguments, Backend, Caller, Content, Context, Output, REDACTED, Refusal,
    Scrubber, Tool,
};
use toolsmith_tables::{FIELDS, NOTE};

/// Makes the values that one call sends, from the pins and the call's caller.
pub type FillPins = fn(&Map<String, Value>, &Caller) -> Result<Map<String, Value>, Refusal>;

/// A backend that adds the pins, and calls the original tool, whose schema still has them.
pub(super) struct Pinned {
    original: Tool,
    pins: Map<String, Value>,
    fill: FillPins,
    /// The names of the arguments that the caller still sets.
    free: Vec<String>,
    secrets: Scrubber,
}

pub(super) fn check(tool: &Tool, pins: &Map<String, Value>) -> Result<(), Refusal> {
    let mut schema = tool.definition().enforced_schema().parse().unwrap_or_default();
    let definition = tool.definition();
    let is_ours = |name: &&String| {
        *name == FIELDS && definition.shaping.is_some() || definition.resume.get() == Some(name)
    };
    if let Some(name) = pins.keys().find(is_ours) {
        let why = "only shapes the answer and is never sent, so it cannot be pinned";
        return Err(Refusal::invalid(format!("`{name}` {why}.")));
    }
    if let Some(name) = pins.keys().find(|name| schema["properties"].get(name).is_none()) {
        return Err(Refusal::invalid(format!("The tool has no argument `{name}` to pin.")));
    }
    if let Some(members) = schema.as_object_mut() {
        members.retain(|key, _| matches!(&**key, "type" | "properties" | "$defs" | "definitions"));
    }
    tool.clone().with_schema(&schema, None).checker().check(pins.into(), None).map(drop)
}

pub(super) fn apply(
    tool: Tool,
    pins: Map<String, Value>,
    fill: FillPins,
    secrets: &Scrubber,
) -> Tool {
    if pins.is_empty() {
        return tool;
    }
    let mut schema = tool.input_schema();
    let mut full = tool.definition().full_schema.parse();
    full.iter_mut().chain([&mut schema]).for_each(|one| remove_arguments(one, &pins));
    let free = schema["properties"].as_object().into_iter().flat_map(Map::keys).cloned().collect();
    // A pin that was checked against an earlier version of the tool may be on the server's `fields`.
    let fields = pins.get(FIELDS).filter(|_| tool.definition().shaping.is_some());
    let fields = fields.map(|names| names.to_string().into());
    let backend =
        Arc::new(Pinned { original: tool.clone(), pins, fill, free, secrets: secrets.clone() });
    tool.with_schema(&schema, full.as_ref()).modified(|parts| {
        parts.links = Some(backend.clone());
        parts.pinned = Some(backend.clone());
        parts.backend = backend;
        parts.pinned_fields = fields;
    })
}

/// Like [`apply`], for a tool that a job calls. The job was written for the tool as it is, so the
/// arguments stay in its schema, and a call may give each the pin's own value.
pub(super) fn bind(
    tool: Tool,
    pins: Map<String, Value>,
    fill: FillPins,
    secrets: &Scrubber,
) -> Tool {
    let own = tool.definition().enforced_schema().parse().unwrap_or_default();
    let names = Vec::from_iter(pins.keys().cloned());
    let pinned = apply(tool, pins, fill, secrets);
    let mut schema = pinned.definition().enforced_schema().parse().unwrap_or_default();
    for name in &names {
        schema["properties"][name] = own["properties"][name].clone();
    }
    pinned.with_schema(&schema, None)
}

/// Whether this JSON text is the pin's value. The check may have converted either, as `"5"` to 5.
fn is_same(given: &str, pin: &Value) -> bool {
    given.trim_matches('"') == pin.to_string().trim_matches('"')
        || given.parse::<Value>().is_ok_and(|given| given == *pin)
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

fn with_pins(given: &Arguments, pins: &Map<String, Value>) -> Arguments {
    let mut arguments = given.clone();
    pins.iter().for_each(|(name, value)| arguments.insert(name, value));
    arguments
}

impl Pinned {
    /// A schema may admit arguments that it does not name, and some APIs read names in any case.
    fn refuse_overrides(
        &self,
        given: &Arguments,
        pins: &Map<String, Value>,
    ) -> Result<(), Refusal> {
        for (name, value) in
            given.iter().filter(|(name, _)| !self.free.iter().any(|free| free == name))
        {
            let is_repeat = pins.get(name).is_some_and(|pin| is_same(value, pin));
            if !is_repeat && pins.keys().any(|pin| pin.to_uppercase() == name.to_uppercase()) {
                return Err(Refusal::invalid(format!("`{name}` cannot be set: leave it out.")));
            }
        }
        Ok(())
    }

    /// With those of the original tool, which may be pinned too.
    pub(super) fn values(&self, caller: &Caller) -> Result<Map<String, Value>, Refusal> {
        let mut values = (self.fill)(&self.pins, caller)?;
        values.extend(self.original.pins_for(caller)?);
        Ok(values)
    }

    /// Takes the pins out of `next` and `rest` in another server's note, which repeats all
    /// arguments.
    fn unpin_notes(output: &mut Output, pins: &Map<String, Value>) {
        for block in output.content.iter_mut().skip(1) {
            if let Content::Json(text) | Content::Text(text) = block
                && let Some(note) = Self::unpinned(text, pins)
            {
                *text = note;
            }
        }
        if let Some(note) = output.structured.as_mut().and_then(|all| all.get_mut(NOTE))
            && let Some(Ok(unpinned)) =
                Self::unpinned(&note.to_string(), pins).map(|text| text.parse())
        {
            *note = unpinned;
        }
    }

    /// The note without its pins, or `None` if the text is no note or names no pin.
    fn unpinned(note: &str, pins: &Map<String, Value>) -> Option<String> {
        let (mut note, mut is_changed) = (Arguments::parse(note).ok()?, false);
        for member in ["next", "rest"] {
            let Some(Ok(mut call)) = note.get(member).map(Arguments::of) else { continue };
            let mut moves_a_pin = false;
            for (name, pin) in pins {
                let Some(given) = call.remove(name) else { continue };
                moves_a_pin |= !is_same(&given, pin) && !given.contains(REDACTED);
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
        let pins = (self.fill)(&self.pins, context.caller()).map_err(|refusal| refusal.message)?;
        let mut followed = links.follow(context, &self.original, &with_pins(given, &pins), url)?;
        followed.changes.retain(|change| !self.pins.contains_key(&change.path[0]));
        Ok(followed)
    }

    fn read_at(
        &self,
        context: &Context,
        given: &Arguments,
        url: &str,
    ) -> Option<(Tool, Arguments)> {
        let pins = (self.fill)(&self.pins, context.caller()).ok()?;
        self.original.parts.links.as_ref()?.read_at(context, &with_pins(given, &pins), url)
    }

    fn url_of(&self, context: &Context, given: &Arguments) -> Option<Url> {
        let pins = (self.fill)(&self.pins, context.caller()).ok()?;
        self.original.url_of(context, &with_pins(given, &pins))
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
            let pins = (self.fill)(&self.pins, context.caller())?;
            self.refuse_overrides(given, &pins)?;
            let answered = match self.original.check(with_pins(given, &pins)).await {
                Ok(all) => self.original.parts.backend.call(context, &self.original, &all).await,
                Err(refusal) => Err(refusal),
            };
            // A refusal may quote a pin's value.
            let mut answer: Answer = answered.map_err(|refusal| self.secrets.refusal(refusal))?;
            if let Some(output) = answer.output_mut() {
                Self::unpin_notes(output, &pins);
            }
            Ok(answer.hiding(&self.secrets))
        })
    }
}

//! A tool: what a model is shown, who may call it, and what answers it.

mod pins;
mod renamed;

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use crate::arguments::Checker;
use crate::files::{Folder, show_file_forms};
use crate::paging::{self, Links};
use crate::{Answer, Arguments, Backend, Output, Refusal, Strictness, blocking};
use toolsmith_tables::{
    Access, Column, Definition, EFFECT_META, Effect, Json, Text, loose, resume_name,
};

/// One tool of a [`Catalog`](crate::Catalog). Clones share it, and it may be in many catalogs.
#[derive(Clone)]
pub struct Tool {
    pub(crate) parts: Arc<ToolParts>,
}

#[derive(Clone)]
pub(crate) struct ToolParts {
    pub(crate) definition: Definition,
    pub access: Access,
    pub backend: Arc<dyn Backend>,
    pub strictness: Strictness,
    /// The shape of its refusals, if that is not the server's own.
    pub error_template: Json,
    /// It only calls another tool, and that call is the one that is counted and recorded.
    pub forwards: bool,
    /// Where its file arguments may lie, and its large bytes are saved.
    pub folder: Option<Folder>,
    /// Tells the REST backend which of its operations the tool stands for.
    pub operation: Option<OperationId>,
    /// Turns a next URL into a call, if its backend can.
    pub links: Option<Arc<dyn Links>>,
    /// Compiled on the first call.
    checker: OnceLock<Arc<Checker>>,
}

/// Which operation of which API a tool stands for, under any name and in any catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperationId {
    /// Tells an API from all others in the process.
    pub api: u64,
    pub position: usize,
}

impl Tool {
    /// A tool that any caller may use, from its definition as `tools/list` gives it. Its effect is
    /// what [`effect_of`](Self::effect_of) finds. A schema that does not compile checks nothing.
    /// The output schema is loosened, since the budget may cut a result.
    pub fn new(definition: &Value, backend: Arc<dyn Backend>) -> Self {
        let text = |name: &str| definition[name].as_str().unwrap_or_default().into();
        let json = |name: &str| definition.get(name).map_or(Json::EMPTY, Json::from);
        let effect = Self::effect_of(definition);
        let is_read = effect == Effect::Read;
        let definition = Definition {
            name: text("name"),
            title: text("title"),
            description: text("description"),
            effect,
            idempotent: effect == Effect::Read
                || definition["annotations"]["idempotentHint"] == true,
            // Left empty, it would state hints that the tool's own server never gave.
            annotations: definition.get("annotations").unwrap_or(&json!({})).into(),
            input_schema: json("inputSchema"),
            output_schema: (definition.get("outputSchema"))
                .map_or(Json::EMPTY, |schema| Json::from(&loose::foreign(schema))),
            paging: paging::of_foreign(&definition["inputSchema"]).filter(|_| is_read),
            resume: if is_read { resume_name(&definition["inputSchema"]) } else { Text::EMPTY },
            ..Definition::EMPTY
        };
        Self::of(definition, Access::EMPTY, backend)
            .changed(|parts| parts.strictness = Strictness::Foreign)
    }

    /// The effect that a definition's `_meta` states, or else the one that its hints allow. As MCP
    /// has it, a tool that says nothing of itself may destroy things.
    pub fn effect_of(definition: &Value) -> Effect {
        let stated = &definition["_meta"][EFFECT_META];
        let hints = &definition["annotations"];
        match Effect::ALL.into_iter().find(|effect| stated == effect.as_str()) {
            Some(effect) => effect,
            None if hints["readOnlyHint"] == true => Effect::Read,
            None if hints["destructiveHint"] == false => Effect::Write,
            None => Effect::Delete,
        }
    }

    /// A tool from a row of the tables.
    pub fn of(definition: Definition, access: Access, backend: Arc<dyn Backend>) -> Self {
        let parts = ToolParts {
            definition,
            access,
            backend,
            strictness: Strictness::Strict,
            error_template: Json::EMPTY,
            forwards: false,
            operation: None,
            folder: None,
            links: None,
            checker: OnceLock::new(),
        };
        Self { parts: Arc::new(parts) }
    }

    /// A change of its schema or its strictness must come before its first call.
    pub(crate) fn changed(mut self, change: impl FnOnce(&mut ToolParts)) -> Self {
        change(Arc::make_mut(&mut self.parts));
        self
    }

    /// The same tool with another input schema, whether or not it has been called. `full` is
    /// what is enforced, if that is more.
    pub(super) fn with_schema(self, schema: &Value, full: Option<&Value>) -> Self {
        self.changed(|parts| {
            parts.definition.full_schema = full.map_or(Json::EMPTY, Json::from);
            (parts.definition.input_schema, parts.checker) = (schema.into(), OnceLock::new())
        })
    }

    /// The same tool under another name.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        if self.name() == name {
            return self;
        }
        self.changed(|parts| parts.definition.name = name.into())
    }

    /// Sets the service that search finds it under.
    #[must_use]
    pub fn in_service(self, service: &str) -> Self {
        self.changed(|parts| parts.definition.service = service.into())
    }

    /// Sets the method and the path that search also finds it by.
    #[must_use]
    pub fn at(self, method: &str, path: &str) -> Self {
        self.changed(|parts| parts.definition.endpoint = format!("{method} {path}").as_str().into())
    }

    /// Adds words that search finds it by.
    #[must_use]
    pub fn found_by(self, words: &str) -> Self {
        let keywords = self.parts.definition.keywords.iter().chain([words]).collect();
        self.changed(|parts| parts.definition.keywords = keywords)
    }

    /// The same tool for every caller, whatever scopes its document asks for.
    #[must_use]
    pub fn open_to_all(self) -> Self {
        self.changed(|parts| parts.access = Access::EMPTY)
    }

    /// The same tool, answered by another backend.
    #[must_use]
    pub fn answered_by(self, backend: Arc<dyn Backend>) -> Self {
        self.changed(|parts| parts.backend = backend)
    }

    /// Says which operation it stands for, and what turns that operation's next URLs into calls.
    #[must_use]
    pub fn standing_for(self, operation: OperationId, links: Arc<dyn Links>) -> Self {
        self.changed(|parts| (parts.operation, parts.links) = (Some(operation), Some(links)))
    }

    /// Sets how much of its schema arguments must fit. It must come before its first call.
    #[must_use]
    pub fn with_strictness(self, strictness: Strictness) -> Self {
        self.changed(|parts| parts.strictness = strictness)
    }

    /// Sets the shape of its refusals.
    #[must_use]
    pub fn with_error_template(self, template: &Json) -> Self {
        self.changed(|parts| parts.error_template = template.clone())
    }

    /// Sets where its file arguments may lie, and its large bytes are saved.
    #[must_use]
    pub fn with_folder(self, folder: Option<Folder>) -> Self {
        self.changed(|parts| parts.folder = folder)
    }

    /// The operation that it stands for, if it is one.
    pub fn operation(&self) -> Option<OperationId> {
        self.parts.operation
    }

    /// Whether it only calls the tool that its arguments name, as a runner does.
    pub fn forwards(&self) -> bool {
        self.parts.forwards
    }

    /// The result of a refusal, in this tool's shape.
    pub fn refuse(&self, refusal: Refusal) -> Output {
        Output::refused(refusal, &self.parts.error_template)
    }

    /// Decodes and scrubs its backend's answer.
    pub(super) fn read(&self, answer: Answer) -> Output {
        answer.decode_and_scrub(self.definition(), &self.parts.error_template)
    }

    /// Whether this argument takes a string.
    pub fn takes_text(&self, argument: &str) -> bool {
        self.checker().takes_text(argument)
    }

    /// Why its input schema does not compile, if it does not.
    pub fn schema_fault(&self) -> Option<String> {
        self.checker().fault().map(ToString::to_string)
    }

    /// The arguments as they would be sent, or what a model should change. It may read files.
    pub fn validate(&self, arguments: Arguments) -> Result<Arguments, Refusal> {
        self.checker().check(arguments, self.parts.folder.as_ref())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.parts.definition.name
    }

    /// What a call does to the data behind it.
    pub fn effect(&self) -> Effect {
        self.parts.definition.effect
    }

    /// Whether a repeated call is safe.
    pub fn is_idempotent(&self) -> bool {
        self.parts.definition.idempotent
    }

    /// The service that search finds it under. Empty if it has none.
    pub fn service(&self) -> &str {
        &self.parts.definition.service
    }

    /// The method and the path of its REST operation, if it is one.
    pub fn method_and_path(&self) -> Option<(&str, &str)> {
        self.parts.definition.endpoint.split_once(' ')
    }

    /// About how many bytes of memory it holds.
    pub fn size(&self) -> usize {
        let Definition { description, input_schema, full_schema, output_schema, .. } =
            self.definition();
        let schemas = [input_schema, full_schema, output_schema].map(|schema| schema.0.len());
        size_of::<ToolParts>() + description.len() + schemas.iter().sum::<usize>()
    }

    /// The tool as `tools/list` shows it.
    pub fn to_json(&self) -> Value {
        let mut shown = self.parts.definition.to_json();
        // What a read takes in base64 is a cursor or a key, and no file.
        if self.effect() != Effect::Read && self.parts.strictness != Strictness::Foreign {
            show_file_forms(&mut shown, self.parts.folder.is_some());
        }
        shown
    }

    /// Its row.
    pub fn definition(&self) -> &Definition {
        &self.parts.definition
    }

    pub(crate) fn checker(&self) -> &Arc<Checker> {
        self.parts
            .checker
            .get_or_init(|| Arc::new(Checker::new(&self.parts.definition, self.parts.strictness)))
    }

    /// The arguments as they are to be sent, or what a model should change.
    pub(crate) async fn check(&self, arguments: Arguments) -> Result<Arguments, Refusal> {
        let folder = self.parts.folder.clone().filter(|_| self.checker().takes_files());
        if arguments.size() < blocking::LARGE && folder.is_none() {
            return self.checker().check(arguments, None);
        }
        let checker = Arc::clone(self.checker());
        Box::pin(blocking::run(move || checker.check(arguments, folder.as_ref()))).await
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tool").field("name", &self.name()).finish_non_exhaustive()
    }
}

//! A tool: what a model is shown, who may call it, and what answers it.

mod held;
mod job;
mod pins;
mod renamed;

use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value, json};
use url::Url;

use super::files::ToolFiles;
use crate::arguments::Checker;
use crate::files::{Folder, show_file_forms};
use crate::paging::{self, Links};
use crate::{Answer, Arguments, Backend, Context, Output, Refusal, Scrubber, Strictness, blocking};
use held::HeldDefinition;
pub use job::JobTool;
pub use pins::FillPins;
use toolsmith_tables::{
    Access, Body, Column, Definition, EFFECT_META, Effect, Json, Paging, Text, loose, resume_name,
};

/// One tool of a [`Catalog`](crate::Catalog). Clones share it, and it may be in many catalogs.
#[derive(Clone)]
pub struct Tool {
    pub(crate) parts: Arc<ToolParts>,
}

#[derive(Clone)]
pub(crate) struct ToolParts {
    pub(crate) definition: HeldDefinition,
    pub access: Access,
    pub backend: Arc<dyn Backend>,
    pub strictness: Strictness,
    /// The shape of its refusals, if that is not the server's own.
    pub error_template: Json,
    /// Set if it only calls another tool. That inner call is then the one that is counted and
    /// logged.
    pub forwards: bool,
    /// Where it comes from, on a server that gathers the tools of several.
    connector: Text,
    /// Its request's body, which a file may stand in for.
    body: Option<Body>,
    /// Set if the server shares a folder.
    pub files: Option<Arc<ToolFiles>>,
    /// Set if it is a job.
    job_tools: Option<Arc<[JobTool]>>,
    /// Tells the REST backend which of its operations the tool stands for.
    pub operation: Option<OperationId>,
    /// Turns a next URL into a call, if its backend can.
    pub links: Option<Arc<dyn Links>>,
    /// The JSON text of `fields`, if that is pinned.
    pub pinned_fields: Option<Box<str>>,
    /// Set if some of its arguments are fixed.
    pinned: Option<Arc<pins::Pinned>>,
    /// Compiled on the first call.
    checker: OnceLock<Arc<Checker>>,
}

/// Names the operation that a tool stands for, whatever the tool is called in any catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperationId {
    /// Tells an API from all others in the process.
    pub api: u64,
    /// The operation's position among the API's tools.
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
            .modified(|parts| parts.strictness = Strictness::Foreign)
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

    /// A tool from the parts of a row.
    pub fn of(definition: Definition, access: Access, backend: Arc<dyn Backend>) -> Self {
        Self::holding(HeldDefinition::Own(definition.into()), access, backend)
    }

    /// [`of`](Self::of) a row in generated tables, whose definition is not copied.
    #[doc(hidden)]
    pub fn of_static(row: &'static toolsmith_tables::Tool, backend: Arc<dyn Backend>) -> Self {
        Self::holding(HeldDefinition::Static(&row.definition), row.access.clone(), backend)
    }

    fn holding(definition: HeldDefinition, access: Access, backend: Arc<dyn Backend>) -> Self {
        let parts = ToolParts {
            definition,
            access,
            backend,
            strictness: Strictness::Strict,
            error_template: Json::EMPTY,
            forwards: false,
            operation: None,
            connector: Text::EMPTY,
            body: None,
            files: None,
            job_tools: None,
            links: None,
            pinned_fields: None,
            pinned: None,
            checker: OnceLock::new(),
        };
        Self { parts: Arc::new(parts) }
    }

    /// The checker is compiled on the first call, so its schema and strictness must not change
    /// later.
    pub(crate) fn modified(mut self, change: impl FnOnce(&mut ToolParts)) -> Self {
        change(Arc::make_mut(&mut self.parts));
        self
    }

    /// The same tool with another input schema, whether or not it has been called. `full` is
    /// what is enforced, if that is more.
    fn with_schema(self, schema: &Value, full: Option<&Value>) -> Self {
        self.modified(|parts| {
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
        self.modified(|parts| parts.definition.name = name.into())
    }

    /// Sets the service that search finds it under.
    #[must_use]
    pub fn in_service(self, service: &str) -> Self {
        self.modified(|parts| parts.definition.service = service.into())
    }

    pub(crate) fn connector(&self) -> Option<&str> {
        self.parts.connector.get()
    }

    /// Sets the method and the path that search also finds it by.
    #[must_use]
    pub fn at(self, method: &str, path: &str) -> Self {
        self.modified(|parts| {
            parts.definition.endpoint = format!("{method} {path}").as_str().into()
        })
    }

    /// Names where it comes from. Search finds it by that name, shows it in a match, and takes it as
    /// a `service`.
    #[must_use]
    pub fn of_connector(self, name: &str) -> Self {
        let keywords = self.parts.definition.keywords.iter().chain([name]).collect();
        self.modified(|parts| {
            (parts.definition.keywords, parts.connector) = (keywords, name.into())
        })
    }

    /// The same tool for every caller, whatever scopes its document asks for.
    #[must_use]
    pub fn open_to_all(self) -> Self {
        let tool = self.with_job_tools(|declared| declared.tool.clone().open_to_all());
        tool.modified(|parts| parts.access = Access::EMPTY)
    }

    /// Whether it asks nothing of its caller.
    pub(super) fn is_open(&self) -> bool {
        self.parts.access.is_open()
            && self.job_tools().into_iter().flatten().all(|declared| declared.tool.is_open())
    }

    /// The same tool, answered by another backend.
    #[must_use]
    pub fn answered_by(self, backend: Arc<dyn Backend>) -> Self {
        self.modified(|parts| parts.backend = backend)
    }

    /// The same tool with another rule for its pages.
    #[must_use]
    pub fn paged_by(self, rule: Paging) -> Self {
        self.modified(|parts| parts.definition.paging = Some(rule))
    }

    /// What answers it, for another backend to wrap.
    pub fn backend(&self) -> Arc<dyn Backend> {
        Arc::clone(&self.parts.backend)
    }

    /// Says which operation it stands for, and what turns that operation's next URLs into calls.
    #[must_use]
    pub fn standing_for(self, operation: OperationId, links: Arc<dyn Links>) -> Self {
        self.modified(|parts| (parts.operation, parts.links) = (Some(operation), Some(links)))
    }

    /// Sets how much of its schema arguments must fit. It must come before its first call.
    #[must_use]
    pub fn with_strictness(self, strictness: Strictness) -> Self {
        self.modified(|parts| parts.strictness = strictness)
    }

    /// Sets the shape of its refusals.
    #[must_use]
    pub fn with_error_template(self, template: &Json) -> Self {
        self.modified(|parts| parts.error_template = template.clone())
    }

    /// Says which of its arguments make up its request's body. It must come before the folder.
    #[must_use]
    pub fn with_body(self, body: Option<Body>) -> Self {
        self.modified(|parts| parts.body = body)
    }

    pub(super) fn has_body(&self) -> bool {
        self.parts.body.is_some()
    }

    /// Sets where its file arguments may lie, and its answers are saved.
    #[must_use]
    pub fn with_folder(self, folder: Option<Folder>) -> Self {
        let files = folder
            .map(|folder| ToolFiles::new(folder, self.definition(), self.parts.body.as_ref()));
        self.modified(|parts| parts.files = files.map(Arc::new))
    }

    pub(crate) fn folder(&self) -> Option<&Folder> {
        self.parts.files.as_ref().map(|files| &files.folder)
    }

    /// Whether a call with these arguments saves its answer in a file.
    pub fn saves(&self, arguments: &Arguments) -> bool {
        self.parts.files.as_ref().is_some_and(|files| files.is_saved(arguments))
    }

    /// Those of these pins that are its arguments, or for a job those of a tool that it calls.
    pub fn pins_among(&self, pins: &Map<String, Value>) -> Map<String, Value> {
        let called = self.job_tools().into_iter().flatten().map(|declared| &declared.tool);
        called.chain([self]).flat_map(|tool| job::own_pins(tool, pins)).collect()
    }

    /// Fails unless each of these is one of the tool's arguments, with a value that it takes.
    pub fn check_pins(&self, pins: &Map<String, Value>) -> Result<(), Refusal> {
        match self.job_tools() {
            Some(_) => job::check_pins(self, pins),
            None => pins::check(self, pins),
        }
    }

    /// The same tool with these arguments fixed: they leave its schema, every call sends them, and
    /// a call that sets one is refused. `secrets` are those of their values that no result may hold.
    /// `fill` runs for each call, so callers with different values can share the tool.
    /// A job's pins also bind every call that it makes.
    #[must_use]
    pub fn pinned(self, pins: Map<String, Value>, fill: FillPins, secrets: &Scrubber) -> Self {
        match self.job_tools() {
            Some(_) => job::pinned(self, &pins, fill, secrets),
            None => pins::apply(self, pins, fill, secrets),
        }
    }

    /// The URL of the request for these arguments, if it is an operation and can send them.
    pub fn url_of(&self, context: &Context, arguments: &Arguments) -> Option<Url> {
        self.parts.links.as_ref()?.url_of(context, arguments)
    }

    /// The schema that `tools/list` shows, without the arguments that the server adds.
    pub fn input_schema(&self) -> Value {
        self.definition().input_schema.parse().unwrap_or_default()
    }

    /// The values that are [pinned](Self::pinned), as this caller's call would send them.
    pub fn pins_for(&self, caller: &crate::Caller) -> Result<Map<String, Value>, Refusal> {
        self.parts.pinned.as_ref().map_or_else(|| Ok(Map::new()), |pinned| pinned.values(caller))
    }

    /// The same tool with `schema` in `tools/list`. Calls are still checked against its own schema.
    /// `renamed` pairs each argument's name in `schema` with its own name, where the two differ.
    #[must_use]
    pub fn shown_with(self, schema: &Value, renamed: Vec<(String, String)>) -> Self {
        if renamed.is_empty() {
            let enforced = self.definition().enforced_schema().parse();
            return self.with_schema(schema, enforced.as_ref().filter(|full| *full != schema));
        }
        let backend = Arc::new(renamed::Renamed { original: self.clone(), names: renamed });
        self.with_schema(schema, Some(&json!({"type": "object"}))).modified(|parts| {
            parts.definition.paging =
                parts.definition.paging.as_ref().and(paging::of_foreign(schema));
            parts.backend = backend;
        })
    }

    /// The operation that it stands for, if it is one.
    pub fn operation(&self) -> Option<OperationId> {
        self.parts.operation
    }

    /// Whether it only calls the tool that its arguments name, as a runner does.
    pub fn forwards(&self) -> bool {
        self.parts.forwards
    }

    /// Whether it is one of the server's tools that run scripts.
    pub(super) fn is_script_tool(&self) -> bool {
        self.name() == toolsmith_tables::script_tool_name(self.effect())
    }

    /// Whether a call of it runs a script: the caller's, or a job's.
    pub fn runs_a_script(&self) -> bool {
        self.is_script_tool() || self.job_tools().is_some()
    }

    /// The result of a refusal, in this tool's shape.
    pub fn refuse(&self, refusal: Refusal) -> Output {
        Output::refused(refusal, &self.parts.error_template)
    }

    /// Takes an answer through the phases that every answer needs, and shapes nothing.
    pub(super) fn read(&self, answer: Answer) -> Output {
        let mut output = Output::default();
        let mut decoded = answer.decode(&mut output, &self.parts.error_template, false);
        decoded.scrub();
        decoded.interpret_status(self.definition(), &self.parts.error_template);
        output
    }

    /// Whether this argument takes a string.
    pub fn takes_text(&self, argument: &str) -> bool {
        self.checker().takes_text(argument)
    }

    /// Whether this argument takes a list, and no string.
    pub fn needs_list(&self, argument: &str) -> bool {
        self.checker().needs_list(argument)
    }

    /// Why its input schema does not compile, if it does not.
    pub fn schema_fault(&self) -> Option<String> {
        self.checker().fault().map(ToString::to_string)
    }

    /// The arguments as they would be sent, or what a model should change. It may read files.
    pub fn validate(&self, mut arguments: Arguments) -> Result<Arguments, Refusal> {
        let files = self.parts.files.as_ref().map(|files| files.open(self, &mut arguments));
        self.checker().check(arguments, files.transpose()?.as_ref().map(|files| &files.folder))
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
        size_of::<(ToolParts, Definition)>() + description.len() + schemas.iter().sum::<usize>()
    }

    /// The tool as `tools/list` shows it.
    pub fn to_json(&self) -> Value {
        let mut shown = self.parts.definition.to_json();
        // A base64 argument of a read is a cursor or a key, so no file is offered for it.
        if self.effect() != Effect::Read && self.parts.strictness != Strictness::Foreign {
            show_file_forms(&mut shown, self.folder().is_some());
        }
        if let Some(files) = &self.parts.files {
            files.show(self, &mut shown["inputSchema"]);
        }
        shown
    }

    /// Its row in the tables.
    pub fn definition(&self) -> &Definition {
        &self.parts.definition
    }

    pub(crate) fn checker(&self) -> &Arc<Checker> {
        self.parts
            .checker
            .get_or_init(|| Arc::new(Checker::new(&self.parts.definition, self.parts.strictness)))
    }

    /// Like `validate`, but on another thread if the arguments are large or may name files.
    pub(crate) async fn check(&self, arguments: Arguments) -> Result<Arguments, Refusal> {
        self.check_with(arguments, self.folder()).await
    }

    /// [`check`](Self::check), within the limit of this `folder`.
    pub(super) async fn check_with(
        &self,
        arguments: Arguments,
        folder: Option<&Folder>,
    ) -> Result<Arguments, Refusal> {
        let folder = folder.filter(|_| self.checker().takes_files()).cloned();
        if arguments.size() < blocking::LARGE && folder.is_none() {
            return self.checker().check(arguments, None);
        }
        let checker = Arc::clone(self.checker());
        Box::pin(blocking::run(move || checker.check(arguments, folder.as_ref()))).await
    }
}

brief_debug!(Tool, "name": |it| it.name());

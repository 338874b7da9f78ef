//! A tool that an app adds to those of its document.

use std::sync::Arc;

use serde_json::Value;

use toolsmith_engine::{Backend, StartError, Tool};
use toolsmith_tables::{Access, CallerKind, Definition, Effect, OWN_TOOLS, Scopes, resume_name};

/// A tool that an app adds to those of its document.
#[derive(Clone, Debug)]
#[must_use]
pub struct NewTool {
    definition: Definition,
    callers: Option<CallerKind>,
    scopes: Option<Vec<String>>,
}

impl NewTool {
    /// A tool that any caller may use. `input_schema` is a JSON Schema of an object.
    pub fn new(name: &str, description: &str, effect: Effect, input_schema: Value) -> Self {
        let definition = Definition {
            name: name.into(),
            description: description.into(),
            effect,
            idempotent: effect != Effect::Write,
            resume: if effect == Effect::Read { resume_name(&input_schema) } else { "".into() },
            input_schema: (&input_schema).into(),
            ..Definition::EMPTY
        };
        Self { definition, callers: None, scopes: None }
    }

    /// Shows it only to callers who hold any one of these scopes, as `x-mcp.scopes` does.
    pub fn scopes(self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { scopes: Some(scopes.into_iter().map(Into::into).collect()), ..self }
    }

    /// Shows it only to callers of this kind.
    pub fn callers(self, kind: CallerKind) -> Self {
        Self { callers: Some(kind), ..self }
    }

    /// Sets the service that search finds it under.
    pub fn service(self, service: &str) -> Self {
        Self { definition: Definition { service: service.into(), ..self.definition }, ..self }
    }

    pub(crate) fn into_tool(
        self,
        backend: Arc<dyn Backend>,
        knows_callers: bool,
    ) -> Result<Tool, StartError> {
        let name = self.definition.name.as_str();
        let fail = |why: &str| Err(StartError::new(format!("the added tool `{name}` {why}")));
        if !(1..=64).contains(&name.len())
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        {
            return fail("needs a name of 1 to 64 letters, digits, `_` and `-`");
        }
        if OWN_TOOLS.contains(&name) {
            return fail("has the name of one of the server's own tools");
        }
        if self.definition.input_schema.parse().is_none_or(|schema| schema["type"] != "object") {
            return fail("needs an input schema with `\"type\": \"object\"`");
        }
        if self.scopes.as_ref().is_some_and(Vec::is_empty) {
            return fail("has an empty list of scopes");
        }
        // The API never judges an added tool's caller, so nothing else would keep anyone out.
        if !knows_callers && (self.scopes.is_some() || self.callers.is_some()) {
            return fail(
                "is only for some callers, but neither `[auth]` nor the app says who is calling (a \
                 sign-in needs `[auth.lookup]` for that)",
            );
        }
        let security = self
            .scopes
            .iter()
            .flatten()
            .map(|scope| Scopes { all: [scope].into_iter().collect() })
            .collect();
        let access = Access { security, callers: self.callers, ..Access::EMPTY };
        let tool = Tool::of(self.definition.clone(), access, backend);
        match tool.schema_fault() {
            Some(fault) => fail(&format!("has an input schema that does not compile: {fault}")),
            None => Ok(tool),
        }
    }
}

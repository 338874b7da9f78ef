//! An app's own code behind a tool.

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Context, Core, as_arguments, to_value};
use crate::access::Caller;
use crate::arguments::Checker;
use crate::encode::Arguments;
use crate::output::Output;
use crate::refusal::Refusal;
use crate::search;
use crate::settings::StartError;
use crate::tables::{CallerKind, Effect, Scopes, Tool};
use crate::typed::ToolArguments;

pub(super) type Handler =
    Box<dyn Fn(Arguments, Call) -> BoxFuture<'static, Result<Output, Refusal>> + Send + Sync>;

pub(super) fn typed<T, F, R>(handler: F) -> Handler
where
    T: DeserializeOwned,
    F: Fn(T, Call) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Output, Refusal>> + Send + 'static,
{
    Box::new(move |arguments, call| {
        let started = crate::typed::from_arguments(arguments).map(|typed| handler(typed, call));
        Box::pin(async {
            started
                .map_err(|error| {
                    Refusal::invalid(format!("The arguments do not fit the tool: {error}"))
                })?
                .await
        })
    })
}

/// The call that a handler is answering.
#[derive(Clone)]
pub struct Call {
    pub(super) core: Arc<Core>,
    pub(super) context: Context,
    pub(super) position: usize,
}

impl Call {
    /// Who is calling.
    pub fn caller(&self) -> &Caller {
        &self.context.known.caller
    }

    /// The name of the tool that was called.
    pub fn tool_name(&self) -> &str {
        &self.core.api.tools[self.position].name
    }

    /// Sends a tool's REST request with the caller's credential, past any handler. It may be this
    /// tool or another that the caller may use. An error of the API's is an `Ok` with `is_error`.
    ///
    /// The caller's `Idempotency-Key` goes only with this tool's own request.
    pub async fn send<T: ToolArguments>(&self, arguments: &T) -> Result<Output, Refusal> {
        let position = self
            .core
            .usable(&self.context.known, T::NAME)
            .ok_or_else(|| Refusal::no_such_tool(T::NAME))?;
        let mut arguments = self.core.check(position, as_arguments(to_value(arguments)?)?)?;
        let tool = &self.core.api.tools[position];
        let fields = crate::shape::take_fields(tool, &mut arguments);
        let mut context = self.context.clone();
        if position != self.position {
            context.forwarded.remove(crate::settings::IDEMPOTENCY_KEY);
        }
        let mut output = self.core.send(&context, tool, &arguments).await?;
        if fields.is_some() {
            crate::shape::apply(&mut output, tool, fields.as_deref(), None);
        }
        Ok(output)
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("tool", &self.tool_name())
            .field("caller", self.caller())
            .finish()
    }
}

/// A tool that an app adds to those of its document.
#[derive(Clone, Debug)]
#[must_use]
pub struct NewTool {
    row: Tool,
    scopes: Option<Vec<String>>,
}

impl NewTool {
    /// A tool that any caller may use. `input_schema` is a JSON Schema of an object.
    pub fn new(name: &str, description: &str, effect: Effect, input_schema: Value) -> Self {
        let row = Tool {
            name: name.into(),
            description: description.into(),
            effect,
            idempotent: effect != Effect::Write,
            input_schema: (&input_schema).into(),
            ..Tool::EMPTY
        };
        Self { row, scopes: None }
    }

    /// Shows it only to callers who hold any one of these scopes, as `x-mcp.scopes` does.
    pub fn scopes(self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { scopes: Some(scopes.into_iter().map(Into::into).collect()), ..self }
    }

    /// Shows it only to callers of this kind.
    pub fn callers(self, kind: CallerKind) -> Self {
        Self { row: self.row.callers(kind), ..self }
    }

    /// Sets the service that search finds it under.
    pub fn service(self, service: &str) -> Self {
        Self { row: Tool { service: service.into(), ..self.row }, ..self }
    }

    pub(super) fn name(&self) -> &str {
        &self.row.name
    }

    pub(super) fn into_row(self, knows_callers: bool) -> Result<Tool, StartError> {
        let name = self.name();
        let fail = |why: &str| Err(StartError::new(format!("the added tool `{name}` {why}")));
        if !(1..=64).contains(&name.len())
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        {
            return fail("needs a name of 1 to 64 letters, digits, `_` and `-`");
        }
        if search::OWN_TOOLS.contains(&name) {
            return fail("has the name of one of the server's own tools");
        }
        if self.row.input_schema.parse().is_none_or(|schema| schema["type"] != "object") {
            return fail("needs an input schema with `\"type\": \"object\"`");
        }
        if self.scopes.as_ref().is_some_and(Vec::is_empty) {
            return fail("has an empty list of scopes");
        }
        // The API never judges an added tool's caller, so nothing else would keep anyone out.
        if !knows_callers && (self.scopes.is_some() || self.row.callers.is_some()) {
            return fail(
                "is only for some callers, but neither `[auth]` nor the app says who is calling",
            );
        }
        let security = self
            .scopes
            .iter()
            .flatten()
            .map(|scope| Scopes { all: [scope].into_iter().collect() })
            .collect();
        match Checker::for_tool(&self.row, false).fault() {
            Some(fault) => fail(&format!("has an input schema that does not compile: {fault}")),
            None => Ok(Tool { security, ..self.row }),
        }
    }
}

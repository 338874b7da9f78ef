//! Shows a tool with another schema than its own, and perhaps with other names for its arguments.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::json::Raw;
use crate::{Answering, Arguments, Backend, Context, Tool, paging};

/// Gives the arguments their own names, and calls the tool as it was.
struct Renamed {
    own: Tool,
    names: Vec<(String, String)>,
}

impl Tool {
    /// The schema that `tools/list` shows, without the arguments that the server adds.
    pub fn input_schema(&self) -> Value {
        self.definition().input_schema.parse().unwrap_or_default()
    }

    /// The same tool with `schema` in `tools/list`. Calls are still checked against its own.
    /// `renamed` has each argument that `schema` calls otherwise: that name, then its own.
    #[must_use]
    pub fn shown_with(self, schema: &Value, renamed: Vec<(String, String)>) -> Self {
        if renamed.is_empty() {
            let enforced = self.definition().enforced_schema().parse();
            return self.with_schema(schema, enforced.as_ref().filter(|full| *full != schema));
        }
        let backend = Arc::new(Renamed { own: self.clone(), names: renamed });
        self.with_schema(schema, Some(&json!({"type": "object"}))).changed(|parts| {
            parts.definition.paging =
                parts.definition.paging.as_ref().and(paging::of_foreign(schema));
            parts.backend = backend;
        })
    }
}

impl Backend for Renamed {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        _: &'a Tool,
        given: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            let mut arguments = given.clone();
            for (shown, own) in &self.names {
                if let Some(value) = arguments.remove(shown) {
                    arguments.set(own, Raw(&value));
                }
            }
            let arguments = self.own.check(arguments).await?;
            self.own.parts.backend.call(context, &self.own, &arguments).await
        })
    }
}

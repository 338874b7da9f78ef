//! One tool: what a model is shown, who may call it, and the request that it becomes.

use serde_json::{Map, Value, json};

use super::{Json, List, Operation, Paging, Shaping, Status, Text, Texts};

row! {
    struct Tool {
        definition: Definition,
        access: Access,
        operation: Operation,
    }
}

row! {
    /// What a model is shown of a tool and of its answers, whichever backend answers it.
    struct Definition {
        name: Text,
        title: Text,
        /// Starts with the summary.
        description: Text,
        service: Text,
        /// More words to be found by.
        keywords: Texts,
        /// The method and the path, as `GET /pets/{id}`, which search also finds it by.
        endpoint: Text,
        effect: Effect,
        idempotent: bool,
        /// Whether a write may overwrite something, if that is known.
        destructive: Option<bool>,
        /// Stays in the list of a caller who has too many tools and must search.
        listed: bool,
        /// Shown in place of the hints that the fields above give: another server's own.
        annotations: Json,
        /// The arguments for which null means omitted.
        null_omits: Texts,
        /// Headers of the answer that are shown, beside those that always are.
        answer_headers: Texts,
        /// Set if no successful answer can have a body, so that there is nothing to save.
        bodiless: bool,
        /// Set if `fields` is the server's own argument and JSON answers are shaped.
        shaping: Option<Shaping>,
        /// Set if the document says anything about pages.
        paging: Option<Paging>,
        /// The server's own argument with which a read or a list goes on. It is listed, but is no
        /// part of `input_schema`. Empty if the tool is never asked again.
        resume: Text,
        /// The statuses of which the document says more than their names do.
        statuses: List<Status>,
        /// An answer's members and their types, nested.
        answer_outline: Json,
        input_schema: Json,
        /// What arguments must fit, where that is more than `input_schema` shows.
        full_schema: Json,
        output_schema: Json,
    }
}

row! {
    /// Who may call a tool.
    struct Access {
        /// What a caller's list of operations names it by.
        operation_id: Text,
        /// A caller needs all the scopes of any one of these. Empty: no scope is needed.
        security: List<Scopes>,
        /// The one kind of caller that may use the tool, if not both.
        callers: Option<CallerKind>,
        integration: Text,
    }
}

impl Access {
    /// Whether the tool asks nothing of its caller.
    pub fn is_open(&self) -> bool {
        self.security.is_empty() && self.callers.is_none() && self.integration.is_empty()
    }
}

/// The member of a tool's `_meta` that states its effect, which hints alone cannot.
pub const EFFECT_META: &str = "toolsmith/effect";

impl Definition {
    /// The schema that arguments are checked against.
    pub fn enforced_schema(&self) -> &Json {
        if self.full_schema.is_empty() { &self.input_schema } else { &self.full_schema }
    }

    /// The tool as `tools/list` shows it.
    pub fn to_json(&self) -> Value {
        let mut shown = Map::new();
        shown.insert("name".into(), self.name.as_str().into());
        if let Some(title) = self.title.get() {
            shown.insert("title".into(), title.into());
        }
        shown.insert("description".into(), self.description.as_str().into());
        let mut input = self.input_schema.parse().unwrap_or_else(|| json!({"type": "object"}));
        if let (Some(name), Some(input)) = (self.resume.get(), input.as_object_mut())
            && let Value::Object(properties) = input.entry("properties").or_insert(json!({}))
        {
            let schema = json!({"type": "string", "description": "Only as given in `next`"});
            properties.insert(name.into(), schema);
        }
        shown.insert("inputSchema".into(), input);
        if let Some(output) = self.output_schema.parse() {
            shown.insert("outputSchema".into(), output);
        }
        let annotations = self.annotations.parse().unwrap_or_else(|| self.hints());
        shown.insert("annotations".into(), annotations);
        shown.insert("_meta".into(), json!({EFFECT_META: self.effect.as_str()}));
        Value::Object(shown)
    }

    /// `destructiveHint: false` tells a host that a call only adds, so a write states it only if
    /// that is known.
    fn hints(&self) -> Value {
        let destructive = match self.effect {
            Effect::Read => Some(false),
            Effect::Write => self.destructive,
            Effect::Delete => self.destructive.or(Some(true)),
        };
        let mut hints = json!({"readOnlyHint": self.effect == Effect::Read});
        if let Some(destructive) = destructive {
            hints["destructiveHint"] = destructive.into();
        }
        hints["idempotentHint"] = self.idempotent.into();
        hints
    }

    /// Where the records that it pages through are.
    pub fn list_shaping(&self) -> Option<&Shaping> {
        self.paging.as_ref().and_then(|paging| paging.records.as_ref()).or(self.shaping.as_ref())
    }

    /// The shaping of a read.
    pub fn read_shaping(&self) -> Option<&Shaping> {
        self.shaping.as_ref().filter(|_| self.effect == Effect::Read)
    }

    /// The two halves of `endpoint`. Both are empty for a tool that has none.
    pub fn method_and_path(&self) -> (&str, &str) {
        self.endpoint.split_once(' ').unwrap_or_default()
    }
}

choice! {
    /// What a call does to the API's data, from the mildest to the strongest.
    #[serde(rename_all = "lowercase")]
    enum Effect {
        /// Changes nothing.
        Read,
        /// Creates or changes something.
        Write,
        /// Removes something.
        Delete,
    }
}

impl Effect {
    /// From the mildest to the strongest.
    pub const ALL: [Self; 3] = [Self::Read, Self::Write, Self::Delete];

    /// `read`, `write` or `delete`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Delete => "delete",
        }
    }
}

choice! {
    /// Who holds a credential.
    #[non_exhaustive]
    enum CallerKind {
        /// A program that acts for itself.
        Machine,
        /// A person, or a program that acts for one.
        Person,
    }
}

row! {
    /// One `security` alternative.
    struct Scopes {
        all: Texts,
    }
}

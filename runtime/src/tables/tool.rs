//! One tool: what a model is shown, who may call it, and the request that it becomes.

use serde_json::{Map, Value, json};

use super::{CredentialPlace, Json, List, Shaping, Text, Texts};

row! {
    struct Tool {
        name: Text,
        title: Text,
        /// Starts with the summary.
        description: Text,
        operation_id: Text,
        service: Text,
        /// More words to be found by.
        keywords: Texts,
        effect: Effect,
        idempotent: bool,
        /// Shown in place of the hints that `effect` and `idempotent` give: another server's own.
        annotations: Json,
        /// A caller needs all the scopes of any one of these. Empty: no scope is needed.
        security: List<Scopes>,
        /// The one kind of caller that may use the tool, if not both.
        callers: Option<CallerKind>,
        integration: Text,
        /// In upper case, or as `additionalOperations` spells it.
        method: Text,
        /// The document's path key, as written.
        path: Text,
        /// The request target, where it differs from `path`: starts with `/`, has no fragment, is
        /// percent-encoded but for its `{name}` parts, and may end in a `?query`.
        route: Text,
        /// The base URL, where it differs from the API's.
        server: Text,
        /// Where it differs from the API's.
        credential: Option<CredentialPlace>,
        /// The `Accept` header.
        accept: Text,
        parameters: List<Parameter>,
        body: Option<Body>,
        /// Headers of the answer that are shown, beside `Link`, `Location` and `Retry-After`.
        answer_headers: Texts,
        /// Set if `fields` is the server's own argument and JSON answers are shaped.
        shaping: Option<Shaping>,
        input_schema: Json,
        output_schema: Json,
    }
}

impl Tool {
    /// The tool as `tools/list` shows it.
    pub fn definition(&self) -> Value {
        let mut definition = Map::new();
        definition.insert("name".into(), self.name.as_str().into());
        if let Some(title) = self.title.get() {
            definition.insert("title".into(), title.into());
        }
        definition.insert("description".into(), self.description.as_str().into());
        let input = self.input_schema.parse().unwrap_or_else(|| json!({"type": "object"}));
        definition.insert("inputSchema".into(), input);
        if let Some(output) = self.output_schema.parse() {
            definition.insert("outputSchema".into(), output);
        }
        let annotations = self.annotations.parse().unwrap_or_else(|| {
            json!({
                "readOnlyHint": self.effect == Effect::Read,
                "destructiveHint": self.effect == Effect::Delete,
                "idempotentHint": self.idempotent,
            })
        });
        definition.insert("annotations".into(), annotations);
        Value::Object(definition)
    }
}

choice! {
    /// What a call does to the API's data, from the mildest to the strongest.
    #[non_exhaustive]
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

row! {
    /// A parameter of the request, or a member of its body.
    struct Parameter {
        /// On the wire.
        name: Text,
        /// The argument or pin that fills it, where that differs from `name`.
        argument: Text,
        source: Source,
        /// Not read for a body's member.
        location: Location,
        /// For a parameter that is not, null means omitted.
        required: bool,
        style: Style,
        /// Not read under `Style::Plain`.
        explode: bool,
        /// In a path, slashes stay. In a query or a form, so do other reserved characters.
        allow_reserved: bool,
        /// The media type of a `content` parameter, or of a member's `encoding`.
        media_type: Text,
        /// The member is a file or a list of files.
        file: bool,
    }
}

impl Parameter {
    /// The name of the argument or pin that fills it.
    pub fn key(&self) -> &str {
        self.argument.get().unwrap_or(&self.name)
    }
}

choice! {
    enum Source {
        Argument,
        Pin,
        Credential,
    }
}

choice! {
    enum Location {
        Query,
        Path,
        Header,
        Cookie,
        /// The whole query string, in the parameter's media type.
        QueryString,
    }
}

choice! {
    enum Style {
        /// What the place does when nothing is stated: `simple` in a path or a header, exploded
        /// `form` in a query or a cookie. In a form body a list of scalars repeats its name and
        /// nested values take brackets; in a multipart body an object is a JSON part.
        Plain,
        Simple,
        Label,
        Matrix,
        Form,
        SpaceDelimited,
        PipeDelimited,
        TabDelimited,
        DeepObject,
        /// As `Form`, with no percent-encoding.
        Cookie,
    }
}

row! {
    struct Body {
        /// The `Content-Type`, with no boundary.
        media_type: Text,
        format: BodyFormat,
        /// With no argument given, an empty body of members is still sent.
        required: bool,
        /// The one argument that is the whole body. If empty, each member is an argument.
        argument: Text,
        /// Under `argument`, only those members of a form that need more than the plain encoding.
        members: List<Parameter>,
    }
}

choice! {
    enum BodyFormat {
        Json,
        Form,
        Multipart,
        /// A string as it is; any other value as its JSON text.
        Text,
        /// A file's bytes.
        Binary,
        /// A list, as one JSON text a line (or a record, for `application/json-seq`).
        JsonLines,
    }
}

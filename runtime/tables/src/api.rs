//! The root of the tables.

use super::{
    Blob, CredentialPlace, Definition, Effect, Header, Http, Job, Json, Limits, List, Lookup,
    OAuth, Security, SignIn, Text, Texts, Tool,
};

/// A caller with more tools than this gets search, unless `search_above` is set.
pub const SEARCH_ABOVE: u64 = 40;

row! {
    /// Everything that a server knows about one API. A generated crate exports it as `API`.
    struct Api {
        /// The server calls itself `NAME-mcp`.
        name: Text,
        title: Text,
        version: Text,
        /// What a model is told about the server as a whole.
        instructions: Text,
        /// The base URL of every tool that names none. Empty or relative if the document has no
        /// absolute one; the server then needs `--base-url`.
        server: Text,
        /// Where the credential goes for every tool that does not say.
        credential: CredentialPlace,
        security: Security,
        /// Sent with every call.
        headers: List<Header>,
        pins: List<Pin>,
        /// Every operation carries out a request with an `Idempotency-Key` only once.
        idempotency_key: bool,
        /// Transitively closed.
        implied_scopes: List<Implication>,
        search_above: Option<u64>,
        /// Callers get the tools that run scripts.
        scripts: bool,
        /// The effects of the calls that a person must confirm.
        confirm: List<Effect>,
        /// Enums, bounds and patterns are shown but not enforced.
        relaxed: bool,
        /// The shape of the server's own refusals. A string in it may hold `{{code}}`,
        /// `{{message}}`, `{{retryable}}`, `{{data}}`, `{{status}}` or `{{request_id}}`.
        error_template: Json,
        http: Http,
        limits: Limits,
        lookup: Option<Lookup>,
        oauth: Option<OAuth>,
        sign_in: Option<SignIn>,
        prompts: List<Prompt>,
        resources: List<Resource>,
        /// The answer to `/openapi.json`. Empty unless it was asked for.
        document: Blob,
        /// The search index over `tools` and `jobs`, in the order of their names.
        index: Blob,
        /// The operations that are no tools, each as its method, a space and its `route_shape`.
        withheld: Texts,
        /// Sorted by name.
        jobs: List<Job>,
        /// Sorted by name.
        tools: List<Tool>,
    }
}

#[doc(hidden)]
impl Api {
    /// The position in `tools` of the tool with this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.tools.binary_search_by(|tool| tool.definition.name.as_str().cmp(name)).ok()
    }

    /// What a model is shown of each tool and each job, in the order of their names.
    pub fn definitions(&self) -> Vec<&Definition> {
        let jobs = self.jobs.iter().map(|job| &job.definition);
        let mut all: Vec<_> = self.tools.iter().map(|tool| &tool.definition).chain(jobs).collect();
        all.sort_by_key(|definition| definition.name.as_str());
        all
    }
}

row! {
    /// An argument that the deployment fills, and no schema shows.
    struct Pin {
        name: Text,
        /// Empty if the server must be given it at start.
        value: Json,
    }
}

row! {
    /// A caller who holds `scope` holds `implies` too.
    struct Implication {
        scope: Text,
        implies: Texts,
    }
}

row! {
    struct Prompt {
        name: Text,
        title: Text,
        description: Text,
        /// `{{name}}` stands for the argument of that name.
        text: Text,
        arguments: List<PromptArgument>,
    }
}

row! {
    struct PromptArgument {
        name: Text,
        description: Text,
        required: bool,
    }
}

row! {
    /// A URI whose content is a read tool's answer.
    struct Resource {
        /// A `{part}` fills the tool's argument of that name.
        uri: Text,
        name: Text,
        description: Text,
        media_type: Text,
        /// The tool's name.
        tool: Text,
    }
}

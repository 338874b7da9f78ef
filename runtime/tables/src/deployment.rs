//! The config's defaults for settings that flags and variables can replace at start.

use super::{List, Text, Texts};

row! {
    struct Http {
        /// `/mcp` if empty.
        path: Text,
        public_url: Text,
        former_hosts: Texts,
        /// Accepted as Host, beside loopback and the host of `public_url`.
        hosts: Texts,
        /// Accepted as Origin, beside the server's own.
        origins: Texts,
        /// Passed from the MCP request to the API, beside `Idempotency-Key` and trace context.
        forward_headers: Texts,
    }
}

row! {
    /// Asks the API who a key is. Every text but `path` is a JSON pointer into its answer.
    struct Lookup {
        path: Text,
        subject: Text,
        scopes: Text,
        kind: Text,
        integrations: Text,
        operations: Text,
        cache_seconds: Option<u64>,
    }
}

row! {
    struct OAuth {
        issuer: Text,
        /// The `aud` that tokens must have. The server's resource URL if empty.
        audience: Text,
        /// The clients whose tokens need no `aud`, if they have `token_use: access`.
        trusted_clients: Texts,
        /// What the issuer puts before each of the API's scopes.
        scope_prefix: Text,
        organization_claim: Text,
        /// The claim that lists a caller's active integrations. Without one, a token has none.
        integrations_claim: Text,
        upstream: UpstreamMode,
        /// Tokens that are not JWTs go to the issuer's introspection endpoint.
        introspection: bool,
        /// The server's own client at the issuer, for introspection and exchange. Its secret is
        /// never in the tables.
        client_id: Text,
        /// The `resource` that an exchanged token is asked for.
        exchange_resource: Text,
        /// The `audience` that an exchanged token is asked for.
        exchange_audience: Text,
        /// The `scope` that an exchanged token is asked for.
        exchange_scope: Text,
        /// Lets `service` start though some tool needs no scope.
        allow_unscoped_tools: bool,
        /// How long an introspection's answer is kept.
        cache_seconds: Option<u64>,
    }
}

choice! {
    /// What the API gets in place of an OAuth caller's token.
    enum UpstreamMode {
        SameResource,
        Exchange,
        Service,
    }
}

row! {
    /// The server is its own authorization server, and gets each person's credential for the API.
    struct SignIn {
        with: SignInWith,
        /// The server's client at the API's OAuth server. Its secret is never in the tables.
        client_id: Text,
        /// The document's if empty.
        authorization_url: Text,
        /// The document's if empty.
        token_url: Text,
        /// Whether `scopes` replaces those that the tools need, even if it is empty.
        has_scopes: bool,
        scopes: Texts,
        /// A space if empty.
        scope_separator: Text,
        authorize_params: List<AuthorizeParam>,
        omits_pkce: bool,
        /// The hosts of clients' metadata documents that need not be public.
        client_hosts: Texts,
    }
}

row! {
    struct AuthorizeParam {
        name: Text,
        value: Text,
    }
}

choice! {
    /// How a person gets a credential for the API to the server.
    enum SignInWith {
        /// They paste their key, or their user and password.
        Key,
        /// They sign in at the API's own OAuth server.
        OAuth,
    }
}

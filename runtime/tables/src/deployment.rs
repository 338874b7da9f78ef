//! The config's defaults for settings that flags and variables can replace at start.

use super::{Text, Texts};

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

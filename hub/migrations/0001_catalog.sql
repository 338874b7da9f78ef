-- A released migration is never edited: databases hold its checksum.
-- Ids are UUIDv7, so their order is that of creation. Times are RFC 3339 text.
-- A `sealed` column is JSON, encrypted and bound to its row (src/secrets/vault.rs).

-- One row, which tells at start whether the encryption key is the right one.
CREATE TABLE key_check (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    sealed TEXT NOT NULL
);

CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    -- Rises with every change to the catalog, the agents or the connections.
    revision BIGINT NOT NULL,
    created_at TEXT NOT NULL
);

CREATE TABLE workspace_keys (
    digest TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
    created_at TEXT NOT NULL
);

CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    key_digest TEXT NOT NULL UNIQUE,
    created_at TEXT NOT NULL
);
CREATE INDEX agents_by_workspace ON agents (workspace_id, id);

-- MCP servers, custom APIs and apps.
CREATE TABLE connectors (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    status TEXT NOT NULL,
    last_error TEXT,
    -- The address with the credential, so that neither can be swapped alone.
    sealed TEXT NOT NULL,
    -- Rises when the settings change.
    revision BIGINT NOT NULL,
    created_at TEXT NOT NULL
);
CREATE INDEX connectors_by_workspace ON connectors (workspace_id, kind, id);

-- An app's OpenAPI document, or the tools that an MCP server last offered.
CREATE TABLE documents (
    connector_id TEXT PRIMARY KEY REFERENCES connectors (id) ON DELETE CASCADE,
    content TEXT NOT NULL
);

CREATE TABLE oauth_grants (
    connector_id TEXT PRIMARY KEY REFERENCES connectors (id) ON DELETE CASCADE,
    sealed TEXT NOT NULL
);

CREATE TABLE oauth_attempts (
    state_digest TEXT PRIMARY KEY,
    connector_id TEXT NOT NULL REFERENCES connectors (id) ON DELETE CASCADE,
    sealed TEXT NOT NULL,
    -- Unix seconds.
    expires_at BIGINT NOT NULL
);

CREATE TABLE entries (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
    connector_id TEXT NOT NULL REFERENCES connectors (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    -- An entry that leaves the catalog keeps its row, and so its id and its connections.
    in_catalog BOOLEAN NOT NULL,
    description TEXT NOT NULL,
    -- JSON: each argument's name, type and whether it is required.
    parameters TEXT NOT NULL,
    -- What an agent's search knows of an app's operation. Empty for other entries.
    service TEXT NOT NULL,
    method TEXT NOT NULL,
    path TEXT NOT NULL,
    -- JSON: the MCP tool definition.
    definition TEXT NOT NULL,
    UNIQUE (connector_id, name)
);
CREATE INDEX entries_by_workspace ON entries (workspace_id, in_catalog, id);

CREATE TABLE connections (
    agent_id TEXT NOT NULL REFERENCES agents (id) ON DELETE CASCADE,
    entry_id TEXT NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
    status TEXT NOT NULL,
    PRIMARY KEY (agent_id, entry_id)
);
CREATE INDEX connections_by_entry ON connections (entry_id);

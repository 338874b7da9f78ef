-- A workspace's OpenID provider.
CREATE TABLE providers (
    workspace_id TEXT PRIMARY KEY REFERENCES workspaces (id) ON DELETE CASCADE,
    issuer TEXT NOT NULL,
    -- All its settings, so that the issuer cannot be swapped without the secret.
    sealed TEXT NOT NULL
);

-- Whoever has signed in, as the provider last described them.
CREATE TABLE people (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    email TEXT,
    email_verified BOOLEAN NOT NULL,
    name TEXT NOT NULL,
    -- A JSON list.
    group_names TEXT NOT NULL,
    created_at TEXT NOT NULL,
    checked_at TEXT NOT NULL,
    UNIQUE (workspace_id, issuer, subject)
);
CREATE INDEX people_by_workspace ON people (workspace_id, id);

-- A browser in which a person is signed in.
CREATE TABLE person_sessions (
    digest TEXT PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    -- The provider's refresh token, if it gave one.
    sealed TEXT,
    -- When the provider last vouched for the person. Until `leased_until`, one request alone asks it.
    checked_at TEXT NOT NULL,
    leased_until TEXT,
    expires_at TEXT NOT NULL
);
CREATE INDEX person_sessions_by_person ON person_sessions (person_id, expires_at);

-- The authorization server's records: clients' sign-ins, leases, and flows that are spent.
CREATE TABLE authorization_records (
    name TEXT PRIMARY KEY,
    -- A digest of the value, which a swap compares.
    version TEXT NOT NULL,
    sealed TEXT NOT NULL,
    -- Unix seconds.
    expires_at BIGINT NOT NULL,
    -- For a sign-in: whose it is, and the one agent at which its tokens work.
    person_id TEXT REFERENCES people (id) ON DELETE CASCADE,
    agent_id TEXT REFERENCES agents (id) ON DELETE CASCADE
);
CREATE INDEX authorization_records_by_agent ON authorization_records (agent_id);
CREATE INDEX authorization_records_by_person ON authorization_records (person_id);
CREATE INDEX authorization_records_by_expiry ON authorization_records (expires_at);

-- One row: the key that signs tokens and clients' ids. It outlives a change of the encryption key.
CREATE TABLE signing_key (
    id TEXT PRIMARY KEY,
    sealed TEXT NOT NULL
);

-- JSON: the groups and the emails of those who may use the agent.
ALTER TABLE agents ADD COLUMN people TEXT NOT NULL DEFAULT '{}';

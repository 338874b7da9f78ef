-- Databases hold this file's checksum: never edit it, add another.

CREATE TABLE teams (
    seq INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE members (
    seq INTEGER PRIMARY KEY,
    team TEXT NOT NULL REFERENCES teams (name),
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    UNIQUE (team, name)
) STRICT;

CREATE TABLE keys (
    id TEXT PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    member INTEGER NOT NULL REFERENCES members (seq),
    -- Both lists are separated by spaces. No list of collections means all of them.
    scopes TEXT NOT NULL,
    collections TEXT,
    expires_at TEXT
) STRICT;

CREATE TABLE collections (
    id TEXT PRIMARY KEY,
    team TEXT NOT NULL REFERENCES teams (name),
    name TEXT NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (team, name)
) STRICT;

CREATE TABLE fields (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    collection_id TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    field_type TEXT NOT NULL,
    primary_key INTEGER NOT NULL DEFAULT FALSE,
    reference_id TEXT REFERENCES collections (id),
    description TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX fields_by_collection ON fields (collection_id);

CREATE TABLE documents (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    collection_id TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    trashed_at TEXT
) STRICT;
CREATE INDEX documents_by_collection ON documents (collection_id);

-- An empty field has no row. `json` is what is answered, and `value` is what is compared.
CREATE TABLE cells (
    document_id TEXT NOT NULL REFERENCES documents (id) ON DELETE CASCADE,
    field_id TEXT NOT NULL REFERENCES fields (id) ON DELETE CASCADE,
    json TEXT NOT NULL,
    value ANY AS (json ->> '$'),
    PRIMARY KEY (document_id, field_id)
) STRICT;
CREATE INDEX cells_by_value ON cells (field_id, value);

CREATE TABLE answers (
    key_id TEXT NOT NULL REFERENCES keys (id) ON DELETE CASCADE,
    idempotency_key BLOB NOT NULL,
    request_hash BLOB NOT NULL,
    status INTEGER NOT NULL,
    body BLOB NOT NULL,
    created_at TEXT NOT NULL,
    PRIMARY KEY (key_id, idempotency_key)
) STRICT;
CREATE INDEX answers_by_age ON answers (created_at);

INSERT INTO teams (name) VALUES ('main');
INSERT INTO members (team, name, role) VALUES ('main', 'owner', 'owner');

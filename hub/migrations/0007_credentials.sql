-- A person's own credential for a connector: a key, or OAuth tokens.
CREATE TABLE personal_credentials (
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    connector_id TEXT NOT NULL REFERENCES connectors (id) ON DELETE CASCADE,
    -- A digest of what the person gave it for: the connector's origin, auth type and token URL.
    destination TEXT NOT NULL,
    sealed TEXT NOT NULL,
    -- It changes with every refresh. Until `leased_until`, one request alone refreshes.
    version TEXT NOT NULL,
    leased_until TEXT,
    created_at TEXT NOT NULL,
    PRIMARY KEY (person_id, connector_id)
);
CREATE INDEX personal_credentials_by_connector ON personal_credentials (connector_id, destination);

-- Set if a person is connecting their own account.
ALTER TABLE oauth_attempts ADD COLUMN person_id TEXT REFERENCES people (id) ON DELETE CASCADE;
CREATE INDEX oauth_attempts_by_person ON oauth_attempts (person_id, connector_id);

-- Null is no limit.
ALTER TABLE agents ADD COLUMN reads_per_minute BIGINT;
ALTER TABLE agents ADD COLUMN writes_per_minute BIGINT;
-- A JSON list: the effects of the calls that wait for an approval.
ALTER TABLE agents ADD COLUMN confirm TEXT NOT NULL DEFAULT '[]';

-- A call that was held back. Its row stays for an hour, so that its link can say what became of it.
CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
    agent_id TEXT NOT NULL REFERENCES agents (id) ON DELETE CASCADE,
    -- Who called, and alone decides. If it is null, an admin decides.
    person_id TEXT REFERENCES people (id) ON DELETE CASCADE,
    -- The id and the name of the person, of the agent, or of the admin in the playground.
    caller_id TEXT NOT NULL,
    caller_name TEXT NOT NULL,
    tool_name TEXT NOT NULL,
    effect TEXT NOT NULL,
    -- Keyed digests: of the tool's name with its arguments, and of the tools with their pins.
    call_digest TEXT NOT NULL,
    tools_digest TEXT NOT NULL,
    status TEXT NOT NULL,
    -- What the page shows, until the call is denied or sent.
    sealed TEXT,
    bytes BIGINT NOT NULL,
    created_at TEXT NOT NULL,
    expires_at TEXT NOT NULL
);
CREATE INDEX approvals_by_caller ON approvals (agent_id, caller_id, call_digest);
CREATE INDEX approvals_by_person ON approvals (person_id, workspace_id, id);
CREATE INDEX approvals_by_expiry ON approvals (expires_at);

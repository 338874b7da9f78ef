-- `version` is the ETag, which every save moves. `last_save` is JSON: who saved, when, and what.
ALTER TABLE agents ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE agents ADD COLUMN last_save TEXT;
ALTER TABLE connectors ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE connectors ADD COLUMN last_save TEXT;
ALTER TABLE toolsets ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE toolsets ADD COLUMN last_save TEXT;

-- An agent has a tool for a reason: a connection, or a toolset. Its settings for the tool are kept
-- apart, and end with the last reason. A tool that is on and has no pins has no row here.
CREATE TABLE tool_settings (
    agent_id TEXT NOT NULL REFERENCES agents (id) ON DELETE CASCADE,
    entry_id TEXT NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
    status TEXT NOT NULL,
    -- The pinned arguments, if there are any.
    sealed TEXT,
    PRIMARY KEY (agent_id, entry_id)
);
CREATE INDEX tool_settings_by_entry ON tool_settings (entry_id);
INSERT INTO tool_settings (agent_id, entry_id, status, sealed)
    SELECT agent_id, entry_id, status, sealed FROM connections
    WHERE status <> 'active' OR sealed IS NOT NULL;
ALTER TABLE connections DROP COLUMN status;
ALTER TABLE connections DROP COLUMN sealed;

-- An agent knows a tool by its name in the catalog, unless the agent's naming has another. Agents
-- with the same exceptions share one naming, whose id is a digest of them.
ALTER TABLE agents ADD COLUMN naming_id TEXT;
CREATE TABLE tool_names (
    naming_id TEXT NOT NULL,
    entry_id TEXT NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
    -- NULL for a toolset's tool that has been out of the catalog ever since the agent could have
    -- had it. The agent gets it, and a name for it, when it returns.
    name TEXT,
    PRIMARY KEY (naming_id, entry_id)
);
CREATE INDEX tool_names_by_entry ON tool_names (entry_id);
INSERT INTO tool_names (naming_id, entry_id, name)
    SELECT g.agent_id, g.entry_id, g.name FROM grants g JOIN entries e ON e.id = g.entry_id
    WHERE g.name <> e.name;
INSERT INTO tool_names (naming_id, entry_id)
    SELECT t.agent_id, m.entry_id FROM agent_toolsets t
    JOIN toolset_entries m ON m.toolset_id = t.toolset_id
    EXCEPT SELECT agent_id, entry_id FROM grants;
UPDATE agents SET naming_id = id WHERE id IN (SELECT naming_id FROM tool_names);
CREATE INDEX agents_by_naming ON agents (naming_id);
CREATE INDEX agents_by_name ON agents (workspace_id, name);
DROP TABLE grants;

-- Rises whenever its members change, or what one of them is served as.
ALTER TABLE toolsets ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;

-- A row of activity that says which agents gained or lost which tools refers to a list of each.
-- Rows of one day share equal lists.
CREATE TABLE activity_lists (
    id TEXT NOT NULL,
    member_id TEXT NOT NULL,
    name TEXT NOT NULL,
    -- For an agent, the list of the row's tools that it neither gained nor lost.
    except_id TEXT,
    day TEXT NOT NULL,
    PRIMARY KEY (id, member_id)
);
CREATE INDEX activity_lists_by_member ON activity_lists (member_id, id);
CREATE INDEX activity_lists_by_day ON activity_lists (day);
ALTER TABLE activity ADD COLUMN agent_list TEXT;
ALTER TABLE activity ADD COLUMN tool_list TEXT;
CREATE INDEX activity_by_agent_list ON activity (agent_list, id) WHERE agent_list IS NOT NULL;
CREATE INDEX activity_by_tool_list ON activity (tool_list, id) WHERE tool_list IS NOT NULL;
CREATE INDEX activity_by_actor ON activity (actor_id, id);
CREATE INDEX activity_that_failed ON activity (workspace_id, id) WHERE outcome <> 'ok';

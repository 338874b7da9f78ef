-- The agent's pins for each tool of the toolset that has the argument, if there are any.
ALTER TABLE agent_toolsets ADD COLUMN sealed TEXT;

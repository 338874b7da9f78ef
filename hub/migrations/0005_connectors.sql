-- JSON: where in its request each of a tool's arguments goes.
ALTER TABLE entries ADD COLUMN places TEXT NOT NULL DEFAULT '{}';
ALTER TABLE tool_changes ADD COLUMN approved_at TEXT;
-- No version has this name, so the next start fills in `places`, and binds each client's secret to
-- the issuer that it has signed in at.
UPDATE connectors SET installed_by = '0' WHERE installed_by <> '';

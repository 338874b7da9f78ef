-- `version` is the ETag, which every save moves. `last_save` is JSON: who saved, when, and what.
ALTER TABLE agents ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE agents ADD COLUMN last_save TEXT;
ALTER TABLE connectors ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE connectors ADD COLUMN last_save TEXT;
ALTER TABLE toolsets ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE toolsets ADD COLUMN last_save TEXT;

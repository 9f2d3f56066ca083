-- A search of another version is stale. Format 1 knew only the first.
ALTER TABLE pair_searches ADD COLUMN search_version VARCHAR DEFAULT '1';

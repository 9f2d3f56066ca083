-- One row a (dataset, target) that has files: a hash of what its records depend on besides those
-- files. A target that format 1 wrote has none.
CREATE TABLE target_keys (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    records_key VARCHAR NOT NULL
);

-- Set for a domain with no file of its own, which is these residues of the whole target's native.
ALTER TABLE units ADD COLUMN cut_to VARCHAR;

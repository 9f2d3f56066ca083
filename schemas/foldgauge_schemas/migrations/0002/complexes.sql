-- A complex is its chains end to end, and a slot is the place of one chain on that axis. A target
-- of one chain has no rows in the tables of slots.
ALTER TABLE targets ADD COLUMN stoichiometry VARCHAR DEFAULT 'A1';

-- The residues after a TER at a break, which may start another molecule.
ALTER TABLE coordinates ADD COLUMN ends INTEGER[];

-- One row a (dataset, target, slot).
CREATE TABLE target_chains (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    slot INTEGER NOT NULL,
    chain VARCHAR NOT NULL,
    entity INTEGER NOT NULL,
    start INTEGER NOT NULL,
    length INTEGER NOT NULL,
    first_residue INTEGER NOT NULL,
    is_spare BOOLEAN NOT NULL  -- beyond the stoichiometry; only some models have this copy
);

-- One row a (dataset, target, model, slot): the name that the model's file gives the chain. For a
-- complex, models.chain is NULL, and models.positions runs over all the chains of the file.
CREATE TABLE model_chains (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    slot INTEGER NOT NULL,
    chain VARCHAR NOT NULL
);

-- One row a (dataset, target, unit, slot). A native has slots of its own, over its own residues.
-- The entity is -1 for a chain that is not in the target.
CREATE TABLE unit_chains (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    unit VARCHAR NOT NULL,
    slot INTEGER NOT NULL,
    chain VARCHAR NOT NULL,
    entity INTEGER NOT NULL,
    start INTEGER NOT NULL,
    length INTEGER NOT NULL,
    first_residue INTEGER NOT NULL
);

-- One row a (dataset, target, unit, model, native_slot) that the model was judged on.
CREATE TABLE chain_mappings (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    unit VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    native_slot INTEGER NOT NULL,
    model_slot INTEGER  -- NULL if the model lacks the chain
);

-- A part is a chain (slot_b is NULL) or an interface (slot_a < slot_b). These are in the native's
-- slots: one row a (dataset, target, unit, model, slot_a, slot_b).
CREATE TABLE true_parts (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    unit VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    slot_a INTEGER NOT NULL,
    slot_b INTEGER,
    measures VARCHAR NOT NULL,  -- a JSON object of numbers
    contacts INTEGER,
    capri VARCHAR
);

-- These are in the model's slots: one row a (dataset, target, pool, model, method, slot_a, slot_b).
CREATE TABLE predicted_parts (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    pool VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    slot_a INTEGER NOT NULL,
    slot_b INTEGER,
    score DOUBLE NOT NULL
);

ALTER TABLE predicted_scores ADD COLUMN interface_score DOUBLE;
ALTER TABLE predicted_residues ADD COLUMN interface_chances FLOAT[];

-- Like the other lists of true_residues, these run over the model's slots.
ALTER TABLE true_residues ADD COLUMN patch_qs FLOAT[];
ALTER TABLE true_residues ADD COLUMN patch_dockq FLOAT[];
ALTER TABLE true_residues ADD COLUMN in_interface BOOLEAN[];

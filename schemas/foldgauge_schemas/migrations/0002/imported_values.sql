-- Neither the user nor the name of the column said for sure whether higher is better.
ALTER TABLE imported_values ADD COLUMN direction_assumed BOOLEAN;

-- Of a complex: CASP's QSCORE, and its tokens such as A22:0.97 as three lists of one length.
ALTER TABLE imported_values ADD COLUMN interface_value DOUBLE;
ALTER TABLE imported_values ADD COLUMN interface_chains VARCHAR[];
ALTER TABLE imported_values ADD COLUMN interface_residues INTEGER[];
ALTER TABLE imported_values ADD COLUMN interface_chances FLOAT[];

-- One row a (dataset, target, pool, model, method): those lists under the store's names. They need
-- no coordinates, unlike predicted_residues.interface_chances. Linking makes these anew.
CREATE TABLE imported_chances (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    pool VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    chains VARCHAR[] NOT NULL,
    residues INTEGER[] NOT NULL,
    chances FLOAT[] NOT NULL
);

-- One row a (dataset, target, pool, method, place), from QMODE 3. In imported_values these have
-- the role "picked", and the place in `raw`. Linking makes these anew.
CREATE TABLE imported_picks (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    pool VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    place INTEGER NOT NULL,
    model VARCHAR NOT NULL
);

-- A true value from one of CASP's own result tables.
ALTER TABLE imported_values ADD COLUMN official BOOLEAN;
ALTER TABLE true_scores ADD COLUMN official BOOLEAN DEFAULT false;

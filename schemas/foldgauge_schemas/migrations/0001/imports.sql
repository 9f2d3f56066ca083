-- One row a (dataset, target, unit), from CASP's domain tables.
CREATE TABLE unit_classes (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    unit VARCHAR NOT NULL,
    ranges VARCHAR,
    length INTEGER,
    class VARCHAR,  -- as CASP spells it: TBM, FM, FM/TBM, TBM-easy, ...
    pdb_code VARCHAR
);

-- One row a (dataset, group_number), from CASP's group tables.
CREATE TABLE predictor_groups (
    dataset VARCHAR NOT NULL,
    group_number INTEGER NOT NULL,
    name VARCHAR NOT NULL
);

-- One row a (dataset, target, pool, model, role, name), with names as the file had them. The
-- imported rows of predicted_scores, predicted_residues and true_scores are made from these.
CREATE TABLE imported_values (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,  -- or a domain
    pool VARCHAR NOT NULL,    -- empty if the file does not say
    model VARCHAR NOT NULL,
    role VARCHAR NOT NULL,    -- predicted or true
    name VARCHAR NOT NULL,    -- the method, less "imported/", or the measure
    value DOUBLE,             -- NULL if set aside
    raw DOUBLE,
    errors FLOAT[],           -- from residue 1
    cause VARCHAR,
    path VARCHAR NOT NULL,
    run INTEGER NOT NULL
);

-- As unit_classes, which is made from it, in the dataset that the table was imported into.
CREATE TABLE imported_classes AS FROM unit_classes LIMIT 0;

-- One row a (dataset, target), from CASP's target lists.
CREATE TABLE listed_targets (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    type VARCHAR,
    length INTEGER,
    stoichiometry VARCHAR,
    cancelled BOOLEAN NOT NULL,
    description VARCHAR
);

-- One row a (dataset, subset, method, figure), from other people's summary tables.
CREATE TABLE imported_figures (
    dataset VARCHAR NOT NULL,
    subset VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    figure VARCHAR NOT NULL,
    value DOUBLE NOT NULL
);

-- Datasets that nobody named. They give way to a dataset that turns out to have their models.
CREATE TABLE guessed_datasets (dataset VARCHAR NOT NULL);

-- One row a (dataset, path): the tables and QA files of a round's folder, as ingest last saw them.
CREATE TABLE imported_sources (
    dataset VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    signature VARCHAR NOT NULL
);

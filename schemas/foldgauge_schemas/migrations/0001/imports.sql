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

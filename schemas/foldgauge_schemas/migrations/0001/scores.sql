-- One row a method.
CREATE TABLE method_records (
    method VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    kind VARCHAR,  -- NULL for an imported method
    origin VARCHAR NOT NULL,
    citation VARCHAR,
    version VARCHAR
);

-- One row a (dataset, target, unit, model, measure, imported).
CREATE TABLE true_scores (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    unit VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    value DOUBLE,
    imported BOOLEAN NOT NULL DEFAULT false,
    input_key VARCHAR
);

-- One row a (dataset, target, unit, model). Lists run over the target's residues; NaN for none.
CREATE TABLE true_residues (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    unit VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    distances FLOAT[] NOT NULL,
    lddts FLOAT[] NOT NULL
);

-- One row a (dataset, target, pool, model, method): a score, or the cause of having none.
CREATE TABLE predicted_scores (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    pool VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    score DOUBLE,
    raw_score DOUBLE,
    details VARCHAR,  -- a JSON object of numbers
    cause VARCHAR,
    trained_on BOOLEAN NOT NULL DEFAULT false,
    input_key VARCHAR,
    run INTEGER
);

-- One row a (dataset, target, pool, model, method). Lists as in true_residues.
CREATE TABLE predicted_residues (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    pool VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    errors FLOAT[] NOT NULL,
    errors_low FLOAT[],
    errors_high FLOAT[]
);

-- One row a (dataset, target, shape, reference): the search of one CA trace against another.
CREATE TABLE pair_searches (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    shape BIGINT NOT NULL,
    reference BIGINT NOT NULL,
    gdt_residues FLOAT NOT NULL,  -- GDT-TS times the reference's length
    tm_score FLOAT NOT NULL,
    s_sum FLOAT NOT NULL,
    rmsd FLOAT NOT NULL,
    fits FLOAT[18] NOT NULL       -- of the best TM-score and S-score fit: two rows, then the shift
);

-- One row an input_key, under a target that needed it.
CREATE TABLE sequence_predictions (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    input_key VARCHAR NOT NULL,
    arrays BLOB NOT NULL
);

-- The choices that a method made in a pool.
CREATE TABLE decisions (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    pool VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    step VARCHAR NOT NULL,
    model VARCHAR,
    outcome VARCHAR NOT NULL,
    reason VARCHAR NOT NULL,
    position INTEGER
);

-- One row a run. inputs, versions, parameters, computed and timings are JSON.
CREATE TABLE run_records (
    run INTEGER NOT NULL,
    started_at TIMESTAMP NOT NULL,
    command VARCHAR NOT NULL,
    tag VARCHAR,
    note VARCHAR,
    inputs VARCHAR NOT NULL,
    versions VARCHAR NOT NULL,
    parameters VARCHAR NOT NULL,
    computed VARCHAR NOT NULL,
    timings VARCHAR NOT NULL,
    duration DOUBLE NOT NULL,
    outcome VARCHAR NOT NULL
);

-- One row a (run, dataset, target, method): what that run spent.
CREATE TABLE method_costs (
    run INTEGER NOT NULL,
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    models INTEGER NOT NULL,
    cpu_seconds DOUBLE NOT NULL
);

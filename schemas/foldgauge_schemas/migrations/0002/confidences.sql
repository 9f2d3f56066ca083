-- `statements` is JSON: what a file says of models besides their atoms. With the user's word in
-- `b_factors`, it lets a model's confidence be laid out again after its files are gone.
ALTER TABLE source_files ADD COLUMN atoms_key VARCHAR;
ALTER TABLE source_files ADD COLUMN statements VARCHAR;
ALTER TABLE models ADD COLUMN statements VARCHAR;
ALTER TABLE models ADD COLUMN b_factors VARCHAR;
ALTER TABLE models ADD COLUMN also_as VARCHAR[];  -- the predictor's other files of this model

-- One row a (dataset, target, model) of which its predictor says anything.
CREATE TABLE confidences (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    predictor VARCHAR,
    plddt DOUBLE,
    ptm DOUBLE,
    iptm DOUBLE,
    own_score DOUBLE,
    own_error DOUBLE,
    plddts FLOAT[],      -- for each residue of the target; NaN where the model lacks it
    own_errors FLOAT[],
    cb_plddts FLOAT[],
    chain_pair_iptm FLOAT[],  -- (slots, slots)
    pae_summary FLOAT[],      -- (layers, slots, slots); the matrix itself stays in its file
    pae_key VARCHAR,          -- a hash of what the summary depends on; NULL with no PAE
    pae_file VARCHAR,         -- JSON: where the matrix is
    pae_tokens INTEGER[],     -- for each residue of the target, its index there or -1
    content_key VARCHAR NOT NULL
);

-- One row a block of ordered pairs of a target's models, each pair in one block only. A target's
-- rows here replace its rows in pair_searches, which only format 1 wrote.
CREATE TABLE pair_blocks (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    search_version VARCHAR NOT NULL,  -- a search of another version is stale
    shapes BIGINT[] NOT NULL,
    moving INTEGER[] NOT NULL,  -- places in shapes; this list and the next five run over the pairs
    fixed INTEGER[] NOT NULL,
    gdt_residues FLOAT[],       -- of chains: GDT-TS times the reference's length
    tm_score FLOAT[] NOT NULL,
    rmsd FLOAT[] NOT NULL,
    qs_global FLOAT[],          -- of complexes
    packed BLOB                 -- of chains: the S-scores and the fits; see store/pairs.py
);

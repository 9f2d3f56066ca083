-- As pair_searches, for complexes. Each pair was compared under chain mappings of its own.
CREATE TABLE complex_pairs (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    shape BIGINT NOT NULL,
    reference BIGINT NOT NULL,
    tm_score FLOAT NOT NULL,
    qs_global FLOAT NOT NULL,
    rmsd FLOAT NOT NULL,
    search_version VARCHAR NOT NULL
);

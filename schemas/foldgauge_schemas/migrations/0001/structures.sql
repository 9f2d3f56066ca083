-- Tables have no declared keys, which would slow every bulk write. The comments name them.

-- One row a (dataset, target).
CREATE TABLE targets (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    sequence VARCHAR,         -- NULL for a target known only from imported scores
    sequence_source VARCHAR,  -- fasta, models or native
    first_residue INTEGER NOT NULL DEFAULT 1,
    modelled BOOLEAN[],
    profile FLOAT[]           -- L x 20 frequencies from the user's PSSM or alignment
);

-- One row a (dataset, target, unit) that has a native file.
CREATE TABLE units (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    unit VARCHAR NOT NULL,
    path VARCHAR,
    structure VARCHAR,
    chain INTEGER,
    positions INTEGER[],      -- each residue's index in the target sequence; negative if none
    length INTEGER,
    pairing VARCHAR,
    coverage DOUBLE,
    mismatches INTEGER,
    note VARCHAR,
    problem VARCHAR,          -- why the file is set aside
    content_key VARCHAR       -- changes when the paired coordinates do; NULL if set aside
);

-- One row a (dataset, target, model) that has a file. Columns as in units.
CREATE TABLE models (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    path VARCHAR,
    structure VARCHAR,
    wanted_chain VARCHAR,
    min_identity DOUBLE,
    chain INTEGER,
    positions INTEGER[],
    length INTEGER,
    pairing VARCHAR,
    coverage DOUBLE,
    mismatches INTEGER,
    note VARCHAR,
    problem VARCHAR,
    content_key VARCHAR,
    shape_key BIGINT          -- equal for models with the same CA coordinates
);

-- One row a (dataset, target, pool, model) that has a file.
CREATE TABLE pools (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    pool VARCHAR NOT NULL,
    model VARCHAR NOT NULL
);

-- One row a (structure, chain). A structure is named by a hash of its content.
CREATE TABLE coordinates (
    structure VARCHAR NOT NULL,
    chain INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    sequence VARCHAR NOT NULL,
    numbers INTEGER[] NOT NULL,
    insertion_codes VARCHAR NOT NULL,
    atom_slots USMALLINT[] NOT NULL,  -- a bit for each of a residue's 15 slots that is filled
    xyz FLOAT[] NOT NULL,             -- x, y, z of each filled slot
    b_factors FLOAT[] NOT NULL,
    note VARCHAR
);

-- One row a (dataset, target, role): the sequence and profile files that the user gave.
CREATE TABLE sequence_files (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    role VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    text VARCHAR,
    problem VARCHAR
);

-- What each file on disk held when last read, so that an unchanged one is not read again.
CREATE TABLE source_files (
    source VARCHAR NOT NULL,
    signature VARCHAR NOT NULL,
    members VARCHAR[] NOT NULL,  -- the path inside the archive, if it is one
    frame INTEGER,               -- the number of the MODEL, in a file of several
    structure VARCHAR,
    text VARCHAR,
    problem VARCHAR,
    spoils_archive BOOLEAN NOT NULL
);

-- One row a (dataset, path) that was set aside and is no model, native or sequence of a target.
CREATE TABLE unusable_files (
    dataset VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    cause VARCHAR NOT NULL
);

-- One row a (method, version_number). It stays when the scores go, so no number is used twice.
CREATE TABLE version_records (
    method VARCHAR NOT NULL,
    version_number INTEGER NOT NULL,
    version VARCHAR NOT NULL,
    fingerprint VARCHAR,  -- of all that its scores depend on, but the data; NULL if from format 1
    title VARCHAR NOT NULL,
    kind VARCHAR,
    origin VARCHAR NOT NULL,
    citation VARCHAR,
    family VARCHAR NOT NULL,  -- the method's name and version before any parameter was set
    code VARCHAR NOT NULL,
    parameters STRUCT(parameter VARCHAR, value VARCHAR)[],
    git_commit VARCHAR,
    git_clean BOOLEAN,
    run INTEGER
);

-- One row a (code, path). The variants of a method share them.
CREATE TABLE code_sources (
    code VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    source VARCHAR NOT NULL
);

-- The runs during which a version was a dataset's current one. until_run is NULL while it still is.
CREATE TABLE version_spans (
    dataset VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    version_number INTEGER NOT NULL,
    from_run INTEGER NOT NULL,
    until_run INTEGER
);

-- The rows of the versions that are not current. They are kept apart, so they slow no view.
CREATE TABLE earlier_predicted_scores AS SELECT *, 0 AS version_number FROM predicted_scores LIMIT 0;
CREATE TABLE earlier_predicted_residues AS SELECT *, 0 AS version_number FROM predicted_residues LIMIT 0;
CREATE TABLE earlier_predicted_parts AS SELECT *, 0 AS version_number FROM predicted_parts LIMIT 0;
CREATE TABLE earlier_decisions AS SELECT *, 0 AS version_number FROM decisions LIMIT 0;

-- What format 1 holds is each method's first version.
INSERT INTO version_records BY NAME
SELECT * REPLACE (if(len(version) >= 12, 'user', origin) AS origin),  -- A plug-in's holds a hash.
    1 AS version_number, method AS family, version AS code
FROM method_records WHERE version IS NOT NULL;
INSERT INTO version_spans BY NAME
SELECT dataset, method, 1 AS version_number, coalesce(min(run), 0) AS from_run
FROM predicted_scores SEMI JOIN version_records USING (method) GROUP BY ALL;

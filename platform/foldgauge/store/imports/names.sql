-- Makes `named`: the imported values of one dataset, under the names that the store uses.

-- A row that names no model, such as a total, is known by its number and joins no pool.
CREATE OR REPLACE TEMP VIEW given AS
SELECT rowid AS id, * REPLACE (
    if(cause = getvariable('outdated'), NULL, value) AS value,
    if(cause = getvariable('outdated'), NULL, raw) AS raw
), if(cause = getvariable('outdated'), NULL, len(errors)) AS residues
FROM imported_values
WHERE dataset = getvariable('dataset') AND NOT (value IS NULL AND model LIKE '(row %)');

CREATE OR REPLACE TEMP TABLE groups AS
SELECT printf('%03d', group_number) AS code, name FROM predictor_groups
WHERE dataset = getvariable('dataset');

CREATE OR REPLACE TEMP TABLE files AS
SELECT target, pool, model FROM pools WHERE dataset = getvariable('dataset');

-- Where spellings differ, that of a file wins, then that of a prediction.
CREATE OR REPLACE TEMP TABLE mentions AS
SELECT DISTINCT target AS given_target, model AS given_model, role FROM given
UNION SELECT target, model, 'file' FROM files;

-- A domain's truth belongs to its target, and to the domain if that is a target of its own.
CREATE OR REPLACE TEMP TABLE target_names AS
WITH given_targets AS (SELECT DISTINCT given_target, role FROM mentions),
spelt AS (
    SELECT lower(given_target) AS key, min((role, given_target))[2] AS target,
        bool_or(role <> 'true') AS is_scored
    FROM given_targets GROUP BY ALL
), found AS (
    SELECT given_target, role, own.target AS unit, own.is_scored,
        coalesce(parent.target, regexp_replace(own.target, '-D\d+$', '')) AS parent,
        parent.is_scored AS parent_is_scored
    FROM given_targets JOIN spelt AS own ON own.key = lower(given_target)
    LEFT JOIN spelt AS parent ON parent.key = regexp_replace(own.key, '-d\d+$', '')
)
SELECT given_target, role, if(role = 'file', given_target, unit) AS target, unit FROM found
WHERE is_scored
UNION SELECT given_target, role, parent, unit FROM found
WHERE role = 'true' AND (parent_is_scored OR NOT is_scored);

-- Names meet whatever their folder, letter case and domain suffix, and an accession code meets
-- its server's name. Names that one source keeps apart are never merged.
CREATE OR REPLACE TEMP TABLE name_keys AS
WITH bare AS (
    SELECT *, regexp_replace(given_model, '^.*[/\\]|-D\d+$', '', 'g') AS bare,
        regexp_extract(bare, '^[A-Z]+\d+\w*?(TS|AL)(\d{3})_(\d)$', ['format', 'code', 'rank']) AS part
    FROM mentions JOIN target_names USING (given_target, role)
)
SELECT given_target, given_model, role, target, unit,
    lower(coalesce(groups.name || '_' || part.format || part.rank, bare)) AS key,
    if(unit = target, given_model, regexp_replace(given_model, '-D\d+$', '')) AS spelling
FROM bare LEFT JOIN groups ON groups.code = part.code;

CREATE OR REPLACE TEMP TABLE model_names AS
WITH varied AS (
    FROM name_keys SEMI JOIN (
        SELECT target, key FROM name_keys GROUP BY ALL HAVING min(spelling) <> max(spelling)
    ) USING (target, key)
), kept_apart AS (
    SELECT varied.target, key FROM varied JOIN (
        SELECT target, model, role, name, pool FROM given
        UNION ALL SELECT target, model, 'file', '', '' FROM files
    ) AS source
    ON source.target = given_target AND source.model = given_model AND source.role = varied.role
    GROUP BY varied.target, key, given_target, varied.role, name, pool
    HAVING count(DISTINCT spelling) > 1
), merged AS (
    SELECT target, key, min((role, spelling))[2] AS model
    FROM varied ANTI JOIN kept_apart USING (target, key) GROUP BY ALL
)
SELECT given_target, given_model, role, target, unit, coalesce(model, spelling) AS model
FROM name_keys LEFT JOIN merged USING (target, key);

CREATE OR REPLACE TEMP VIEW named AS
SELECT id, given.role, names.target, unit, names.model, pool AS stated, value, raw, cause, run,
    coalesce(groups.name, given.name) AS name, residues, if(residues > 0, path, NULL) AS path
FROM given JOIN model_names AS names
    ON given_target = given.target AND given_model = given.model AND names.role = given.role
LEFT JOIN groups ON 'QA' || groups.code = given.name;

-- Step 1 of linking: translate the names in one dataset's imported values into the store's names.
-- Files spell one thing in many ways: t0759 and T0759, or models/Zhang_TS1 and T0759TS277_1. The
-- result is the view `named`. Nothing but temporary tables is written.

-- The values as their files gave them. Those of a replaced model count as missing. A row that
-- names no model, such as a total, is left out.
CREATE OR REPLACE TEMP VIEW given AS
SELECT rowid AS id, * REPLACE (
    if(cause = getvariable('outdated'), NULL, value) AS value,
    if(cause = getvariable('outdated'), NULL, raw) AS raw
), if(cause = getvariable('outdated'), NULL, len(errors)) AS residues
FROM imported_values
WHERE dataset = getvariable('dataset') AND NOT (value IS NULL AND model LIKE '(row %)');

-- CASP's group numbers, such as 277 for Zhang-Server.
CREATE OR REPLACE TEMP TABLE groups AS
SELECT printf('%03d', group_number) AS code, name FROM predictor_groups
WHERE dataset = getvariable('dataset');

-- The models that have coordinates.
CREATE OR REPLACE TEMP TABLE files AS
SELECT target, pool, model FROM pools WHERE dataset = getvariable('dataset');

-- Every spelling of a model. Where several mean the same, min(role) below picks the one to keep:
-- 'file' sorts before 'predicted', and that before 'true'.
CREATE OR REPLACE TEMP TABLE mentions AS
SELECT DISTINCT target AS given_target, model AS given_model, role FROM given
UNION SELECT target, model, 'file' FROM files;

-- Targets match in any letter case, unless that would merge two values of one source. If one file
-- or one import gives a method's score for a model of both abc and ABC, they are two targets.
CREATE OR REPLACE TEMP TABLE case_matters AS
WITH spelt_twice AS (
    SELECT lower(target) FROM (SELECT DISTINCT target FROM given) GROUP BY ALL HAVING count(*) > 1
), sources AS (
    SELECT target, model, role, name, unnest([path, run::VARCHAR]) AS source FROM given
    WHERE lower(target) IN (FROM spelt_twice)
    UNION SELECT target, '', 'file', '', '' FROM files
)
SELECT DISTINCT lower(target) AS folded FROM sources
GROUP BY folded, lower(model), role, name, source HAVING min(target) <> max(target);

CREATE OR REPLACE TEMP MACRO target_key(spelling) AS
    if(lower(spelling) IN (FROM case_matters), spelling, lower(spelling));

-- The target and unit that each spelling stands for. A target is "scored" if it has files or
-- predictions. The truth of T0759-D1 goes to T0759-D1 if that is scored, and to T0759 if that is
-- scored or neither is. So one value can serve two targets.
CREATE OR REPLACE TEMP TABLE target_names AS
WITH given_targets AS (
    SELECT given_target, role, target_key(given_target) AS own_key,
        target_key(regexp_replace(given_target, '-[Dd]\d+$', '')) AS parent_key
    FROM (SELECT DISTINCT given_target, role FROM mentions)
), spelt AS (
    SELECT own_key AS key, min((role, given_target))[2] AS target,
        bool_or(role <> 'true') AS is_scored
    FROM given_targets GROUP BY ALL
), found AS (
    SELECT given_target, role, own.target AS unit, own.is_scored,
        coalesce(parent.target, regexp_replace(own.target, '${casp_domain}$', '')) AS parent,
        parent.is_scored AS parent_is_scored
    FROM given_targets JOIN spelt AS own ON own.key = own_key
    LEFT JOIN spelt AS parent ON parent.key = parent_key
)
SELECT given_target, role, if(role = 'file', given_target, unit) AS target, unit FROM found
WHERE is_scored
UNION SELECT given_target, role, parent, unit FROM found
WHERE role = 'true' AND (parent_is_scored OR NOT is_scored);

-- Spellings of one model get the same key: the name in lower case, without its folder and domain
-- suffix, and with CASP's code (T0759TS277_1) turned into the server's name (Zhang-Server_TS1).
CREATE OR REPLACE TEMP TABLE name_keys AS
WITH bare AS (
    SELECT *, regexp_replace(given_model, '^.*[/\\]|${casp_domain}$', '', 'g') AS bare,
        regexp_extract(bare, '^${casp_accession}$', ['format', 'code', 'rank']) AS part
    FROM mentions JOIN target_names USING (given_target, role)
)
SELECT given_target, given_model, role, target, unit,
    lower(coalesce(groups.name || '_' || part.format || part.rank, bare)) AS key,
    if(unit = target, given_model, regexp_replace(given_model, '${casp_domain}$', '')) AS spelling
FROM bare LEFT JOIN groups ON groups.code = part.code;

-- The store's name for each spelling of a model. Spellings with one key become one model, unless
-- a single source has two of them, as with run1/best and run2/best in one table.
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

-- Each value under the store's names. `id` is its row in imported_values, and `stated` is the pool
-- that its file named, or ''.
CREATE OR REPLACE TEMP VIEW named AS
SELECT id, given.role, names.target, unit, names.model, pool AS stated, value, raw, cause, run,
    coalesce(groups.name, given.name) AS name, residues, if(residues > 0, path, NULL) AS path
FROM given JOIN model_names AS names
    ON given_target = given.target AND given_model = given.model AND names.role = given.role
LEFT JOIN groups ON 'QA' || groups.code = given.name;

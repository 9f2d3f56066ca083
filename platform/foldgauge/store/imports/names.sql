-- Step 1 of linking: translate the names in one dataset's imported values into the store's names.
-- Files spell one thing in many ways: t0759 and T0759, or models/Zhang_TS1 and T0759TS277_1. The
-- result is the view `named`. Nothing but temporary tables is written. steps.py explains IF and ELSE.

-- The values as their files gave them. Those of a replaced model or a reversed column count as
-- missing. A row that names no model, such as a total, is left out. `id` is the row in
-- imported_values, and `stated` is the pool that its file named, or ''.
CREATE TEMP VIEW given AS
SELECT rowid AS id, pool AS stated, * EXCLUDE (pool) REPLACE (
    if(cause IN getvariable('withheld'), NULL, value) AS value,
    if(cause IN getvariable('withheld'), NULL, raw) AS raw
), coalesce(interface_value, len(interface_chances)) IS NOT NULL
    AND (cause IN getvariable('withheld')) IS NOT true AS has_interface,
    if(cause IN getvariable('withheld'), NULL, len(errors)) AS residues,
    if(residues > 0, path, NULL) AS list_path
FROM imported_values
WHERE dataset = getvariable('dataset') AND NOT (value IS NULL AND model LIKE '(row %)');

-- CASP's group numbers, such as 277 for Zhang-Server.
CREATE TEMP TABLE groups AS
SELECT printf('%03d', group_number) AS code, name FROM predictor_groups
WHERE dataset = getvariable('dataset');

-- The models that have coordinates.
CREATE TEMP TABLE files AS
SELECT target, pool, model FROM pools WHERE dataset = getvariable('dataset');

-- The codes under which the all-groups archive has these same models.
CREATE TEMP TABLE codes AS
SELECT target, lower(regexp_extract(other, '^${casp_accession}')) AS code, min(model) AS model
FROM (SELECT target, model, unnest(also_as) AS other FROM models WHERE dataset = getvariable('dataset'))
WHERE regexp_matches(other, '^${casp_accession}') GROUP BY ALL;

-- Every spelling of a model. Where several mean the same, min(role) below picks the one to keep:
-- 'file' sorts before 'predicted', and that before 'true'.
CREATE TEMP TABLE mentions AS
SELECT DISTINCT target AS given_target, model AS given_model, role FROM given
UNION ALL SELECT DISTINCT target, model, 'file' FROM files;

CREATE TEMP TABLE given_targets AS SELECT DISTINCT given_target, role FROM mentions;

-- IF SELECT 1 FROM given_targets GROUP BY lower(given_target)
--     HAVING min(given_target) <> max(given_target) OR regexp_matches(min(given_target), '-[Dd]\d+$')

-- Targets match in any letter case, unless that would merge two values of one source. If one file
-- or one import gives a method's score for a model of both abc and ABC, they are two targets.
CREATE TEMP TABLE case_matters AS
WITH spelt_twice AS (
    SELECT lower(target) FROM (SELECT DISTINCT target FROM given) GROUP BY ALL HAVING count(*) > 1
), sources AS (
    SELECT target, model, role, name, unnest([path, run::VARCHAR]) AS source FROM given
    WHERE lower(target) IN (FROM spelt_twice)
    UNION SELECT target, '', 'file', '', '' FROM files
)
SELECT DISTINCT lower(target) AS folded FROM sources
GROUP BY folded, lower(model), role, name, source HAVING min(target) <> max(target);

CREATE TEMP MACRO target_key(spelling) AS
    if(lower(spelling) IN (FROM case_matters), spelling, lower(spelling));

-- The target and unit that each spelling stands for. A target is "scored" if it has files or
-- predictions. The truth of T0759-D1 goes to T0759-D1 if that is scored, and to T0759 if that is
-- scored or neither is. So one value can serve two targets.
CREATE TEMP TABLE target_names AS
WITH keyed AS (
    SELECT given_target, role, target_key(given_target) AS own_key,
        target_key(regexp_replace(given_target, '-[Dd]\d+$', '')) AS parent_key
    FROM given_targets
), spelt AS (
    SELECT own_key AS key, min((role, given_target))[2] AS target,
        bool_or(role <> 'true') AS is_scored
    FROM keyed GROUP BY ALL
), found AS (
    SELECT given_target, role, own.target AS unit, own.is_scored,
        coalesce(parent.target, regexp_replace(own.target, '${casp_domain}$', '')) AS parent,
        parent.is_scored AS parent_is_scored
    FROM keyed JOIN spelt AS own ON own.key = own_key
    LEFT JOIN spelt AS parent ON parent.key = parent_key
)
SELECT given_target, role, if(role = 'file', given_target, unit) AS target, unit FROM found
WHERE is_scored
UNION SELECT given_target, role, parent, unit FROM found
WHERE role = 'true' AND (parent_is_scored OR NOT is_scored);

-- ELSE
CREATE TEMP VIEW target_names AS
SELECT *, given_target AS target, given_target AS unit FROM given_targets;
-- END

-- Spellings of one model get the same key: the name in lower case, without its folder and domain
-- suffix, and with CASP's code (T0759TS277_1) turned into the server's name (Zhang-Server_TS1).
-- macOS spells an accent in a file's name as two characters, so those are joined.
-- A stage's own version of a model, stage2/Zhang-Server_TS1, keeps a key of its own.
CREATE TEMP TABLE name_keys AS
WITH bare AS (
    SELECT *, regexp_replace(nfc_normalize(given_model), '^.*[/\\]|${casp_domain}$', '', 'g') AS bare,
        regexp_extract(bare, '^${casp_accession}$', ['format', 'code', 'rank']) AS part
    FROM mentions JOIN target_names USING (given_target, role)
)
SELECT given_target, given_model, role, bare.target, unit,
    lower(if(role = 'file' AND regexp_matches(given_model, '^stage[12]/'), given_model,
        coalesce(codes.model, groups.name || '_' || part.format || part.rank, bare))) AS key,
    if(unit = bare.target, given_model, regexp_replace(given_model, '${casp_domain}$', '')) AS spelling
FROM bare LEFT JOIN groups ON groups.code = part.code
LEFT JOIN codes ON codes.target = bare.target AND codes.code = lower(bare.bare);

CREATE TEMP TABLE varied_keys AS
SELECT target, key FROM name_keys GROUP BY ALL HAVING min(spelling) <> max(spelling);

-- IF FROM varied_keys

-- The store's name for each spelling of a model. Spellings with one key become one model, unless
-- a single source has two of them, as with run1/best and run2/best in one table.
CREATE TEMP TABLE model_names AS
WITH varied AS (
    FROM name_keys SEMI JOIN varied_keys USING (target, key)
), kept_apart AS (
    SELECT varied.target, key FROM varied JOIN (
        SELECT target, model, role, name, stated FROM given
        UNION ALL SELECT target, model, 'file', '', '' FROM files
    ) AS source
    ON source.target = given_target AND source.model = given_model AND source.role = varied.role
    GROUP BY varied.target, key, given_target, varied.role, name, stated
    HAVING count(DISTINCT spelling) > 1
), merged AS (
    SELECT target, key, min((role, spelling))[2] AS model
    FROM varied ANTI JOIN kept_apart USING (target, key) GROUP BY ALL
)
SELECT given_target, given_model, role, target, unit, coalesce(model, spelling) AS model
FROM name_keys LEFT JOIN merged USING (target, key);

-- ELSE
CREATE TEMP VIEW model_names AS
SELECT given_target, given_model, role, target, unit, spelling AS model FROM name_keys;
-- END

SET VARIABLE names_change = EXISTS (FROM groups) OR EXISTS (
    FROM model_names WHERE target <> given_target OR unit <> given_target OR model <> given_model
);

-- IF SELECT 1 WHERE getvariable('names_change')

-- Each value with its names translated.
CREATE TEMP VIEW translated AS
SELECT unit, given.* REPLACE (
    names.target AS target, names.model AS model,
    coalesce(groups.name || given.name[6:], given.name) AS name
)
FROM given JOIN model_names AS names
    ON given_target = given.target AND given_model = given.model AND names.role = given.role
LEFT JOIN groups ON groups.code = regexp_extract(given.name, '^QA(\d{3})(_\d)?$', 1);

-- ELSE
CREATE TEMP VIEW translated AS SELECT target AS unit, * FROM given;
-- END

-- IF FROM files

-- Where a stage has a scored model under another name, that name. QA files call a stage 1 model
-- T0865TS105_1 and the archive server01_TS1, so only their atoms link them. Equal models are
-- paired off in order.
CREATE TEMP TABLE stand_ins AS
WITH contents AS (
    SELECT target, model, content_key FROM models WHERE dataset = getvariable('dataset')
), anonymous AS (
    SELECT target, pool AS stated, content_key, list(model ORDER BY model) AS members
    FROM files JOIN contents USING (target, model)
    WHERE regexp_full_match(model, '${casp_anonymous}') GROUP BY ALL
), strays AS (
    SELECT DISTINCT target, stated, name, model FROM translated
    SEMI JOIN (SELECT target, pool AS stated FROM files WHERE pool <> 'all') USING (target, stated)
    ANTI JOIN (SELECT target, pool AS stated, model FROM files) USING (target, stated, model)
)
SELECT target, stated, name, model,
    members[row_number() OVER (PARTITION BY target, stated, name, content_key ORDER BY model)]
        AS stand_in
FROM strays JOIN contents USING (target, model) JOIN anonymous USING (target, stated, content_key)
UNION ALL SELECT strays.*, files.model FROM strays JOIN files
    ON files.target = strays.target AND files.model = stated || '/' || strays.model;

-- Each value under the store's names.
CREATE TEMP VIEW named AS
SELECT translated.* REPLACE (coalesce(stand_in, translated.model) AS model)
FROM translated LEFT JOIN stand_ins USING (target, stated, name, model);

-- ELSE
CREATE TEMP VIEW named AS FROM translated;
-- END

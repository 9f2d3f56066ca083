-- Lays the imported values of one dataset on its targets, models and pools. The result depends on
-- what the store holds, never on the order in which it came.

-- A row that names no model, such as a total, is known by its number and joins no pool.
CREATE OR REPLACE TEMP VIEW given AS
SELECT rowid AS id, * FROM imported_values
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
    ON (source.target, source.model, source.role) = (given_target, given_model, varied.role)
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
    coalesce(groups.name, given.name) AS name, len(errors) AS residues
FROM given JOIN model_names AS names
    ON (given_target, given_model, names.role) = (given.target, given.model, given.role)
LEFT JOIN groups ON 'QA' || groups.code = given.name;

-- The pools that scores can join: those of the files, or for a target with none, those stated.
CREATE OR REPLACE TEMP TABLE members AS
FROM files UNION
SELECT target, stated, model FROM named ANTI JOIN files USING (target)
WHERE role = 'predicted' AND stated <> '';

-- Scores with no pool, or one that the target lacks, join the pools that hold most of their
-- models, the most alike first. Two stages of one method never share a pool.
CREATE OR REPLACE TEMP TABLE choices AS
WITH loose AS (
    SELECT target, name, stated, model FROM named
    WHERE role = 'predicted' AND target IN (SELECT target FROM members)
        AND (target, stated) NOT IN (SELECT (target, pool) FROM members)
), series AS (
    SELECT target, name, stated, count(*) AS size,
        count(*) FILTER ((target, model) IN (SELECT (target, model) FROM members)) AS found
    FROM loose GROUP BY ALL
), movable AS (
    FROM series WHERE 2 * found >= size
    QUALIFY stated = '' OR 1 = row_number()
        OVER (PARTITION BY target, name, stated = '' ORDER BY found DESC, stated)
), likeness AS (
    SELECT target, name, stated, pool, count(*) / (size + pool_size - count(*)) AS likeness
    FROM loose JOIN movable USING (target, name, stated) JOIN members USING (target, model)
    JOIN (SELECT target, pool, count(*) AS pool_size FROM members GROUP BY ALL) USING (target, pool)
    GROUP BY target, name, stated, pool, size, pool_size
)
SELECT target, name, stated, loose.model, max((members.model IS NOT NULL, likeness, pool))[3] AS pool
FROM loose JOIN likeness USING (target, name, stated) LEFT JOIN members USING (target, pool, model)
GROUP BY ALL;

-- On targets that have no pools they follow suit, so that a table stays on one leaderboard.
CREATE OR REPLACE TEMP TABLE usual_pools AS
SELECT name, max((models, pool))[2] AS usual_pool
FROM (SELECT name, pool, count(*) AS models FROM choices WHERE stated = '' GROUP BY ALL)
GROUP BY name;

-- Per-residue lists start at residue 1 in a file, and at first_residue in the store. Only a FASTA
-- file tells the target's whole length.
CREATE OR REPLACE TEMP TABLE placed AS
WITH sequences AS (
    SELECT target, len(sequence) AS length, first_residue, sequence_source = 'fasta' AS is_whole
    FROM targets WHERE dataset = getvariable('dataset')
)
SELECT id, role, target, unit, model, name, value, raw, cause, run, residues,
    coalesce(
        choices.pool, nullif(stated, ''),
        if(target IN (SELECT target FROM members), NULL, usual_pool), 'all'
    ) AS pool,
    if(residues = length OR length IS NULL, 1, first_residue) AS first,
    CASE
        WHEN residues = length OR length IS NULL THEN residues
        WHEN first > 0 AND residues = first + length - 1 THEN length
        WHEN first > 0 AND residues > first + length - 1 AND NOT is_whole THEN length
        ELSE 0
    END AS used
FROM named LEFT JOIN choices USING (target, name, stated, model)
LEFT JOIN usual_pools USING (name) LEFT JOIN sequences USING (target);

-- Of two spellings of one score, the later import counts.
DELETE FROM placed WHERE rowid IN (
    WITH may_collide AS (
        SELECT target FROM model_names GROUP BY role, target, unit, model
        HAVING count(*) > 1 OR EXISTS (FROM groups)
        UNION SELECT target FROM members
    ), keyed AS (
        SELECT rowid AS row, *, hash(role, target, unit, pool, model, name) AS key
        FROM placed WHERE target IN (FROM may_collide)
    )
    SELECT row FROM keyed WHERE key IN (SELECT key FROM keyed GROUP BY key HAVING count(*) > 1)
    QUALIFY 1 < row_number()
        OVER (PARTITION BY role, target, unit, pool, model, name ORDER BY run DESC, value)
);

CREATE OR REPLACE TEMP VIEW new_predicted AS
SELECT getvariable('dataset') AS dataset, target, pool, model, 'imported/' || name AS method,
    value AS score, if(isfinite(raw), raw, NULL) AS raw_score,
    '{"residues":' || residues || ',"first":' || first || ',"used":' || used || '}' AS details,
    if(value IS NULL, coalesce(cause, 'it has per-residue errors only'), NULL) AS cause, run
FROM placed WHERE role = 'predicted';

CREATE OR REPLACE TEMP VIEW new_true AS
SELECT getvariable('dataset') AS dataset, target, unit, model, name AS measure, value,
    true AS imported
FROM placed WHERE role = 'true';

-- Only the targets that came out differently are written again.
CREATE OR REPLACE TEMP TABLE changed AS
SELECT target FROM (
    SELECT target, hash(pool, model, method, score, details, run) AS mark FROM new_predicted
    UNION ALL SELECT target, hash(pool, model, method, score, details, run) FROM predicted_scores
    WHERE dataset = getvariable('dataset') AND input_key IS NULL AND method LIKE 'imported/%'
    UNION ALL SELECT target, hash(unit, model, measure, value) FROM new_true
    UNION ALL SELECT target, hash(unit, model, measure, value) FROM true_scores
    WHERE dataset = getvariable('dataset') AND imported
) GROUP BY target HAVING bit_xor(mark) <> 0;

DELETE FROM predicted_scores
WHERE dataset = getvariable('dataset') AND method LIKE 'imported/%' AND target IN (FROM changed);
DELETE FROM predicted_residues
WHERE dataset = getvariable('dataset') AND method LIKE 'imported/%' AND target IN (FROM changed);
DELETE FROM true_scores
WHERE dataset = getvariable('dataset') AND imported AND target IN (FROM changed);

INSERT INTO predicted_scores BY NAME FROM new_predicted WHERE target IN (FROM changed);
INSERT INTO true_scores BY NAME FROM new_true WHERE target IN (FROM changed);
INSERT INTO predicted_residues BY NAME
SELECT dataset, wanted.target, wanted.pool, wanted.model, 'imported/' || wanted.name AS method,
    errors[first:first + used - 1] AS errors
FROM given JOIN (FROM placed WHERE used > 0 AND target IN (FROM changed)) AS wanted USING (id);

DELETE FROM method_records WHERE method LIKE 'imported/%';
INSERT INTO method_records BY NAME
SELECT method, 'Imported scores of ' || method[10:] AS title, 'imported' AS origin
FROM (SELECT DISTINCT method FROM predicted_scores) WHERE method LIKE 'imported/%';

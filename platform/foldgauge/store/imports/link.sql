-- Step 2 of linking: put each value of `named` (see names.sql) in a pool, and write the imported
-- rows of predicted_scores, predicted_residues and true_scores. All of a dataset's values are
-- placed anew each time, so it does not matter whether scores or coordinates came first.

DELETE FROM repeated_values WHERE dataset = getvariable('dataset');
DELETE FROM imported_picks WHERE dataset = getvariable('dataset');

-- Only with pools, picks or translated names is there anything to choose between.
-- IF SELECT 1 WHERE getvariable('names_change') OR EXISTS (FROM files)
--     OR EXISTS (FROM given WHERE stated <> '' OR role = 'picked')

-- The models of each existing pool. A target with coordinates has the pools of its files; one
-- without has the pools that imported files name.
CREATE TEMP TABLE members AS
FROM files UNION
SELECT target, stated, model FROM named ANTI JOIN files USING (target)
WHERE role = 'predicted' AND stated <> '';

-- A pool for the "loose" scores: those that name no pool, or one that their target lacks.
--   series:   the loose scores of one method, target and stated pool
--   movable:  the series with at least half of their models in some pool. Of a method's series
--             that name a pool, only one moves, so that its stage 1 and stage 2 never mix
--   likeness: the models that a series and a pool share, over the models that either has
-- Each score goes to the most alike of the pools that have its model, else to the most alike.
CREATE TEMP TABLE choices AS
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

-- The pool that most of a method's loose scores went to. Its scores for targets with no pools go
-- there too, so that one table ends up on one leaderboard.
CREATE TEMP TABLE usual_pools AS
SELECT name, max((models, pool))[2] AS usual_pool
FROM (SELECT name, pool, count(*) AS models FROM choices WHERE stated = '' GROUP BY ALL)
GROUP BY name;

-- Each value with its pool.
CREATE TEMP TABLE placed AS
SELECT id, role, target, unit, model, name, value, raw, cause, run, residues,
    has_interface, interface_value, official, list_path,
    coalesce(
        choices.pool, nullif(stated, ''),
        if(target IN (SELECT target FROM members), NULL, usual_pool), 'all'
    ) AS pool
FROM named LEFT JOIN choices USING (target, name, stated, model) LEFT JOIN usual_pools USING (name);

-- Values that were spelt differently but turn out to be the same score. The latest import counts.
-- If that import itself gives different values, none counts, as neither is surer.
CREATE TEMP TABLE repeats AS
WITH may_collide AS (
    SELECT target FROM model_names GROUP BY role, target, unit, model
    HAVING count(*) > 1 OR EXISTS (FROM groups)
    UNION SELECT target FROM members
), keyed AS (
    SELECT rowid AS row, *, hash(role, target, unit, pool, model, name) AS key
    FROM placed WHERE target IN (FROM may_collide)
)
SELECT row, id, value,
    row_number() OVER (one_score ORDER BY run DESC, value) > 1 AS is_spare,
    max(value) OVER one_import - min(value) OVER one_import
        > if(role = 'true', getvariable('rounding'), 0) AS is_disputed
FROM keyed WHERE key IN (SELECT key FROM keyed GROUP BY key HAVING count(*) > 1)
WINDOW one_score AS (PARTITION BY role, target, unit, pool, model, name),
    one_import AS (PARTITION BY role, target, unit, pool, model, name, run);

INSERT INTO repeated_values BY NAME
SELECT dataset, target, stated AS pool, model, role, name, raw, path,
    if(is_disputed, 'given twice under different spellings, with other values',
        'given again under another spelling, which counts instead') AS cause
FROM given JOIN (
    SELECT id, bool_or(is_disputed) AS is_disputed FROM repeats
    WHERE value IS NOT NULL AND (is_spare OR is_disputed) GROUP BY id
) USING (id);
UPDATE placed SET value = NULL, raw = NULL, residues = NULL, has_interface = false,
    cause = 'given twice under different spellings, with other values'
WHERE rowid IN (SELECT row FROM repeats WHERE is_disputed);
DELETE FROM placed WHERE rowid IN (SELECT row FROM repeats WHERE is_spare);

INSERT INTO imported_picks BY NAME
SELECT getvariable('dataset') AS dataset, target, pool, '${imported}' || name AS method,
    raw AS place, model
FROM placed WHERE role = 'picked' AND value IS NOT NULL;

-- A method that gave nothing but picks has their order as its scores. Beside real scores they
-- would mislead.
DELETE FROM placed WHERE role = 'picked' AND name IN (
    SELECT name FROM placed WHERE role = 'predicted' AND EXISTS (FROM placed WHERE role = 'picked')
);

-- ELSE
CREATE TEMP VIEW placed AS SELECT *, 'all' AS pool FROM named;
-- END

-- Each prediction with the stretch of its per-residue list that the store keeps: `used` values
-- from the position `first`, or none if the list does not fit the target. A file's list starts at
-- residue 1 and the store's at first_residue. A list may run past the target's end only if no
-- FASTA file says where that is.
CREATE TEMP VIEW fitted AS
WITH sequences AS (
    SELECT target, len(sequence) AS length, first_residue, sequence_source = 'fasta' AS is_whole
    FROM targets WHERE dataset = getvariable('dataset')
)
SELECT placed.*, if(residues = length OR length IS NULL, 1, first_residue) AS first,
    CASE
        WHEN residues = length OR length IS NULL THEN residues
        WHEN first > 0 AND residues = first + length - 1 THEN length
        WHEN first > 0 AND residues > first + length - 1 AND NOT is_whole THEN length
        ELSE 0
    END AS used
FROM placed LEFT JOIN sequences USING (target) WHERE role <> 'true';

-- The rows that the store should have. The view set_aside_values reads `details` to report a
-- per-residue list that does not fit.
CREATE TEMP VIEW new_predicted AS
SELECT getvariable('dataset') AS dataset, target, pool, model, '${imported}' || name AS method,
    value AS score, if(isfinite(raw), raw, NULL) AS raw_score,
    CASE WHEN role = 'picked' THEN '{"place":' || raw || '}'
        WHEN residues NOT NULL THEN '{' || if(used = 0, '"path":' || to_json(list_path) || ',', '')
            || '"residues":' || residues || ',"first":' || first || ',"used":' || used || '}'
    END AS details,
    if(value IS NULL, coalesce(
        cause, if(has_interface, 'it has interface scores only', 'it has per-residue errors only')
    ), NULL) AS cause, run, if(has_interface, interface_value, NULL) AS interface_score
FROM fitted;

CREATE TEMP VIEW own AS
SELECT getvariable('dataset') AS dataset, target, unit, model, name AS measure, value,
    true AS imported, official IS true AS official
FROM placed WHERE role = 'true';

-- IF FROM models WHERE dataset = getvariable('dataset')

-- An anonymous model has the truth of its original, unless it was given its own.
CREATE TEMP VIEW new_true AS
WITH inherited AS (
    SELECT own.* REPLACE (anonymous.model AS model) FROM own JOIN anonymous_models AS anonymous
        ON (anonymous.dataset, anonymous.target, original) = (own.dataset, own.target, own.model)
)
FROM own UNION ALL FROM inherited ANTI JOIN own USING (target, unit, model, measure);

-- ELSE
CREATE TEMP VIEW new_true AS FROM own;
-- END

-- The targets whose rows differ from the stored ones; only those are written again. Equal rows
-- have equal hashes, which cancel out in bit_xor.
CREATE TEMP TABLE stored AS
SELECT target, bit_xor(mark) AS mark FROM (
    SELECT target, hash(pool, model, method, score, details, run, interface_score) AS mark
    FROM predicted_scores WHERE dataset = getvariable('dataset') AND ${is_imported}
    UNION ALL SELECT target, hash(unit, model, measure, value, official) FROM true_scores
    WHERE dataset = getvariable('dataset') AND imported
) GROUP BY target;
CREATE TEMP TABLE changed AS
FROM (SELECT DISTINCT target FROM placed) ANTI JOIN stored USING (target);

-- IF FROM stored
INSERT INTO changed
SELECT target FROM (
    FROM stored
    UNION ALL SELECT target, hash(pool, model, method, score, details, run, interface_score)
    FROM new_predicted SEMI JOIN stored USING (target)
    UNION ALL SELECT target, hash(unit, model, measure, value, official)
    FROM new_true SEMI JOIN stored USING (target)
) GROUP BY target HAVING bit_xor(mark) <> 0;
-- END

DELETE FROM predicted_scores
WHERE dataset = getvariable('dataset') AND ${is_imported} AND target IN (FROM changed);
DELETE FROM predicted_residues
WHERE dataset = getvariable('dataset') AND ${is_imported} AND target IN (FROM changed);
DELETE FROM imported_chances WHERE dataset = getvariable('dataset') AND target IN (FROM changed);
DELETE FROM true_scores
WHERE dataset = getvariable('dataset') AND imported AND target IN (FROM changed);

INSERT INTO predicted_scores BY NAME FROM new_predicted WHERE target IN (FROM changed);
INSERT INTO true_scores BY NAME FROM new_true WHERE target IN (FROM changed);

-- IF FROM given WHERE errors IS NOT NULL OR interface_chances IS NOT NULL
INSERT INTO predicted_residues BY NAME
SELECT given.dataset, wanted.target, pool, wanted.model, '${imported}' || wanted.name AS method,
    given.errors[first:first + used - 1] AS errors
FROM given JOIN (FROM fitted WHERE used > 0 AND target IN (FROM changed)) AS wanted USING (id);
INSERT INTO imported_chances BY NAME
SELECT given.dataset, wanted.target, pool, wanted.model, '${imported}' || wanted.name AS method,
    given.interface_chains AS chains, given.interface_residues AS residues,
    given.interface_chances AS chances
FROM given JOIN (FROM placed WHERE has_interface AND target IN (FROM changed)) AS wanted USING (id)
WHERE given.interface_chances IS NOT NULL;
-- END

DELETE FROM method_records WHERE ${is_imported};
INSERT INTO method_records BY NAME
SELECT method, 'Imported scores of ' || method[len('${imported}') + 1:] AS title, 'imported' AS origin
FROM (SELECT DISTINCT method FROM predicted_scores) WHERE ${is_imported};

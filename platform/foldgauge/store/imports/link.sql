-- Follows names.sql, and lays the values on the dataset's pools. The result depends on what the
-- store holds, never on the order in which it came.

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
SELECT id, role, target, unit, model, name, value, raw, cause, run, path, residues,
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
    '{' || if(used = 0, '"path":' || to_json(path) || ',', '')
        || '"residues":' || residues || ',"first":' || first || ',"used":' || used || '}' AS details,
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

-- Sister servers hand in the same model, so equal anonymous files take their originals in turn.
CREATE OR REPLACE VIEW anonymous_models AS
WITH usable AS (
    SELECT dataset, target, model, content_key,
        regexp_full_match(model, '${casp_anonymous}') AS is_anonymous
    FROM models WHERE content_key IS NOT NULL
), originals AS (
    SELECT dataset, target, content_key,
        list(model ORDER BY regexp_matches(model, '^${casp_accession}'), model) AS names
    FROM usable WHERE NOT is_anonymous GROUP BY ALL
)
SELECT dataset, target, model, names[least(len(names), row_number() OVER equals)] AS original
FROM usable JOIN originals USING (dataset, target, content_key) WHERE is_anonymous
WINDOW equals AS (PARTITION BY dataset, target, content_key ORDER BY model);
COMMENT ON VIEW anonymous_models IS 'CASP''s stage 1 models, such as server01_TS1, that have the atoms of a named model';
COMMENT ON COLUMN anonymous_models.original IS 'That model';

CREATE OR REPLACE VIEW target_proteins AS
WITH RECURSIVE known AS (
    SELECT dataset, target, sequence,
        regexp_replace(target, '^([A-Z]+\d{3,4}(?:s\d+)?)(?:v\d+)?o?(?:${casp_domain})?$', '\1') AS whole,
        regexp_replace(whole, '${casp_phase}', '\11\2') AS main_phase
    FROM (
        SELECT dataset, target FROM targets
        UNION SELECT dataset, target FROM true_scores
        UNION SELECT dataset, target FROM predicted_scores
    ) LEFT JOIN targets USING (dataset, target)
), phases AS (
    -- T0206 is also a target of CASP6. Such names are phases only if most have a later phase.
    SELECT dataset, avg(has_later::INTEGER) >= 0.5 AS are_phases FROM (
        SELECT dataset, bool_or(whole[2] <> '0') AS has_later FROM known
        WHERE regexp_matches(whole, '${casp_phase}') GROUP BY dataset, main_phase
        HAVING bool_or(whole[2] = '0')
    ) GROUP BY dataset
), named AS (
    SELECT dataset, target, sequence,
        if(whole[2] = '0' AND NOT coalesce(are_phases, false), whole, main_phase) AS family,
        min((target <> family, target))
            OVER (PARTITION BY dataset, coalesce(sequence, ' ' || target)) AS node
    FROM known LEFT JOIN phases USING (dataset)
), links AS (
    SELECT DISTINCT dataset, a.node, b.node AS other
    FROM named AS a JOIN named AS b USING (dataset, family)
    WHERE coalesce(contains(a.sequence, b.sequence) OR contains(b.sequence, a.sequence), true)
), reached AS (
    FROM links UNION
    SELECT reached.dataset, reached.node, links.other
    FROM reached JOIN links ON links.dataset = reached.dataset AND links.node = reached.other
)
SELECT dataset, target, min(other)[2] AS protein
FROM named JOIN reached USING (dataset, node) GROUP BY dataset, target;
COMMENT ON VIEW target_proteins IS 'Which targets of a dataset are one protein: those with one sequence, and CASP''s domains, variants and phases (T0206, T1206, T2206) unless their sequences differ';
COMMENT ON COLUMN target_proteins.protein IS 'The name of one of those targets';

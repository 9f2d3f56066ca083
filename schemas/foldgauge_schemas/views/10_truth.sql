CREATE OR REPLACE VIEW model_predictors AS
WITH named AS (
    SELECT dataset, target, model FROM models
    UNION SELECT dataset, target, model FROM true_scores
    UNION SELECT dataset, target, model FROM predicted_scores WHERE ${is_imported}
), parsed AS (
    SELECT dataset, target, model, coalesce(original, model) AS built,
        regexp_extract(built, '(?:^|/)${casp_accession}', ['format', 'code', 'rank']) AS accession,
        regexp_extract(built, '(?:^|/)${casp_short_code}', ['code', 'rank']) AS short,
        regexp_extract(built, '${casp_server_model}', ['name', 'rank']) AS server
    FROM named LEFT JOIN anonymous_models USING (dataset, target, model)
), coded AS (
    SELECT *, nullif(accession.code || short.code, '') AS code FROM parsed
)
SELECT coded.dataset, target, model,
    coalesce(predictor_groups.name, code, nullif(server.name, '')) AS predictor,
    coalesce(nullif(accession.rank, ''), nullif(short.rank, ''), nullif(server.rank, ''))::INTEGER
        AS submission
FROM coded
LEFT JOIN predictor_groups
    ON predictor_groups.dataset = coded.dataset AND group_number = code::INTEGER;
COMMENT ON VIEW model_predictors IS 'Who built each model, read from its name, or from that of the original of an anonymous model';
COMMENT ON COLUMN model_predictors.predictor IS 'Server or group name, else the group number; NULL if the name does not say';
COMMENT ON COLUMN model_predictors.submission IS 'The rank, 1-5, that the predictor gave the model';

CREATE OR REPLACE VIEW unit_truth AS
SELECT dataset, target, unit, model, measure,
    -- A table's lDDT or QS-score may be defined otherwise than ours, so ours must not replace it.
    CASE WHEN measure IN ('gdt_ts', 'gdt_ha', 'tm_score', 'maxsub', 'rmsd')
        THEN coalesce(computed, imported) ELSE coalesce(imported, computed) END AS value,
    computed, imported
FROM (
    SELECT dataset, target, unit, model, measure,
        min(value) FILTER (NOT imported) AS computed, min(value) FILTER (imported) AS imported
    FROM true_scores WHERE value IS NOT NULL GROUP BY ALL
);
COMMENT ON VIEW unit_truth IS 'Every true measure of each model on each unit. An imported value wins over a computed one, except for GDT, TM-score, MaxSub and RMSD';
COMMENT ON COLUMN unit_truth.computed IS 'The value from coordinates; NULL if there is none';
COMMENT ON COLUMN unit_truth.imported IS 'The value from a table; NULL if there is none';
COMMENT ON COLUMN unit_truth.measure IS 'gdt_ts, gdt_ha, tm_score, maxsub, rmsd, lddt, or an imported measure';
COMMENT ON COLUMN unit_truth.value IS 'On 0-1, or in Å for a distance';

CREATE OR REPLACE VIEW model_truth AS
SELECT dataset, target, unit, model, predictor, gdt_ts, gdt_ha, tm_score, maxsub, rmsd, lddt,
    lddt_checked
FROM (
    SELECT dataset, target, unit, model,
        max(value) FILTER (measure = 'gdt_ts') AS gdt_ts,
        max(value) FILTER (measure = 'gdt_ha') AS gdt_ha,
        max(value) FILTER (measure = 'tm_score') AS tm_score,
        max(value) FILTER (measure = 'maxsub') AS maxsub,
        max(value) FILTER (measure = 'rmsd') AS rmsd,
        max(value) FILTER (measure = 'lddt') AS lddt,
        max(value) FILTER (measure = 'lddt_checked') AS lddt_checked
    FROM unit_truth GROUP BY ALL
) LEFT JOIN model_predictors USING (dataset, target, model);
COMMENT ON VIEW model_truth IS 'Each model against each native of its target';
COMMENT ON COLUMN model_truth.gdt_ts IS 'GDT-TS, 0-1, as the TMscore program computes it';
COMMENT ON COLUMN model_truth.gdt_ha IS 'GDT-HA, 0-1';
COMMENT ON COLUMN model_truth.tm_score IS 'TM-score, 0-1, over the length of the native';
COMMENT ON COLUMN model_truth.maxsub IS 'MaxSub, 0-1';
COMMENT ON COLUMN model_truth.rmsd IS 'CA RMSD in Å over the shared residues; lower is better';
COMMENT ON COLUMN model_truth.lddt IS 'All-atom lDDT, 0-1, without stereochemistry checks unless it was imported';
COMMENT ON COLUMN model_truth.lddt_checked IS 'lDDT after stereochemistry checks, 0-1, as CASP publishes it';

CREATE OR REPLACE VIEW unit_weights AS
SELECT dataset, target, unit, measure, coalesce(units.length, unit_classes.length, 1) AS weight
FROM (SELECT DISTINCT dataset, target, unit, measure FROM true_scores WHERE value IS NOT NULL)
LEFT JOIN units USING (dataset, target, unit)
LEFT JOIN unit_classes USING (dataset, target, unit)
QUALIFY bool_or(unit = target) OVER (PARTITION BY dataset, target, measure) = (unit = target);
COMMENT ON VIEW unit_weights IS 'The units that count in target_truth: the whole target if it has the measure, else its domains';
COMMENT ON COLUMN unit_weights.measure IS 'As in unit_truth';
COMMENT ON COLUMN unit_weights.weight IS 'The residues of the unit; 1 if that is not known';

CREATE OR REPLACE VIEW target_truth AS
SELECT dataset, target, model, measure,
    CASE WHEN count(*) = 1 THEN min(value) ELSE sum(value * weight) / sum(weight) END AS value
FROM unit_truth JOIN unit_weights USING (dataset, target, unit, measure)
GROUP BY dataset, target, model, measure;
COMMENT ON VIEW target_truth IS 'What methods are judged against: the whole target, else the mean of its domains weighted by length';
COMMENT ON COLUMN target_truth.measure IS 'As in unit_truth';
COMMENT ON COLUMN target_truth.value IS 'On 0-1, or in Å for a distance';

CREATE OR REPLACE VIEW residue_truth AS
SELECT dataset, target, unit, model, residue,
    nullif(distance, 'NaN'::FLOAT) AS distance, nullif(lddt, 'NaN'::FLOAT) AS lddt
FROM (
    SELECT dataset, target, unit, model,
        (generate_subscripts(distances, 1) + first_residue - 1)::INTEGER AS residue,
        unnest(distances) AS distance, unnest(lddts) AS lddt
    FROM true_residues JOIN targets USING (dataset, target)
) WHERE NOT isnan(distance);
COMMENT ON VIEW residue_truth IS 'Each residue that a model shares with a native';
COMMENT ON COLUMN residue_truth.distance IS 'CA distance in Å from the native after the best TM-score fit';
COMMENT ON COLUMN residue_truth.lddt IS 'All-atom lDDT of the residue, 0-1';

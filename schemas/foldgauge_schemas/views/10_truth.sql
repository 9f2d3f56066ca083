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
    CASE WHEN measure IN ('gdt_ts', 'gdt_ha', 'tm_score', 'maxsub', 'rmsd') AND NOT official
        THEN coalesce(computed, imported) ELSE coalesce(imported, computed) END AS value,
    computed, imported, official
FROM (
    SELECT dataset, target, unit, model, measure,
        min(value) FILTER (NOT imported) AS computed, min(value) FILTER (imported) AS imported,
        bool_or(official) AS official
    FROM true_scores WHERE value IS NOT NULL GROUP BY ALL
);
COMMENT ON VIEW unit_truth IS 'Every true measure of each model on each unit. An imported value wins over a computed one, except for GDT, TM-score, MaxSub and RMSD that are not official';
COMMENT ON COLUMN unit_truth.official IS 'The imported value is from one of CASP''s result tables';
COMMENT ON COLUMN unit_truth.computed IS 'The value from coordinates; NULL if there is none';
COMMENT ON COLUMN unit_truth.imported IS 'The value from a table; NULL if there is none';
COMMENT ON COLUMN unit_truth.measure IS 'gdt_ts, gdt_ha, tm_score, maxsub, rmsd, lddt, or an imported measure';
COMMENT ON COLUMN unit_truth.value IS 'On 0-1, or in Å for a distance';

CREATE OR REPLACE VIEW model_truth AS
SELECT dataset, target, unit, model, predictor, gdt_ts, gdt_ha, tm_score, maxsub, rmsd, lddt,
    lddt_checked, ilddt, qs_global, qs_best, ics, ips, ics_trimmed, ips_trimmed, dockq_ave,
    dockq_wave, ilddt_checked, mapping, coalesce(is_best, true) AS is_best_native
FROM (
    SELECT dataset, target, unit, model,
        max(value) FILTER (measure = 'gdt_ts') AS gdt_ts,
        max(value) FILTER (measure = 'gdt_ha') AS gdt_ha,
        max(value) FILTER (measure = 'tm_score') AS tm_score,
        max(value) FILTER (measure = 'maxsub') AS maxsub,
        max(value) FILTER (measure = 'rmsd') AS rmsd,
        max(value) FILTER (measure = 'lddt') AS lddt,
        max(value) FILTER (measure = 'lddt_checked') AS lddt_checked,
        max(value) FILTER (measure = 'ilddt') AS ilddt,
        max(value) FILTER (measure = 'qs_global') AS qs_global,
        max(value) FILTER (measure = 'qs_best') AS qs_best,
        max(value) FILTER (measure = 'ics') AS ics,
        max(value) FILTER (measure = 'ips') AS ips,
        max(value) FILTER (measure = 'ics_trimmed') AS ics_trimmed,
        max(value) FILTER (measure = 'ips_trimmed') AS ips_trimmed,
        max(value) FILTER (measure = 'dockq_ave') AS dockq_ave,
        max(value) FILTER (measure = 'dockq_wave') AS dockq_wave,
        max(value) FILTER (measure = 'ilddt_checked') AS ilddt_checked
    FROM unit_truth GROUP BY ALL
) LEFT JOIN model_predictors USING (dataset, target, model)
LEFT JOIN native_choices USING (dataset, target, unit, model)
LEFT JOIN (
    SELECT dataset, target, unit, model,
        string_agg(chain || ':' || coalesce(model_chain, '-'), ' ' ORDER BY native_slot) AS mapping
    FROM chain_pairs GROUP BY ALL
) USING (dataset, target, unit, model);
COMMENT ON VIEW model_truth IS 'Each model against each native of its target';
COMMENT ON COLUMN model_truth.gdt_ts IS 'GDT-TS, 0-1, as the TMscore program computes it';
COMMENT ON COLUMN model_truth.gdt_ha IS 'GDT-HA, 0-1';
COMMENT ON COLUMN model_truth.tm_score IS 'TM-score, 0-1, over the length of the native';
COMMENT ON COLUMN model_truth.maxsub IS 'MaxSub, 0-1';
COMMENT ON COLUMN model_truth.rmsd IS 'CA RMSD in Å over the shared residues; lower is better';
COMMENT ON COLUMN model_truth.lddt IS 'All-atom lDDT, 0-1, without stereochemistry checks unless it was imported';
COMMENT ON COLUMN model_truth.lddt_checked IS 'lDDT after stereochemistry checks, 0-1, as CASP publishes it';
COMMENT ON COLUMN model_truth.ilddt IS 'Of a complex: lDDT between chains, 0-1';
COMMENT ON COLUMN model_truth.qs_global IS 'Of a complex: QS-global, 0-1';
COMMENT ON COLUMN model_truth.qs_best IS 'QS-best, which leaves out residues that only one structure has';
COMMENT ON COLUMN model_truth.ics IS 'Of a complex: interface contact score, 0-1';
COMMENT ON COLUMN model_truth.ips IS 'Of a complex: interface patch score, 0-1';
COMMENT ON COLUMN model_truth.ics_trimmed IS 'ICS without the model''s residues that the native lacks';
COMMENT ON COLUMN model_truth.ips_trimmed IS 'IPS likewise';
COMMENT ON COLUMN model_truth.dockq_ave IS 'Of a complex: mean DockQ of the native''s interfaces, 0-1';
COMMENT ON COLUMN model_truth.dockq_wave IS 'The same, weighted by their contacts';
COMMENT ON COLUMN model_truth.ilddt_checked IS 'ilddt after stereochemistry checks';
COMMENT ON COLUMN model_truth.mapping IS 'Of a complex: each native chain that was judged, and the model''s that answers it, as in A:B B:A';
COMMENT ON COLUMN model_truth.is_best_native IS 'False if another native of the whole target suits the model better';

CREATE OR REPLACE VIEW unit_weights AS
SELECT dataset, target, unit, measure, coalesce(units.length, unit_classes.length, 1) AS weight
FROM (
    SELECT *, starts_with(unit, target) AND regexp_full_match(unit[len(target) + 1:], '${state}') AS is_whole
    FROM (SELECT DISTINCT dataset, target, unit, measure FROM true_scores WHERE value IS NOT NULL)
)
LEFT JOIN units USING (dataset, target, unit)
LEFT JOIN unit_classes USING (dataset, target, unit)
QUALIFY bool_or(is_whole) OVER (PARTITION BY dataset, target, measure) = is_whole;
COMMENT ON VIEW unit_weights IS 'The units that count in target_truth: the whole target if it has the measure, else its domains';
COMMENT ON COLUMN unit_weights.measure IS 'As in unit_truth';
COMMENT ON COLUMN unit_weights.weight IS 'The residues of the unit; 1 if that is not known';

CREATE OR REPLACE VIEW target_truth AS
SELECT dataset, target, model, measure,
    CASE WHEN count(*) = 1 THEN min(value) ELSE sum(value * weight) / sum(weight) END AS value,
    if(count(*) = 1, min(unit), NULL) AS unit
FROM unit_truth JOIN unit_weights USING (dataset, target, unit, measure)
ANTI JOIN (FROM native_choices WHERE NOT is_best) USING (dataset, target, unit, model)
GROUP BY dataset, target, model, measure;
COMMENT ON VIEW target_truth IS 'What methods are judged against: the whole target, else the mean of its domains weighted by length';
COMMENT ON COLUMN target_truth.unit IS 'The native that the value is from: of several, the one that suits the model best. NULL for a mean';
COMMENT ON COLUMN target_truth.measure IS 'As in unit_truth';
COMMENT ON COLUMN target_truth.value IS 'On 0-1, or in Å for a distance';

CREATE OR REPLACE VIEW residue_truth AS
WITH of_complexes AS (
    SELECT dataset, target, unit, model, model_chain AS chain, pairs.chain AS native_chain,
        (generate_subscripts(distances[first:last], 1) + first_residue - 1)::INTEGER AS residue,
        unnest(distances[first:last]) AS distance,
        unnest(lddts[first:last]) AS lddt,
        unnest(patch_qs[first:last]) AS patch_qs,
        unnest(patch_dockq[first:last]) AS patch_dockq,
        unnest(in_interface[first:last]) AS in_interface
    FROM true_residues
    JOIN (SELECT *, model_slot AS slot FROM chain_pairs) AS pairs USING (dataset, target, unit, model)
    JOIN chain_rows USING (dataset, target, model, slot)
), of_chains AS (
    SELECT dataset, target, unit, model, 'A' AS chain, 'A' AS native_chain,
        (generate_subscripts(distances, 1) + first_residue - 1)::INTEGER AS residue,
        unnest(distances) AS distance, unnest(lddts) AS lddt
    FROM true_residues JOIN targets USING (dataset, target) WHERE stoichiometry = 'A1'
)
SELECT dataset, target, unit, model, residue, distance, nullif(lddt, 'NaN'::FLOAT) AS lddt, chain,
    native_chain, nullif(patch_qs, 'NaN'::FLOAT) AS patch_qs,
    nullif(patch_dockq, 'NaN'::FLOAT) AS patch_dockq, in_interface
FROM (FROM of_chains UNION ALL BY NAME FROM of_complexes) WHERE NOT isnan(distance);
COMMENT ON VIEW residue_truth IS 'Each residue that a model shares with a native';
COMMENT ON COLUMN residue_truth.distance IS 'CA distance in Å from the native after the best TM-score fit';
COMMENT ON COLUMN residue_truth.lddt IS 'All-atom lDDT of the residue, 0-1';
COMMENT ON COLUMN residue_truth.chain IS 'As the model names it; A if the target is one chain';
COMMENT ON COLUMN residue_truth.native_chain IS 'The chain of the native that it answers';
COMMENT ON COLUMN residue_truth.patch_qs IS 'For a residue in an interface of the model: QS-global of the patch around it';
COMMENT ON COLUMN residue_truth.patch_dockq IS 'DockQ of that patch';
COMMENT ON COLUMN residue_truth.in_interface IS 'Of a complex: the residue is in an interface of the native';

CREATE OR REPLACE VIEW model_scores AS
SELECT dataset, target, pool, model, method, score, coalesce(raw_score, score) AS raw_score,
    (details ->> 'score_low')::DOUBLE AS score_low,
    (details ->> 'score_high')::DOUBLE AS score_high,
    (details ->> 'lddt')::DOUBLE AS predicted_lddt,
    (details ->> 'lddt_low')::DOUBLE AS predicted_lddt_low,
    (details ->> 'lddt_high')::DOUBLE AS predicted_lddt_high,
    trained_on, interface_score,
    (details ->> 'interface_score_low')::DOUBLE AS interface_score_low,
    (details ->> 'interface_score_high')::DOUBLE AS interface_score_high,
    (details ->> 'chains_alone') IS NOT NULL AS chains_alone
FROM predicted_scores WHERE score IS NOT NULL OR interface_score IS NOT NULL;
COMMENT ON VIEW model_scores IS 'What each method predicts for each model';
COMMENT ON COLUMN model_scores.score IS 'Higher is always better; on 0-1 for built-in methods. NULL if a QA file gives only interface_score';
COMMENT ON COLUMN model_scores.raw_score IS 'The figure as the method gives it, such as an energy';
COMMENT ON COLUMN model_scores.score_low IS 'Lower end of the 90% interval, if the method gives one';
COMMENT ON COLUMN model_scores.score_high IS 'Upper end of the 90% interval';
COMMENT ON COLUMN model_scores.predicted_lddt IS 'Predicted lDDT, if the method gives one';
COMMENT ON COLUMN model_scores.predicted_lddt_low IS 'Lower end of its 90% interval';
COMMENT ON COLUMN model_scores.predicted_lddt_high IS 'Upper end of its 90% interval';
COMMENT ON COLUMN model_scores.trained_on IS 'The weights of the method were fitted on this protein';
COMMENT ON COLUMN model_scores.interface_score IS 'Of a complex: its interfaces together, which CASP calls QSCORE';
COMMENT ON COLUMN model_scores.interface_score_low IS 'Lower end of its 90% interval';
COMMENT ON COLUMN model_scores.interface_score_high IS 'Upper end of its 90% interval';
COMMENT ON COLUMN model_scores.chains_alone IS 'A method for single chains scored each chain of this complex alone, and ignored how they bind';

-- methods/precision.py makes the codes.
CREATE OR REPLACE VIEW residue_rows AS
SELECT dataset, target, pool, model, method,
    coalesce(list_transform(errors_coded, ${to_error}), errors) AS errors,
    coalesce(list_transform(errors_low_coded, ${to_error}), errors_low) AS errors_low,
    coalesce(list_transform(errors_high_coded, ${to_error}), errors_high) AS errors_high,
    coalesce(list_transform(lddts_coded, lambda c: if(c = 0, 'NaN', (c::FLOAT - 1) / 1000)), lddts)
        AS lddts,
    interface_chances
FROM predicted_residues;
COMMENT ON VIEW residue_rows IS 'As residue_scores, but a row a model. Lists run over the target, with NaN for a gap';
COMMENT ON COLUMN residue_rows.errors IS 'Predicted CA distances from the native, in Å';
COMMENT ON COLUMN residue_rows.errors_low IS 'Lower ends of the 90% intervals, if the method gives them';
COMMENT ON COLUMN residue_rows.errors_high IS 'Upper ends of the 90% intervals';
COMMENT ON COLUMN residue_rows.lddts IS 'Predicted lDDT, 0-1, if the method gives it';
COMMENT ON COLUMN residue_rows.interface_chances IS 'Of a complex: that each residue is in the true interface';

CREATE OR REPLACE VIEW residue_scores AS
FROM (
    SELECT dataset, target, pool, model, method,
        (generate_subscripts(errors, 1) + coalesce(first_residue, 1) - 1)::INTEGER AS residue,
        unnest(errors) AS error, unnest(errors_low) AS error_low, unnest(errors_high) AS error_high,
        unnest(lddts) AS lddt, 'A' AS chain
    FROM residue_rows LEFT JOIN targets USING (dataset, target)
    WHERE coalesce(stoichiometry, 'A1') = 'A1'
    UNION ALL
    SELECT dataset, target, pool, model, method,
        (generate_subscripts(errors[first:last], 1) + first_residue - 1)::INTEGER,
        unnest(errors[first:last]), unnest(errors_low[first:last]), unnest(errors_high[first:last]),
        unnest(lddts[first:last]), chain
    FROM residue_rows JOIN chain_rows USING (dataset, target, model)
) WHERE NOT isnan(error);
COMMENT ON VIEW residue_scores IS 'What each method predicts for each residue';
COMMENT ON COLUMN residue_scores.chain IS 'As the model names it; A if the target is one chain';
COMMENT ON COLUMN residue_scores.error IS 'Predicted CA distance from the native, in Å';
COMMENT ON COLUMN residue_scores.error_low IS 'Lower end of the 90% interval, if the method gives one';
COMMENT ON COLUMN residue_scores.error_high IS 'Upper end of the 90% interval';
COMMENT ON COLUMN residue_scores.lddt IS 'Predicted lDDT, 0-1, if the method gives one';

CREATE OR REPLACE VIEW not_run AS
SELECT dataset, target, pool, model, method, cause FROM predicted_scores WHERE cause IS NOT NULL;
COMMENT ON VIEW not_run IS 'Models that a method gave no score';
COMMENT ON COLUMN not_run.cause IS 'Why';

CREATE OR REPLACE VIEW model_similarity AS
WITH sized AS (
    SELECT dataset, target, model, shape_key, has_range, len(sequence) AS target_length,
        len(list_filter(positions, lambda p: p >= 0 AND modelled[p + 1])) AS inside,
        models.length - inside AS beyond
    FROM models JOIN targets USING (dataset, target)
)
SELECT pairs.dataset, pairs.target, a.model, b.model AS reference,
    gdt_residues / CASE
        WHEN a.has_range THEN greatest(a.inside, b.inside) + least(a.beyond, b.beyond)
        ELSE a.target_length
    END AS gdt_ts,
    tm_score, rmsd, qs_global, gdt_residues / a.target_length AS gdt_ts_of_target
FROM (
    SELECT dataset, target, unnest(list_select(shapes, moving)) AS shape,
        unnest(list_select(shapes, fixed)) AS reference, unnest(gdt_residues) AS gdt_residues,
        unnest(tm_score) AS tm_score, unnest(rmsd) AS rmsd, unnest(qs_global) AS qs_global
    FROM pair_blocks
    UNION ALL BY NAME FROM pair_searches
) AS pairs
JOIN sized AS a ON (a.dataset, a.target, a.shape_key) = (pairs.dataset, pairs.target, shape)
JOIN sized AS b ON (b.dataset, b.target, b.shape_key) = (pairs.dataset, pairs.target, reference);
COMMENT ON VIEW model_similarity IS 'Each model against each other model of its pools, and itself';
COMMENT ON COLUMN model_similarity.reference IS 'The model that it was fitted on';
COMMENT ON COLUMN model_similarity.gdt_ts IS 'GDT-TS, 0-1, over the judged residues of the model that has more of them, and any that both have beyond those; NULL for a complex';
COMMENT ON COLUMN model_similarity.gdt_ts_of_target IS 'The same fit over the whole length of the target, as apollo averages it';
COMMENT ON COLUMN model_similarity.tm_score IS 'TM-score, 0-1, over the length of the reference';
COMMENT ON COLUMN model_similarity.rmsd IS 'CA RMSD in Å over the shared residues';
COMMENT ON COLUMN model_similarity.qs_global IS 'How alike two complexes bind, 0-1; NULL for a chain';

CREATE OR REPLACE VIEW methods AS
SELECT method, title, kind, origin, citation, version, ms_per_model
FROM method_records LEFT JOIN (
    SELECT method, 1000 * sum(cpu_seconds) / sum(models) AS ms_per_model
    FROM method_costs GROUP BY method
) USING (method);
COMMENT ON VIEW methods IS 'The QA methods that this store knows';
COMMENT ON COLUMN methods.title IS 'What the method does, in a line';
COMMENT ON COLUMN methods.kind IS 'single, pairwise, hybrid or combination; NULL if imported';
COMMENT ON COLUMN methods.origin IS 'exact, re-derived, own (foldgauge''s), user (yours) or imported';
COMMENT ON COLUMN methods.citation IS 'Where the method was published';
COMMENT ON COLUMN methods.version IS 'Scores of another version are stale';
COMMENT ON COLUMN methods.ms_per_model IS 'Mean CPU time in this store, shared inputs included';

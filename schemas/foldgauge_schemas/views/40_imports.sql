CREATE OR REPLACE VIEW set_aside_values AS
SELECT dataset, target, model, role, name, raw AS given, cause, path
FROM imported_values WHERE cause IS NOT NULL
UNION ALL SELECT dataset, target, model, role, name, raw, cause, path FROM repeated_values
UNION ALL
SELECT dataset, target, model, 'predicted', method[len('${imported}') + 1:], NULL,
    (details ->> 'residues') || ' per-residue values do not fit the target''s sequence', details ->> 'path'
FROM predicted_scores WHERE ${is_imported} AND details LIKE '%"used":0}';
COMMENT ON VIEW set_aside_values IS 'Imported values that are impossible, unreadable or contradictory, and so not used';
COMMENT ON COLUMN set_aside_values.role IS 'predicted, picked or true';
COMMENT ON COLUMN set_aside_values.name IS 'The method or the measure';
COMMENT ON COLUMN set_aside_values.given IS 'The global score in the file, on the scale of the file';
COMMENT ON COLUMN set_aside_values.cause IS 'Why';
COMMENT ON COLUMN set_aside_values.path IS 'The file, or the archive and its member';

CREATE OR REPLACE VIEW unmatched_models AS
WITH mentions AS (
    SELECT DISTINCT dataset, target, model, 'predicted' AS role FROM predicted_scores
    WHERE ${is_imported}
    UNION ALL SELECT DISTINCT dataset, target, model, 'true' FROM true_scores WHERE imported
    UNION ALL SELECT dataset, target, model, 'file' FROM models
), named AS (
    SELECT dataset, target, model, min(role) AS role, count(*) AS mentions
    FROM mentions GROUP BY ALL
)
SELECT dataset, target, model, role,
    bool_and(mentions = 1) OVER known AND count(DISTINCT role) OVER known = 1 AS whole_target
FROM named WINDOW known AS (PARTITION BY dataset, target)
QUALIFY mentions = 1 AND role <> 'file'
UNION SELECT dataset, target, model, 'predicted', false
FROM (FROM predicted_scores WHERE ${is_imported}) SEMI JOIN pools USING (dataset, target, pool)
SEMI JOIN models USING (dataset, target, model) ANTI JOIN pools USING (dataset, target, pool, model);
COMMENT ON VIEW unmatched_models IS 'Imported names that match nothing: predicted with no truth or file, or for a pool that lacks the model, or true with no prediction or file';
COMMENT ON COLUMN unmatched_models.role IS 'What there is for the model: predicted or true';
COMMENT ON COLUMN unmatched_models.whole_target IS 'The target has nothing else to match, so the name itself may be right';

CREATE OR REPLACE VIEW model_picks AS FROM imported_picks;
COMMENT ON VIEW model_picks IS 'The models that each imported method chose, from QA files in QMODE 3';
COMMENT ON COLUMN model_picks.place IS '1 for the best';

CREATE OR REPLACE VIEW target_list AS FROM listed_targets;
COMMENT ON VIEW target_list IS 'CASP''s list of targets, if imported';
COMMENT ON COLUMN target_list.type IS 'Such as All groups, Server only or Ligand';
COMMENT ON COLUMN target_list.length IS 'Residues';
COMMENT ON COLUMN target_list.stoichiometry IS 'Such as A2B2';
COMMENT ON COLUMN target_list.cancelled IS 'The list gives a date of cancellation';
COMMENT ON COLUMN target_list.description IS 'As in the list';

CREATE OR REPLACE VIEW published_figures AS FROM imported_figures;
COMMENT ON VIEW published_figures IS 'Imported summary tables, to set beside method_summary; nothing is computed from them';
COMMENT ON COLUMN published_figures.subset IS 'The dataset that the table itself names, if any';
COMMENT ON COLUMN published_figures.method IS 'As the table spells it';
COMMENT ON COLUMN published_figures.figure IS 'The column, such as pearson or loss';
COMMENT ON COLUMN published_figures.value IS 'On the scale of the table';

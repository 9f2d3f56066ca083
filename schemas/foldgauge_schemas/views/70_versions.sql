CREATE OR REPLACE VIEW method_versions AS
SELECT method, version_number, is_current, family AS variant_of,
    array_to_string([p.parameter || '=' || p.value FOR p IN parameters], ',') AS parameters,
    run, git_commit, git_clean, datasets, version, code
FROM version_records JOIN (
    SELECT method, version_number, bool_or(until_run IS NULL) AS is_current,
        list_sort(list(DISTINCT dataset)) AS datasets
    FROM version_spans GROUP BY ALL
) USING (method, version_number);
COMMENT ON VIEW method_versions IS 'Each version of a method whose scores are kept';
COMMENT ON COLUMN method_versions.is_current IS 'The name without @ means this version, in some dataset';
COMMENT ON COLUMN method_versions.variant_of IS 'The method before any parameter was set';
COMMENT ON COLUMN method_versions.parameters IS 'All of them, defaults included';
COMMENT ON COLUMN method_versions.run IS 'The run that made it';
COMMENT ON COLUMN method_versions.git_commit IS 'The commit that was checked out; NULL outside git';
COMMENT ON COLUMN method_versions.git_clean IS 'That commit holds its source, and no tracked file was changed';
COMMENT ON COLUMN method_versions.datasets IS 'Those that it was run on';
COMMENT ON COLUMN method_versions.version IS 'As in the view methods';
COMMENT ON COLUMN method_versions.code IS 'Equal for variants that differ only in their parameters';

CREATE OR REPLACE VIEW method_parameters AS
SELECT method, version, unnest(parameters, recursive := true), version_number
FROM version_records SEMI JOIN version_spans USING (method, version_number);
COMMENT ON VIEW method_parameters IS 'The parameters of each version, defaults included';
COMMENT ON COLUMN method_parameters.version IS 'As in the view methods, to which it joins the current one';
COMMENT ON COLUMN method_parameters.parameter IS 'Its name';
COMMENT ON COLUMN method_parameters.value IS 'As text; value::DOUBLE gives a number';

CREATE OR REPLACE VIEW method_sources AS
SELECT method, version_number, path, source FROM method_versions JOIN code_sources USING (code);
COMMENT ON VIEW method_sources IS 'The code of each version of your methods';
COMMENT ON COLUMN method_sources.path IS 'The file, or the name of a function that was given in Python';
COMMENT ON COLUMN method_sources.source IS 'Its text';

CREATE OR REPLACE VIEW version_scores AS
SELECT dataset, target, pool, model, method, version_number, score,
    coalesce(raw_score, score) AS raw_score, trained_on, interface_score
FROM (
    FROM earlier_predicted_scores UNION ALL BY NAME
    FROM predicted_scores JOIN version_spans USING (dataset, method) WHERE until_run IS NULL
) WHERE score IS NOT NULL OR interface_score IS NOT NULL;
COMMENT ON VIEW version_scores IS 'As model_scores, for every version';
COMMENT ON COLUMN version_scores.score IS 'Higher is always better';
COMMENT ON COLUMN version_scores.raw_score IS 'The figure as the method gives it';
COMMENT ON COLUMN version_scores.trained_on IS 'The version was fitted on this protein';
COMMENT ON COLUMN version_scores.interface_score IS 'Of a complex: its interfaces together';

CREATE OR REPLACE VIEW version_summary AS
SELECT dataset, pool, target, method, version_number, models, pearson, spearman, kendall, loss,
    top_true, top_z, top_rank, auc, absolute_error, coalesce(true_measure, yardstick) AS yardstick, run
FROM target_rows JOIN (
    SELECT spans.dataset, method, version_number, max(run) AS run, arg_max(yardstick, run) AS yardstick
    FROM version_spans AS spans JOIN evaluations ON evaluations.dataset = spans.dataset
        AND run >= from_run AND run < coalesce(until_run, 2147483647)
    GROUP BY ALL
) USING (run, dataset, method);
COMMENT ON VIEW version_summary IS 'Each version on each target, as the last run in which it was current judged it';
COMMENT ON COLUMN version_summary.models IS 'Models that the figures rest on';
COMMENT ON COLUMN version_summary.pearson IS 'Correlation of predicted with true score';
COMMENT ON COLUMN version_summary.spearman IS 'Rank correlation';
COMMENT ON COLUMN version_summary.kendall IS 'Kendall tau-a';
COMMENT ON COLUMN version_summary.loss IS 'True score of the best model less that of the pick';
COMMENT ON COLUMN version_summary.top_true IS 'True score of the pick';
COMMENT ON COLUMN version_summary.top_z IS 'Z-score of the pick in its pool';
COMMENT ON COLUMN version_summary.top_rank IS 'True place of the pick in its pool';
COMMENT ON COLUMN version_summary.auc IS 'Area under the ROC curve for finding the best quarter of the pool';
COMMENT ON COLUMN version_summary.absolute_error IS 'Mean gap between predicted and true score';
COMMENT ON COLUMN version_summary.yardstick IS 'The true measure';

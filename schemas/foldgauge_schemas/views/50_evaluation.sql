CREATE OR REPLACE VIEW method_summary AS
SELECT dataset, pool, rank, method, origin, targets, shared_targets, coverage,
    pearson, pooled_pearson, spearman, kendall, loss, own_pearson, own_loss, trained_on,
    coalesce(true_measure, yardstick) AS yardstick, models, lowered_by_skipping, target_type,
    interface_rank, interface_pearson, interface_loss, interface_lowered_by_skipping,
    interface_yardstick, interface_from
FROM leaderboard_rows
JOIN (FROM evaluations QUALIFY run = max(run) OVER (PARTITION BY dataset)) USING (run, dataset)
LEFT JOIN method_records USING (method)
ORDER BY dataset, pool, target_type, rank NULLS LAST, coverage DESC, method;
COMMENT ON VIEW method_summary IS 'The leaderboard: the five measures of Cao et al. (2014), for each method on the targets that it covers';
COMMENT ON COLUMN method_summary.rank IS 'By pearson; skipping never improves it. NULL if the method covers too little to be compared';
COMMENT ON COLUMN method_summary.origin IS 'exact, re-derived, own (foldgauge''s), user (yours) or imported';
COMMENT ON COLUMN method_summary.targets IS 'Targets with a truth that the method scored and was not trained on';
COMMENT ON COLUMN method_summary.shared_targets IS 'Targets that its five measures are taken on: those that it covers and no ranked method was trained on';
COMMENT ON COLUMN method_summary.coverage IS 'Share of the models that the method is judged on, 0-1';
COMMENT ON COLUMN method_summary.pearson IS 'Mean correlation of predicted with true score within a target';
COMMENT ON COLUMN method_summary.pooled_pearson IS 'Correlation over all models of all targets';
COMMENT ON COLUMN method_summary.spearman IS 'Mean rank correlation';
COMMENT ON COLUMN method_summary.kendall IS 'Mean Kendall tau-a';
COMMENT ON COLUMN method_summary.loss IS 'Mean true score of the best model less that of the pick; lower is better';
COMMENT ON COLUMN method_summary.own_pearson IS 'As pearson, over all that it scored; no other method can change it';
COMMENT ON COLUMN method_summary.own_loss IS 'As loss, likewise';
COMMENT ON COLUMN method_summary.trained_on IS 'Targets left out because the method was trained on them';
COMMENT ON COLUMN method_summary.yardstick IS 'The true measure: gdt_ts for chains and a TM-score for complexes, if the dataset has them';
COMMENT ON COLUMN method_summary.models IS 'Models that its five measures are taken on; without a rank, its own figures';
COMMENT ON COLUMN method_summary.lowered_by_skipping IS 'Methods that stand above it only because it skipped models or targets';
COMMENT ON COLUMN method_summary.target_type IS 'chains or complexes, which are ranked apart';
COMMENT ON COLUMN method_summary.interface_rank IS 'For complexes: as rank, against interface_yardstick';
COMMENT ON COLUMN method_summary.interface_pearson IS 'As pearson, likewise';
COMMENT ON COLUMN method_summary.interface_loss IS 'As loss, likewise';
COMMENT ON COLUMN method_summary.interface_lowered_by_skipping IS 'As lowered_by_skipping, for interface_rank';
COMMENT ON COLUMN method_summary.interface_yardstick IS 'The true measure of the interface: dockq_wave, if the dataset has it';
COMMENT ON COLUMN method_summary.interface_from IS 'What is judged against it: interface_score, or score if the method gives no other';

CREATE OR REPLACE VIEW target_summary AS
SELECT * EXCLUDE (run, target_type, true_measure, yardstick),
    coalesce(true_measure, yardstick) AS yardstick, target_type
FROM target_rows
JOIN (FROM evaluations QUALIFY run = max(run) OVER (PARTITION BY dataset)) USING (run, dataset);
COMMENT ON VIEW target_summary IS 'Each method on each target: what method_summary averages';
COMMENT ON COLUMN target_summary.models IS 'Models with a truth that the method scored, which the row''s figures are taken on';
COMMENT ON COLUMN target_summary.pool_size IS 'Models with a truth that any method scored';
COMMENT ON COLUMN target_summary.shared IS 'The row counts in the five measures of method_summary';
COMMENT ON COLUMN target_summary.pearson IS 'Correlation of predicted with true score; 0 for constant scores';
COMMENT ON COLUMN target_summary.spearman IS 'Rank correlation';
COMMENT ON COLUMN target_summary.kendall IS 'Kendall tau-a';
COMMENT ON COLUMN target_summary.loss IS 'True score of the best model less that of the pick; ties for first are averaged';
COMMENT ON COLUMN target_summary.top_true IS 'True score of the pick';
COMMENT ON COLUMN target_summary.top_z IS 'Z-score of the pick in its pool';
COMMENT ON COLUMN target_summary.top_rank IS 'True place of the pick in its pool; 1 is the best';
COMMENT ON COLUMN target_summary.auc IS 'Area under the ROC curve for finding the best quarter of the pool';
COMMENT ON COLUMN target_summary.absolute_error IS 'Mean gap between predicted and true score';
COMMENT ON COLUMN target_summary.interface_pearson IS 'Of a complex: as pearson, for interface_score against a measure of the interface';
COMMENT ON COLUMN target_summary.interface_loss IS 'As loss, likewise';
COMMENT ON COLUMN target_summary.yardstick IS 'The true measure';
COMMENT ON COLUMN target_summary.target_type IS 'chains or complexes';

CREATE OR REPLACE VIEW target_classes AS
WITH classed AS (
    SELECT dataset, target, upper(class) AS class FROM unit_classes
    WHERE regexp_matches(upper(class), 'TBM|FM|EASY|MEDIUM|DIFFICULT|HARD')
)
SELECT dataset, target, CASE
    WHEN bool_and(class IN ('FM', 'FM-SP', 'DIFFICULT', 'HARD')) THEN 'fm'
    WHEN bool_and(class = 'EASY' OR (class LIKE 'TBM%' AND class NOT LIKE '%FM%')) THEN 'tbm'
    ELSE 'mixed' END AS class
FROM (
    FROM classed
    UNION ALL SELECT dataset, unit, upper(class) FROM unit_classes
    WHERE unit <> target AND upper(class) IN (SELECT class FROM classed)
) GROUP BY ALL;
COMMENT ON VIEW target_classes IS 'How hard each target is; a domain is listed too, as it may be a target of its own';
COMMENT ON COLUMN target_classes.class IS 'tbm (template-based) or fm (free modelling) if all its domains are, else mixed';

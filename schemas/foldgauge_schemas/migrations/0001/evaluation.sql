-- One row a (run, dataset) that the run judged, even if nothing was left to judge.
CREATE TABLE evaluations (
    run INTEGER NOT NULL,
    dataset VARCHAR NOT NULL,
    yardstick VARCHAR
);

-- One row a (run, dataset, pool, method). The view method_summary explains the columns.
CREATE TABLE leaderboard_rows (
    run INTEGER NOT NULL,
    dataset VARCHAR NOT NULL,
    pool VARCHAR NOT NULL,
    rank INTEGER,
    method VARCHAR NOT NULL,
    targets INTEGER NOT NULL,
    shared_targets INTEGER NOT NULL,
    coverage DOUBLE NOT NULL,
    pearson DOUBLE,
    pooled_pearson DOUBLE,
    spearman DOUBLE,
    kendall DOUBLE,
    loss DOUBLE,
    own_pearson DOUBLE,
    own_loss DOUBLE,
    trained_on INTEGER NOT NULL
);

-- One row a (run, dataset, pool, target, method). The view target_summary explains the columns.
CREATE TABLE target_rows (
    run INTEGER NOT NULL,
    dataset VARCHAR NOT NULL,
    pool VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    models INTEGER NOT NULL,
    pool_size INTEGER NOT NULL,
    shared BOOLEAN NOT NULL,
    pearson DOUBLE,
    spearman DOUBLE,
    kendall DOUBLE,
    loss DOUBLE,
    top_true DOUBLE,
    top_z DOUBLE,
    top_rank DOUBLE,
    auc DOUBLE,
    absolute_error DOUBLE
);

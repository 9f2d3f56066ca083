-- One row a (split, dataset, target).
CREATE TABLE split_targets (
    split VARCHAR NOT NULL,
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL
);

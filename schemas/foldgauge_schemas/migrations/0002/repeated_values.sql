-- One row for each row of imported_values that is not used because another row, spelt
-- differently, gives the same score. Linking makes these anew.
CREATE TABLE repeated_values (
    dataset VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    pool VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    role VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    raw DOUBLE,
    cause VARCHAR NOT NULL,
    path VARCHAR NOT NULL
);

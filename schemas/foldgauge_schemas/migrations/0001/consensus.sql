-- One row a method: a user's consensus over other methods, which every `score` keeps current.
CREATE TABLE consensus_definitions (
    method VARCHAR NOT NULL,
    members VARCHAR[] NOT NULL,
    rule VARCHAR NOT NULL
);

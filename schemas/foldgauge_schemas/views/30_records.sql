CREATE OR REPLACE VIEW rejected_files AS
SELECT dataset, path, cause, NULL::VARCHAR AS target FROM unusable_files
UNION ALL SELECT dataset, path, problem, target FROM models WHERE problem IS NOT NULL
UNION ALL SELECT dataset, path, problem, target FROM units WHERE problem IS NOT NULL
UNION ALL SELECT dataset, path, problem, target FROM sequence_files WHERE problem IS NOT NULL;
COMMENT ON VIEW rejected_files IS 'Files that were set aside';
COMMENT ON COLUMN rejected_files.path IS 'The file, or the archive and its member';
COMMENT ON COLUMN rejected_files.cause IS 'Why, and what to do about it';

CREATE OR REPLACE VIEW pairings AS
SELECT dataset, target, 'model' AS role, model AS name, pairing, coverage, mismatches, note, path
FROM models WHERE problem IS NULL
UNION ALL SELECT dataset, target, 'native', unit, pairing, coverage, mismatches, note, path
FROM units WHERE problem IS NULL;
COMMENT ON VIEW pairings IS 'How each model and native was laid on its target sequence';
COMMENT ON COLUMN pairings.role IS 'model or native';
COMMENT ON COLUMN pairings.name IS 'The model or the unit';
COMMENT ON COLUMN pairings.pairing IS 'By number or by alignment';
COMMENT ON COLUMN pairings.coverage IS 'Share of the target sequence that the file has, 0-1';
COMMENT ON COLUMN pairings.mismatches IS 'Paired residues of another amino acid';
COMMENT ON COLUMN pairings.note IS 'What was chosen, dropped or repaired';
COMMENT ON COLUMN pairings.path IS 'The file, or the archive and its member';

CREATE OR REPLACE VIEW runs AS FROM run_records;
COMMENT ON VIEW runs IS 'Every command that wrote to the store';
COMMENT ON COLUMN runs.started_at IS 'When it started, in UTC';
COMMENT ON COLUMN runs.command IS 'Such as run, score or import-scores';
COMMENT ON COLUMN runs.tag IS 'From --tag';
COMMENT ON COLUMN runs.note IS 'From --note';
COMMENT ON COLUMN runs.inputs IS 'JSON: the paths that it was given';
COMMENT ON COLUMN runs.versions IS 'JSON: of foldgauge, its libraries and the methods';
COMMENT ON COLUMN runs.parameters IS 'JSON: its options';
COMMENT ON COLUMN runs.computed IS 'JSON: counts of what it read and computed';
COMMENT ON COLUMN runs.timings IS 'JSON: seconds in each step';
COMMENT ON COLUMN runs.duration IS 'Seconds';
COMMENT ON COLUMN runs.outcome IS 'done, running, interrupted, or failed with the cause';

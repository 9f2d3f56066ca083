CREATE OR REPLACE VIEW splits AS FROM split_targets;
COMMENT ON VIEW splits IS 'The targets of each named set that foldgauge split has made';
COMMENT ON COLUMN splits.split IS 'Its name, which --split takes';

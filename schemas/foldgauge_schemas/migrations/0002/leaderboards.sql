-- Chains and complexes have leaderboards of their own, each with its true measure. Where that is
-- NULL, evaluations has it. The view method_summary explains the other columns.
ALTER TABLE target_rows ADD COLUMN target_type VARCHAR DEFAULT 'chains';
ALTER TABLE target_rows ADD COLUMN true_measure VARCHAR;
ALTER TABLE target_rows ADD COLUMN interface_pearson DOUBLE;
ALTER TABLE target_rows ADD COLUMN interface_loss DOUBLE;
ALTER TABLE leaderboard_rows ADD COLUMN target_type VARCHAR DEFAULT 'chains';
ALTER TABLE leaderboard_rows ADD COLUMN true_measure VARCHAR;
ALTER TABLE leaderboard_rows ADD COLUMN models INTEGER;
ALTER TABLE leaderboard_rows ADD COLUMN lowered_by_skipping INTEGER;
ALTER TABLE leaderboard_rows ADD COLUMN interface_rank INTEGER;
ALTER TABLE leaderboard_rows ADD COLUMN interface_pearson DOUBLE;
ALTER TABLE leaderboard_rows ADD COLUMN interface_loss DOUBLE;
ALTER TABLE leaderboard_rows ADD COLUMN interface_lowered_by_skipping INTEGER;
ALTER TABLE leaderboard_rows ADD COLUMN interface_yardstick VARCHAR;
ALTER TABLE leaderboard_rows ADD COLUMN interface_from VARCHAR;

-- Each takes the place of a list of numbers, if it holds them exactly; `errors` is then empty.
-- Read both kinds through the view residue_rows.
ALTER TABLE predicted_residues ADD COLUMN errors_coded USMALLINT[];
ALTER TABLE predicted_residues ADD COLUMN errors_low_coded USMALLINT[];
ALTER TABLE predicted_residues ADD COLUMN errors_high_coded USMALLINT[];
ALTER TABLE predicted_residues ADD COLUMN lddts_coded USMALLINT[];

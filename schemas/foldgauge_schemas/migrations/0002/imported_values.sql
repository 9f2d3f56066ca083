-- Neither the user nor the name of the column said for sure whether higher is better.
ALTER TABLE imported_values ADD COLUMN direction_assumed BOOLEAN;

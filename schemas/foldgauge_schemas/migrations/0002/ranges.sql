-- The user's --range, kept with each model as the other choices are.
ALTER TABLE models ADD COLUMN wanted_range VARCHAR;

-- Format 1 had no judged range. Its targets keep their similarities until they are read again.
ALTER TABLE targets ADD COLUMN has_range BOOLEAN DEFAULT false;

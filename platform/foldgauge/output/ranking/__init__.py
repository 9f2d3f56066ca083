"""One pool, ranked for someone who has no native: the table, what it means, and the files."""

"""Record types, SQL tables and views, and opening and publishing the store."""

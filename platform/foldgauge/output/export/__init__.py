"""Scores out of the store: CASP QA files, Parquet, and structures with their errors."""

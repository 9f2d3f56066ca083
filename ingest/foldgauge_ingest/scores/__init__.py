"""Other people's scores: QA files, tables of scores, and CASP's own tables."""

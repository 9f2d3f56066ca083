"""Files to records: structures, sequences, archives, QA files, score tables, download."""

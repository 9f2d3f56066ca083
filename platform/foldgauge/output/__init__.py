"""What users read: charts, the report, the ranking page and exported files."""

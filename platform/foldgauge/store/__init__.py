"""The only code that writes the store: loading, imports, saving, staleness, runs and removal."""

"""PDB, CASP TS and mmCIF files, read into chains."""

"""Methods that judge complexes."""

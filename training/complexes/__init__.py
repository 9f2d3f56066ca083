"""Fits `gauge` and `gauge-single` for complexes."""

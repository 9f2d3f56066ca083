"""Measures, significance, contributions and ablations."""

"""A model against a native: one chain, or a complex."""

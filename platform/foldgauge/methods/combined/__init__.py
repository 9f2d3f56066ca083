"""Methods that build on the scores of other methods."""

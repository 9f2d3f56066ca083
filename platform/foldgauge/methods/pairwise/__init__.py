"""Methods that judge a model by its likeness to the others of its pool."""

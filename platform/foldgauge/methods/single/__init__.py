"""Methods that judge one model by itself."""

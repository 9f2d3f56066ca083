"""Which file is what, and each file's place on its target's sequence."""

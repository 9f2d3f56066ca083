"""Users' own methods. Their code runs in a child process, so it can crash or hang only that."""

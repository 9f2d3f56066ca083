"""The files under a path: in folders, compressed, or in archives."""

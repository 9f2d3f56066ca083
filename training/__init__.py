"""Rebuilds every weight that foldgauge ships."""

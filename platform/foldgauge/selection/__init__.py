"""Clustering, the top five and model combination."""

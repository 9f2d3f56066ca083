"""What is stale, the dask graph, runs and watching."""

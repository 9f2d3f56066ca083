"""Timings beside peers. Run `python -m benchmarks [TOPIC...]` on a quiet machine."""

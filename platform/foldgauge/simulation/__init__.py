"""Simulated targets and decoy pools. They are seeded, need no data, and are not real proteins."""

from foldgauge.simulation.complexes import simulate_complex
from foldgauge.simulation.folders import write_dataset, write_target
from foldgauge.simulation.pools import SimulatedTarget, simulate_target

__all__ = [
    "SimulatedTarget",
    "simulate_complex",
    "simulate_target",
    "write_dataset",
    "write_target",
]

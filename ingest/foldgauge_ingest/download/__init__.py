"""Mirroring a round from the Prediction Center's download area."""

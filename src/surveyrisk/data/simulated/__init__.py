"""Simulated datasets, whose true risks are known."""

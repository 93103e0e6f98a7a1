"""Figures, each drawn from a table."""

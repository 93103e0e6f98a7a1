"""Vaccine profiles, Pareto ranks and priorities."""

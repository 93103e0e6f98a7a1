"""Predictor selectors."""

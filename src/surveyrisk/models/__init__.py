"""Estimators, which take a frame of numbers and categories with survey weights, and the saved model format."""

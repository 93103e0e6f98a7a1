"""Analyses of a fitted model: performance tables, importance, tree rules and drift."""

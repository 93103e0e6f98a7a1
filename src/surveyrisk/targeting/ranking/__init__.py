"""Ranking outbreak reports by their relevance to a disease."""

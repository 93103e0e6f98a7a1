"""Metrics with confidence intervals, calibration, comparisons and the scorecard."""

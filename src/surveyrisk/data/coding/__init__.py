"""Encoding of raw cells as typed variables, in training and in prediction alike."""

# Keep every predictor.
kind: none

"""Nested cross-validation, the hyperparameter search and the task runner."""

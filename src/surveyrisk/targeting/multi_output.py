"""A network with two hidden layers and a sigmoid output for each of several outcomes."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from surveyrisk.config.target import MultiOutputSettings
from surveyrisk.models.network import Layers, predict_network, train_network
from surveyrisk.preprocessing.one_hot import OneHotEncoder
from surveyrisk.stats.folds import Fold
from surveyrisk.stats.metrics import compute_log_losses

HIDDEN_LAYER_COUNT = 2
EARLY_STOPPING_CHECKPOINTS = 5
"""Tuning stops after this many checkpoints without a lower validation loss."""


class MultiOutputNetwork(BaseEstimator):
    """A multi-label classifier for a frame of floats and categories. Numeric columns are scaled to 0-1."""

    def __init__(self, settings: MultiOutputSettings, seed: int = 0) -> None:
        self.settings = settings
        self.seed = seed

    def tune_settings(
        self, X: pd.DataFrame, Y: np.ndarray, weight: np.ndarray, folds: Sequence[Fold]
    ) -> MultiOutputSettings:
        """Return the settings with the penalty and the checkpoint count that minimise the log loss on `folds`."""
        matrix = OneHotEncoder("min_max").fit_transform(X)

        def iter_validation_losses(fold: Fold, alpha: float) -> Iterator[float]:
            test = matrix[fold.test]
            for layers in self._iter_checkpoints(
                matrix[fold.train], Y[fold.train], weight[fold.train], alpha
            ):
                yield float(
                    weight[fold.test]
                    @ compute_log_losses(Y[fold.test], predict_network(layers, test)).sum(axis=1)
                )

        trials = []
        for alpha in self.settings.alphas:
            curve: list[float] = []
            for by_fold in zip(*(iter_validation_losses(fold, alpha) for fold in folds), strict=True):
                curve.append(sum(by_fold))
                if len(curve) - np.argmin(curve) > EARLY_STOPPING_CHECKPOINTS:
                    break
            trials.append((min(curve), int(np.argmin(curve)) + 1, alpha))
        _, checkpoint_count, alpha = min(trials)
        return self.settings.model_copy(update={"stages": checkpoint_count, "alphas": [alpha]})

    def fit(self, X: pd.DataFrame, Y: np.ndarray, sample_weight: np.ndarray) -> Self:
        """Train with the first of `settings.alphas` for `settings.stages` checkpoints. `Y` has a column per
        outcome.
        """
        self.one_hot_ = OneHotEncoder("min_max").fit(X)
        *_, self.layers_ = self._iter_checkpoints(
            self.one_hot_.transform(X), Y, sample_weight, self.settings.alphas[0]
        )
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Return the predicted probabilities, with a column per outcome."""
        return predict_network(self.layers_, self.one_hot_.transform(X))

    def _iter_checkpoints(
        self, matrix: np.ndarray, Y: np.ndarray, weight: np.ndarray, alpha: float
    ) -> Iterator[Layers]:
        units, checkpoint_count, rate = self.settings.units, self.settings.stages, self.settings.learning_rate
        return train_network(
            matrix, Y, weight, self.seed, HIDDEN_LAYER_COUNT, units, checkpoint_count, alpha, rate
        )

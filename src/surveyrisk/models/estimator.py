"""The base classes of all models."""

from collections.abc import Callable, Iterator
from typing import ClassVar, NoReturn, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from surveyrisk.config.model import ModelSettings, Params
from surveyrisk.errors import InputError, suggest_alternative

Checkpoints = Callable[[Params], Iterator[np.ndarray]]
"""Trains with the given hyperparameters and yields the held-out risks at each checkpoint. A learner that is not
trained iteratively has one checkpoint."""

MIN_RISK = 1e-4


def clip_risk(risk: np.ndarray) -> np.ndarray:
    """Return `risk` at least MIN_RISK from 0 and 1. A pure leaf or naive Bayes would otherwise claim certainty."""
    return risk.clip(MIN_RISK, 1 - MIN_RISK)


class RiskModel(ClassifierMixin, BaseEstimator):
    """A classifier of frames of floats and categories, with missing values allowed."""

    classes_: ClassVar[np.ndarray] = np.array([0, 1])

    def risk(self, X: pd.DataFrame) -> np.ndarray:
        """Return each row's probability of the event."""
        raise NotImplementedError

    def count_parameters(self) -> int:
        """Return the model's complexity: its number of leaves or coefficients."""
        raise NotImplementedError

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        risk = self.risk(X)
        return np.column_stack([1 - risk, risk])

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return (self.risk(X) > 0.5).astype(int)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> NoReturn:
        # A refit from `X` and `y` alone would skip the search and an ensemble's inner folds, and has no design.
        raise TypeError(
            "a fitted surveyrisk pipeline cannot be cloned or refitted. To train with scikit-learn, use "
            "surveyrisk.RiskClassifier; to keep the pipeline as it is, wrap it in sklearn.frozen.FrozenEstimator."
        )


class Learner(RiskModel):
    """A model that is fitted to rows, on one thread. `params` are the hyperparameters, named as in conf/model/."""

    averages_trials: ClassVar[bool] = False
    """Whether the fitted model is a `Stack` of the search's good trials, instead of the best trial alone."""
    parameter_names: ClassVar[frozenset[str]]
    """The hyperparameters that it takes."""

    def __init__(self, params: Params | None = None, seed: int = 0) -> None:
        self.params = params
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray) -> Self:
        raise NotImplementedError

    def check_parameters(self, model: ModelSettings) -> None:
        """Raise InputError for a hyperparameter of `model` that this learner does not take."""
        for name in sorted(model.parameter_names - self.parameter_names):
            raise InputError(
                f"model '{model.name}' has no parameter '{name}'. {suggest_alternative(name, self.parameter_names)}"
            )

    def prepare_inner_fold(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, held_out: pd.DataFrame
    ) -> Checkpoints:
        """Do the work that all trials on one inner fold share, and return the function that runs a trial."""
        raise NotImplementedError

    def finalize_params(
        self, params: Params, checkpoint: int, inner_row_count: int, row_count: int
    ) -> Params:
        """Return the hyperparameters of the final fit on `row_count` rows, given that `params` scored best at
        `checkpoint` on inner folds with `inner_row_count` training rows."""
        return params

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

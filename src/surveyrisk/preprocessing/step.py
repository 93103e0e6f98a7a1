"""The base class of pipeline steps."""

from collections.abc import Iterable
from typing import ClassVar, Self

import pandas as pd
from sklearn.base import BaseEstimator

from surveyrisk.data.sample import Sample


class Step(BaseEstimator):
    """A transformer from one frame of floats and categories to another.

    Fitted state is kept in lists, dicts, NumPy arrays and estimators: pandas objects cannot be saved.
    A constructor parameter named `seed` is given the run's seed. Steps use one thread.
    """

    supervised: ClassVar[bool] = False
    """Whether `fit` reads the outcome. If so, it and every later step are refitted in each inner fold."""
    keeps_rows: ClassVar[bool] = False
    """Whether the fitted step holds values of individual training rows."""

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        """Fit to the training rows `X` and return self. `sample` has their outcome, weights (mean 1) and design."""
        raise NotImplementedError

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError

    def fit_transform(self, X: pd.DataFrame, sample: Sample) -> pd.DataFrame:
        return self.fit(X, sample).transform(X)


def apply_steps(steps: Iterable[Step], X: pd.DataFrame) -> pd.DataFrame:
    """Return `X` after each of the fitted `steps`."""
    for step in steps:
        X = step.transform(X)
    return X


def is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)

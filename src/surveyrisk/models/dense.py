"""Learners that work on a one-hot matrix."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from surveyrisk.config.model import Params
from surveyrisk.models.estimator import Checkpoints, Learner
from surveyrisk.preprocessing.one_hot import NumericScaling, OneHotEncoder


class Dense(Learner):
    """A subclass sets `numbers`, the scaling of numeric predictors, and implements `_fit` and `_risk`."""

    numbers: ClassVar[NumericScaling] = "standard"

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray) -> Self:
        self.one_hot_ = OneHotEncoder(self.numbers).fit(X)
        self.fitted_ = self._fit_state(self.params or {}, self.one_hot_.transform(X), y, sample_weight)
        return self

    def risk(self, X: pd.DataFrame) -> np.ndarray:
        return self._predict_risk(self.fitted_, self.one_hot_.transform(X))

    def prepare_inner_fold(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, held_out: pd.DataFrame
    ) -> Checkpoints:
        one_hot = OneHotEncoder(self.numbers).fit(X)
        train, test = one_hot.transform(X), one_hot.transform(held_out)

        def iter_checkpoints(params: Params) -> Iterator[np.ndarray]:
            yield self._predict_risk(self._fit_state(params, train, y, weight), test)

        return iter_checkpoints

    def _fit_state(self, params: Params, matrix: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Any:
        """Return the fitted state, in types that the model format can store."""
        raise NotImplementedError

    def _predict_risk(self, fitted: Any, matrix: np.ndarray) -> np.ndarray:
        """Return each row's risk under the state `fitted`."""
        raise NotImplementedError

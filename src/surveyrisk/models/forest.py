"""Random forests and extra trees."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd

from surveyrisk.config.model import Params
from surveyrisk.models.boosters import LightGbm
from surveyrisk.models.estimator import Checkpoints, clip_risk


class Forest(LightGbm):
    """Independent trees on random rows and predictors, grown by LightGBM, which is several times faster than
    scikit-learn. Squared error on a 0/1 outcome is half the Gini impurity, so the splits and `gains` are Gini's,
    and a leaf holds a weighted prevalence."""

    averages_trials = False
    parameter_names = LightGbm.parameter_names - {
        "learning_rate",
        "is_unbalance",
        "scale_pos_weight",
        "sigmoid",
    }

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray) -> Self:
        # LightGBM averages in a 0 for each tree that finds no split, so `y` is centred on the prevalence.
        self.prevalence_ = float(np.average(y, weights=sample_weight))
        return super().fit(X, y - self.prevalence_, sample_weight)

    def risk(self, X: pd.DataFrame) -> np.ndarray:
        return clip_risk(self.prevalence_ + super().risk(X))

    def prepare_inner_fold(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, held_out: pd.DataFrame
    ) -> Checkpoints:
        prevalence = np.average(y, weights=weight)
        iter_centred_checkpoints = super().prepare_inner_fold(X, y - prevalence, weight, held_out)

        def iter_checkpoints(params: Params) -> Iterator[np.ndarray]:
            # More trees do not overfit, so there is no early stopping. A third of them suffice to rank the trials.
            *_, centred_risk = iter_centred_checkpoints(params | {"rounds": max(params["rounds"] // 3, 1)})
            yield clip_risk(prevalence + centred_risk)

        return iter_checkpoints

    def finalize_params(
        self, params: Params, checkpoint: int, inner_row_count: int, row_count: int
    ) -> Params:
        return params

    def _get_base_params(self) -> Params:
        return super()._get_base_params() | {"boosting": "rf", "objective": "regression", "max_bin": 63}

"""A score for use on paper: a few yes/no items, each worth a few whole points, and a risk for each total."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from surveyrisk.config.model import Params
from surveyrisk.errors import InputError
from surveyrisk.models.estimator import Checkpoints, Learner, clip_risk
from surveyrisk.models.linear import Additive
from surveyrisk.models.points_search import Condition, assign_points, select_conditions
from surveyrisk.preprocessing.column_selection import check_integer
from surveyrisk.stats.calibration_intercept import fit_intercept
from surveyrisk.stats.folds import normalize_weights

MAX_ITEM_COUNT = 30
WEIGHT_POWER = 0.5
SMOOTHING_PENALTY = 10.0
SMOOTHING_ROW_COUNT = 10_000
"""The effective sample size at which the outcome and the smooth risk count equally."""


class Points(Learner):
    """At most `max_items` conditions, each worth 1 to `max_points` points. The log odds are linear in the total.

    A choice among hundreds of conditions follows noise, so two things lower its variance. The conditions and points
    are fitted to a mix of the outcome and a ridge regression's smooth risk, and with tempered weights. The intercept
    is fitted to the outcome with the weights as given, so that the mean risk is the survey's prevalence.
    """

    parameter_names = frozenset({"max_items", "max_points"})

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray) -> Self:
        return self._fit(X, y, sample_weight, **self.params or {})

    def _fit(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, max_items: int = 8, max_points: int = 5
    ) -> Self:
        if check_integer("model.params.max_items", max_items) > MAX_ITEM_COUNT:
            raise InputError(f"model.params.max_items cannot be {max_items}. Give at most {MAX_ITEM_COUNT}.")
        check_integer("model.params.max_points", max_points)
        tempered_weight = normalize_weights(weight**WEIGHT_POWER)
        smooth_risk = Additive({"penalty": SMOOTHING_PENALTY}).fit(X, y, tempered_weight).risk(X)
        tempered_weight *= len(y) / (tempered_weight @ tempered_weight)  # Sums to the effective sample size.
        noise_level = tempered_weight.sum() / (tempered_weight.sum() + SMOOTHING_ROW_COUNT)
        target = noise_level * y + (1 - noise_level) * smooth_risk
        conditions, search_cost = select_conditions(X, target, tempered_weight, max_items, noise_level)
        answers = _test_conditions(conditions, X)
        points, self.slope_ = assign_points(answers, target, tempered_weight, max_points, search_cost)
        self.intercept_ = fit_intercept(self.slope_ * (answers @ points), y, weight)
        order = [index for index in np.argsort(-points, kind="stable") if points[index]]
        self.conditions_, self.points_ = [conditions[index] for index in order], points[order]
        return self

    def compute_item_points(self, X: pd.DataFrame) -> np.ndarray:
        """Return the points that each row gets, with a column for each item."""
        return _test_conditions(self.conditions_, X) * self.points_

    def convert_scores(self, scores: np.ndarray) -> np.ndarray:
        """Return the risk for each total in `scores`."""
        return clip_risk(expit(self.intercept_ + self.slope_ * scores))

    def risk(self, X: pd.DataFrame) -> np.ndarray:
        return self.convert_scores(self.compute_item_points(X).sum(axis=1))

    def prepare_inner_fold(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, held_out: pd.DataFrame
    ) -> Checkpoints:
        def iter_checkpoints(params: Params) -> Iterator[np.ndarray]:
            yield Points(params).fit(X, y, weight).risk(held_out)

        return iter_checkpoints

    def count_parameters(self) -> int:
        return 1 + len(self.points_)


def _test_conditions(conditions: list[Condition], X: pd.DataFrame) -> np.ndarray:
    """Return whether each row meets each condition, with a column for each condition."""
    return (
        np.array([condition.test_rows(X) for condition in conditions], bool)
        .reshape(len(conditions), len(X))
        .T
    )

"""Naive Bayes on categories. Bernoulli's, on one-hot columns, would count a yes-or-no question twice."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.naive_bayes import CategoricalNB

from surveyrisk.config.model import Params
from surveyrisk.models.estimator import Checkpoints, Learner, clip_risk
from surveyrisk.preprocessing.binning import assign_bins, compute_bin_edges
from surveyrisk.preprocessing.step import is_category


class CategoricalBayes(Learner):
    """scikit-learn's CategoricalNB with smoothing `alpha`. A number is cut into `bins` ranges, and missing is a level.

    The fitted state is the prior log odds and, for each predictor, the log likelihood ratio of each level.
    """

    parameter_names = frozenset({"alpha", "bins"})

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray) -> Self:
        return self._fit(X, y, sample_weight, **self.params or {})

    def _fit(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, alpha: float = 1, bins: int = 5
    ) -> Self:
        self.prior_log_odds_ = float(logit(np.average(y, weights=weight)))
        self.edges_ = {
            name: compute_bin_edges(column.to_numpy(), weight, bins)
            for name, column in X.items()
            if not is_category(column)
        }
        # CategoricalNB smooths over every code up to the highest, so it is given only the levels that occur.
        encoded = [np.unique(self._encode_levels(column), return_inverse=True) for _, column in X.items()]
        classifier = CategoricalNB(alpha=alpha).fit(
            np.column_stack([codes for _, codes in encoded]), y, weight
        )
        self.log_ratios_: dict[str, np.ndarray] = {}
        for (name, column), (levels, _), log_probabilities in zip(
            X.items(), encoded, classifier.feature_log_prob_, strict=True
        ):
            level_count = (
                len(column.cat.categories) + 1 if is_category(column) else len(self.edges_[name]) + 2
            )
            self.log_ratios_[name] = np.zeros(
                level_count
            )  # A level that is absent from training adds 0 to the log odds.
            self.log_ratios_[name][levels] = log_probabilities[1] - log_probabilities[0]
        return self

    def compute_log_ratios(self, X: pd.DataFrame) -> np.ndarray:
        """Return each predictor's term of the log odds: a row for each predictor, a column for each row of X."""
        return np.array(
            [log_ratios[self._encode_levels(X[name])] for name, log_ratios in self.log_ratios_.items()]
        )

    def risk(self, X: pd.DataFrame) -> np.ndarray:
        return clip_risk(expit(self.prior_log_odds_ + self.compute_log_ratios(X).sum(axis=0)))

    def prepare_inner_fold(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, held_out: pd.DataFrame
    ) -> Checkpoints:
        def iter_checkpoints(params: Params) -> Iterator[np.ndarray]:
            yield CategoricalBayes(params).fit(X, y, weight).risk(held_out)

        return iter_checkpoints

    def count_parameters(self) -> int:
        return 1 + sum(int(np.count_nonzero(log_ratios)) for log_ratios in self.log_ratios_.values())

    def _encode_levels(self, column: pd.Series) -> np.ndarray:
        """Return each value's category or range, counted from 1, and 0 for a missing value."""
        if is_category(column):
            return column.array.codes.astype(int) + 1
        return assign_bins(column.to_numpy(), self.edges_[column.name]) + 1

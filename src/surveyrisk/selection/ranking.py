"""Selection of the top-ranked predictors. A category is ranked whole, never by its dummy columns."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from surveyrisk.data.sample import Sample
from surveyrisk.models.boosters import LightGbm, XgBoost
from surveyrisk.preprocessing.column_selection import ColumnSelector, check_integer
from surveyrisk.preprocessing.one_hot import OneHotEncoder
from surveyrisk.preprocessing.step import is_category

MAX_ROWS_PER_TREE = 5000
"""The approximate maximum number of rows on which each tree of the forest is fitted, and on which it is tested."""


class Ranking(ColumnSelector):
    """Keeps the `top` predictors by weighted score, or all of them. The scores do not depend on `top`."""

    def __init__(self, top: int | None = None, seed: int = 0) -> None:
        self.top = top if top is None else check_integer("select.top", top)
        self.seed = seed

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        scores = pd.Series(self._compute_scores(X, sample), X.columns).sort_values(
            ascending=False, kind="stable"
        )
        self.scores_: dict[str, float] = scores.to_dict()
        """In descending order."""
        self.selected_ = list(self.scores_)
        return self

    def _compute_scores(self, X: pd.DataFrame, sample: Sample) -> Any:
        raise NotImplementedError


class Fisher(Ranking):
    """The variance between the two outcomes over the variance within them, which is r² / (1 - r²).

    A category is scored by the best coding of its levels, minus the expected chance contribution of each level past
    the second. A missing value is a level of its own, or a number's mean.
    """

    def _compute_scores(self, X: pd.DataFrame, sample: Sample) -> np.ndarray:
        proportion = sample.weight / sample.weight.sum()
        y = sample.y - proportion @ sample.y
        explained = np.array(
            [
                _compute_explained_variance(column, y / np.sqrt(proportion @ y**2), proportion)
                for _, column in X.items()
            ]
        )
        return explained / np.maximum(1 - explained, 1e-12)


def _compute_explained_variance(column: pd.Series, y: np.ndarray, proportion: np.ndarray) -> float:
    """Return the proportion of the standardised outcome's variance that `column` explains."""
    if is_category(column):
        level = pd.factorize(column.array.codes)[0]
        between = (np.bincount(level, proportion * y) ** 2 / np.bincount(level, proportion)).sum()
        return between - max(level.max() - 1, 0) * (proportion @ proportion)
    x = column.to_numpy()
    is_observed = np.isfinite(x)
    if not is_observed.any() or np.ptp(x[is_observed]) == 0:
        return 0.0
    x = np.where(is_observed, x - np.average(x[is_observed], weights=proportion[is_observed]), 0)
    return (proportion @ (x * y)) ** 2 / (proportion @ x**2)


class ForestPermutation(Ranking):
    """The mean increase in a tree's out-of-bag Brier score when the predictor is permuted (Breiman, "Random
    forests"). Whole clusters are bagged, so that a predictor gains nothing by identifying a row's cluster."""

    def __init__(self, top: int | None = None, trees: int = 60, seed: int = 0) -> None:
        super().__init__(top, seed)
        self.trees = check_integer("select.trees", trees)

    def _compute_scores(self, X: pd.DataFrame, sample: Sample) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        one_hot = OneHotEncoder("raw").fit(X)
        matrix, y = np.ascontiguousarray(one_hot.transform(X)), sample.y
        source = X.columns.get_indexer([name for name, _ in one_hot.columns_])
        cluster, clusters = pd.factorize(sample.fold_group)
        draw_count = max(round(len(clusters) * min(MAX_ROWS_PER_TREE / len(y), 1)), 2)
        loss_increase = np.zeros(X.shape[1])
        for _ in range(self.trees):
            multiplicity = np.bincount(rng.integers(len(clusters), size=draw_count), minlength=len(clusters))[
                cluster
            ]
            in_bag, out_of_bag = (
                np.flatnonzero(multiplicity),
                rng.permutation(np.flatnonzero(multiplicity == 0))[:MAX_ROWS_PER_TREE],
            )
            if not len(out_of_bag):
                continue
            tree = DecisionTreeRegressor(
                min_samples_leaf=20, max_features=1 / 3, random_state=rng.integers(2**31)
            ).fit(matrix[in_bag], y[in_bag], (multiplicity * sample.weight)[in_bag], check_input=False)
            test_matrix, proportion = (
                matrix[out_of_bag],
                sample.weight[out_of_bag] / sample.weight[out_of_bag].sum(),
            )
            shuffled = rng.permutation(test_matrix)
            error = proportion @ (y[out_of_bag] - tree.tree_.predict(test_matrix).ravel()) ** 2
            for predictor in np.unique(source[tree.tree_.feature[tree.tree_.feature >= 0]]):
                risk = tree.tree_.predict(np.where(source == predictor, shuffled, test_matrix)).ravel()
                loss_increase[predictor] += proportion @ (y[out_of_bag] - risk) ** 2 - error
        return loss_increase / self.trees


class LightGbmGain(Ranking):
    """Total gain in a small, shallow booster: deep trees would spend their splits on many-valued noise."""

    def _compute_scores(self, X: pd.DataFrame, sample: Sample) -> np.ndarray:
        params = {"rounds": 40, "num_leaves": 6, "lambda_l2": 10, "max_cat_to_onehot": 1000}
        return LightGbm(params, self.seed).fit(X, sample.y, sample.weight).compute_gains().to_numpy()


class XgBoostGain(Ranking):
    """As `LightGbmGain`, with trees grown level by level."""

    def _compute_scores(self, X: pd.DataFrame, sample: Sample) -> np.ndarray:
        params = {"rounds": 40, "eta": 0.1, "max_depth": 2, "reg_lambda": 10, "max_cat_to_onehot": 1000}
        return XgBoost(params, self.seed).fit(X, sample.y, sample.weight).compute_gains().to_numpy()

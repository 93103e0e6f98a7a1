"""A wrapper search for the subset of predictors on which a classifier does best."""

from collections.abc import Callable
from functools import cache
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from surveyrisk.data.sample import Sample
from surveyrisk.data.splits import make_inner_folds
from surveyrisk.errors import InputError, suggest_alternative
from surveyrisk.models.categorical_bayes import CategoricalBayes
from surveyrisk.preprocessing.column_selection import ColumnSelector, check_integer
from surveyrisk.preprocessing.one_hot import OneHotEncoder
from surveyrisk.stats.folds import Fold
from surveyrisk.stats.logistic import fit_penalized_logistic
from surveyrisk.stats.metrics import compute_metric

MAX_ROW_COUNT = 20_000
"""A larger training set is searched on a random subsample of its clusters."""
MIN_IMPROVEMENT = 1e-4
"""The decrease in log loss that counts as an improvement."""

Subset = tuple[int, ...]
SubsetPredictor = Callable[[Subset], np.ndarray]
"""Returns the held-out log odds, concatenated over the folds, of a classifier fitted on a subset of predictors."""


class Stepwise(ColumnSelector):
    """Adds or removes one predictor at a time, by the weighted log loss of the classifier `judge` on folds of whole
    clusters.

    The greedy search stops when no step improves. Best-first continues from the best subset that it has not yet
    expanded, until `patience` consecutive expansions bring no improvement (Kohavi and John, "Wrappers for feature
    subset selection").
    """

    def __init__(
        self,
        search: str = "greedy",
        judge: str = "naive_bayes",
        folds: int = 5,
        patience: int = 5,
        seed: int = 0,
    ) -> None:
        self.search = _check_choice("select.search", search, ["greedy", "best_first"])
        self.judge = _check_choice("select.judge", judge, list(PREDICTOR_BUILDERS))
        self.folds = check_integer("select.folds", folds, minimum=2)
        self.patience = check_integer("select.patience", patience)
        self.seed = seed

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        folds = make_inner_folds(sample, "clusters", self.folds, self.seed, MAX_ROW_COUNT)
        predict_log_odds = PREDICTOR_BUILDERS[self.judge](X, sample, folds)
        test_index = np.concatenate([fold.test for fold in folds])
        y, weight = sample.y[test_index], sample.weight[test_index]
        best = search_best_subset(
            lambda subset: compute_metric("log_loss", y, expit(predict_log_odds(subset)), weight),
            X.shape[1],
            max_stale_count=1 if self.search == "greedy" else self.patience,
        )
        self.selected_ = [str(X.columns[index]) for index in best]
        return self


def search_best_subset(
    compute_loss: Callable[[Subset], float], predictor_count: int, max_stale_count: int
) -> Subset:
    """Return the non-empty subset of `range(predictor_count)` with the lowest loss that a best-first search finds.

    The search stops after `max_stale_count` consecutive expansions with no improvement.
    """
    compute_loss = cache(compute_loss)
    best: Subset = ()
    frontier, expanded, stale_count = {best}, set(), 0
    while frontier and stale_count < max_stale_count:
        subset = min(sorted(frontier), key=compute_loss)
        expanded.add(subset)
        neighbors = sorted(
            {tuple(sorted(set(subset) ^ {index})) for index in range(predictor_count)} - expanded
        )
        frontier = (frontier | set(neighbors)) - expanded
        best_neighbor = min(neighbors, key=compute_loss, default=best)
        is_improved = not best or compute_loss(best_neighbor) < compute_loss(best) - MIN_IMPROVEMENT
        best, stale_count = (best_neighbor, 0) if is_improved else (best, stale_count + 1)
    return best


def _build_naive_bayes_predictor(X: pd.DataFrame, sample: Sample, folds: list[Fold]) -> SubsetPredictor:
    """Return a predictor that sums precomputed log-likelihood ratios, so that a subset needs no fit."""
    y, weight = sample.y, sample.weight
    fits = [CategoricalBayes().fit(X.iloc[fold.train], y[fold.train], weight[fold.train]) for fold in folds]
    prior = np.repeat([fit.prior_log_odds_ for fit in fits], [len(fold.test) for fold in folds])
    evidence = np.hstack(
        [fit.compute_log_ratios(X.iloc[fold.test]) for fit, fold in zip(fits, folds, strict=True)]
    )
    return lambda subset: prior + evidence[list(subset)].sum(axis=0)


def _build_logistic_predictor(X: pd.DataFrame, sample: Sample, folds: list[Fold]) -> SubsetPredictor:
    one_hot = OneHotEncoder().fit(X)
    matrix, y = one_hot.transform(X), sample.y
    source = X.columns.get_indexer([name for name, _ in one_hot.columns_])

    def predict_held_out(columns: np.ndarray, fold: Fold) -> np.ndarray:
        coefficients = fit_penalized_logistic(columns[fold.train], y[fold.train], sample.weight[fold.train])
        return coefficients[0] + columns[fold.test] @ coefficients[1:]

    return lambda subset: np.concatenate(
        [predict_held_out(matrix[:, np.isin(source, subset)], fold) for fold in folds]
    )


PREDICTOR_BUILDERS = {"naive_bayes": _build_naive_bayes_predictor, "logistic": _build_logistic_predictor}


def _check_choice(key: str, value: str, choices: list[str]) -> str:
    if value not in choices:
        raise InputError(f"{key} cannot be {value!r}. {suggest_alternative(str(value), choices)}")
    return value

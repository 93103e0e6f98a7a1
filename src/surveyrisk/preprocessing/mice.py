"""One imputation by chained equations with predictive mean matching.

See van Buuren, "Flexible Imputation of Missing Data", sections 3.4 and 4.5. The outcome is in no equation:
a new row has none.
"""

from typing import ClassVar, Self

import numpy as np
import pandas as pd

from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.preprocessing.step import Step, is_category

Equation = dict[str, np.ndarray]
"""`terms`, `slopes` and `intercept` give a predicted mean. `means` are the donors', ascending, with their `values`.
The keys are part of the model format."""

MAX_TERM_COUNT = 30
"""An equation keeps the terms most correlated with its predictor, which bounds the cost on wide tables."""
RIDGE = 1.0
NUMERIC_LEVEL = -1
"""A term is (column, level) for an indicator, or (column, NUMERIC_LEVEL) for the column's value."""


class MiceImputer(Step):
    """Fills each missing value from a similar training row. A row's result is independent of the other new rows.

    `sweeps` is the number of passes over the predictors, `donors` the number of nearest rows to draw from, and
    `max_rows` the maximum number of training rows used.
    """

    keeps_rows: ClassVar[bool] = True

    def __init__(self, sweeps: int = 5, donors: int = 5, max_rows: int = 5000, seed: int = 0) -> None:
        self.sweeps = sweeps
        self.donors = donors
        self.max_rows = max_rows
        self.seed = seed

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        for key in ("sweeps", "donors", "max_rows"):
            if not isinstance(value := getattr(self, key), int) or value < 1:
                raise InputError(f"impute.{key} cannot be {value!r}. Give an integer of 1 or more.")
        rng = np.random.default_rng(self.seed)
        row_index = rng.permutation(len(X))[: self.max_rows]
        values, weight = _to_value_matrix(X.iloc[row_index]), sample.weight[row_index]
        is_observed = ~np.isnan(values)
        usable = np.flatnonzero(is_observed.any(axis=0)).tolist()
        levels = {
            column: np.unique(values[is_observed[:, column], column])
            if is_category(X.iloc[:, column])
            else [NUMERIC_LEVEL]
            for column in usable
        }
        pairs = [(column, level) for column in usable for level in levels[column]]
        terms = np.array(pairs, int).reshape(-1, 2)
        for column in usable:
            is_missing = ~is_observed[:, column]
            values[is_missing, column] = rng.choice(values[~is_missing, column], is_missing.sum())
        initial_design = _standardize_columns(_build_design_matrix(values, terms))[0]
        selected_terms = {
            column: _select_correlated_terms(initial_design, terms, column, is_observed[:, column])
            for column in usable
        }

        def fit_column_equation(column: int) -> Equation:
            observed_rows = is_observed[:, column]
            return _fit_equation(
                values[observed_rows],
                weight[observed_rows],
                terms[terms[:, 0] == column],
                selected_terms[column],
                rng,
            )

        for _ in range(self.sweeps):
            for column in usable:
                if (is_missing := ~is_observed[:, column]).any():
                    draws = rng.random((2, is_missing.sum()))
                    values[is_missing, column] = self._draw_donor_values(
                        fit_column_equation(column), values[is_missing], draws
                    )
        # Complete predictors get an equation too: they may be missing in a new row.
        self.columns_ = usable
        self.equations_ = [fit_column_equation(column) for column in usable]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return `X` imputed, with each row's draws seeded by a hash of its values."""
        return self._fill_missing(X, pd.util.hash_pandas_object(X, index=False).to_numpy())

    def fit_transform(self, X: pd.DataFrame, sample: Sample) -> pd.DataFrame:
        """Return `X` imputed, with draws seeded by row index, so that identical training rows get independent draws."""
        return self.fit(X, sample)._fill_missing(X, np.arange(len(X), dtype=np.uint64))

    def _fill_missing(self, X: pd.DataFrame, keys: np.ndarray) -> pd.DataFrame:
        values = _to_value_matrix(X)
        is_missing = np.isnan(values)
        chain = [
            (column, equation, np.flatnonzero(is_missing[:, column]))
            for column, equation in zip(self.columns_, self.equations_, strict=True)
            if is_missing[:, column].any()
        ]
        salts = np.random.default_rng(self.seed).integers(2**63, size=(self.sweeps + 1, X.shape[1], 2, 1))
        for sweep, salt in enumerate(salts.astype(np.uint64)):
            for column, equation, missing_index in chain:
                draws = _hash_to_uniform(keys[missing_index] ^ salt[column])
                if sweep:
                    values[missing_index, column] = self._draw_donor_values(
                        equation, values[missing_index], draws
                    )
                else:
                    donor_values = equation["values"]
                    values[missing_index, column] = donor_values[(draws[0] * len(donor_values)).astype(int)]
        filled = X.copy()
        for column, _, _ in chain:
            original, imputed = X.iloc[:, column], values[:, column]
            filled[original.name] = (
                pd.Categorical.from_codes(imputed.astype(int), dtype=original.dtype)
                if is_category(original)
                else imputed
            )
        return filled

    def _draw_donor_values(self, equation: Equation, values: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Return, for each row, the value of a donor drawn from those with the nearest predicted means."""
        means = equation["means"]
        design = _build_design_matrix(values, equation["terms"])
        predicted = (design * equation["slopes"]).sum(axis=1) + equation["intercept"]
        width = min(2 * self.donors, len(means))
        window_start = (np.searchsorted(means, predicted) - self.donors).clip(0, len(means) - width)
        distances = np.abs(means[window_start[:, None] + np.arange(width)] - predicted[:, None])
        donor_rank = (draws[0] * min(self.donors, width)).astype(int)
        window_index = distances.argsort(kind="stable")[np.arange(len(predicted)), donor_rank]
        donor_mean = means[window_start + window_index]
        # With categorical terms, hundreds of donors tie on one mean, so the draw is among all of them.
        low, high = np.searchsorted(means, donor_mean), np.searchsorted(means, donor_mean, side="right")
        return equation["values"][low + (draws[1] * (high - low)).astype(int)]


def _fit_equation(
    values: np.ndarray,
    weight: np.ndarray,
    target_terms: np.ndarray,
    terms: np.ndarray,
    rng: np.random.Generator,
) -> Equation:
    """Return an equation for type 1 matching: donors' means come from the best fit, and recipients' from a Bayesian
    bootstrap of it."""
    X, center, scale = _standardize_columns(_build_design_matrix(values, terms))
    Y = _build_design_matrix(values, target_terms)

    def fit_slopes(weight: np.ndarray, target: np.ndarray) -> np.ndarray:
        weighted = (X - np.average(X, axis=0, weights=weight)).T * (weight / weight.mean())
        return np.linalg.solve(weighted @ X + RIDGE * np.eye(len(terms)), weighted @ target)

    # A category's levels get the scores that the terms predict best, which makes it one number.
    best_slopes = fit_slopes(weight, Y)
    scores = (
        np.linalg.svd(X.T @ X @ best_slopes, full_matrices=False)[2][0]
        if len(terms)
        else np.ones(len(target_terms))
    )
    bootstrap_slopes = fit_slopes(weight * rng.exponential(size=len(X)), Y @ scores) / scale
    means = (X * (best_slopes @ scores)).sum(axis=1)
    order = means.argsort(kind="stable")
    return {
        "terms": terms,
        "slopes": bootstrap_slopes,
        "intercept": np.array([-center @ bootstrap_slopes]),
        "means": means[order],
        "values": values[order, target_terms[0, 0]],
    }


def _select_correlated_terms(
    standardized: np.ndarray, terms: np.ndarray, column: int, observed_rows: np.ndarray
) -> np.ndarray:
    is_target = terms[:, 0] == column
    strength = np.abs((standardized[:, is_target].T * observed_rows) @ standardized).max(axis=0)
    return terms[~is_target][np.argsort(-strength[~is_target], kind="stable")[:MAX_TERM_COUNT]]


def _to_value_matrix(X: pd.DataFrame) -> np.ndarray:
    """Return numbers and category codes as float64: float32 would change the donated values."""
    values = np.empty(X.shape)
    for index, (_, column) in enumerate(X.items()):
        values[:, index] = column.cat.codes.where(column.notna()) if is_category(column) else column
    return values


def _build_design_matrix(values: np.ndarray, terms: np.ndarray) -> np.ndarray:
    picked = values[:, terms[:, 0]]
    return np.where(terms[:, 1] == NUMERIC_LEVEL, picked, picked == terms[:, 1])


def _standardize_columns(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the standardised matrix, and each column's center and scale."""
    center, scale = matrix.mean(axis=0), np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), 1)
    return (matrix - center) / scale, center, scale


def _hash_to_uniform(keys: np.ndarray) -> np.ndarray:
    """Return a number in [0, 1) for each key, which depends only on that key."""
    return (pd.util.hash_array(keys.ravel()).reshape(keys.shape) >> np.uint64(11)) / 2**53

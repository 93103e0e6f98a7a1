"""One-hot encoding, for the learners that need a numeric matrix with no missing values."""

from collections.abc import Callable, Sequence
from itertools import batched, count
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from surveyrisk.data.checks import MAX_LEVEL_COUNT

NumericScaling = Literal["standard", "raw", "min_max", "above_median", "ramps"]
SPLINE_SEGMENT_COUNT = 6
"""The number of linear spline segments for the scaling 'ramps'."""
MAX_BLOCK_CELLS = 100_000
"""Columns are processed in blocks of this size. On a wide table, a NumPy call for each would be most of the cost."""


class OneHotEncoder(BaseEstimator):
    """A 0/1 column for each category. A missing number becomes the median, and a predictor with missing values in
    training gets a missing indicator.

    `numbers` sets the scaling of numeric predictors: standardised, raw, scaled to 0-1, cut at the median, or
    'ramps', a linear spline with a column that rises from 0 to 1 across each interval between quantiles.
    """

    def __init__(self, numbers: NumericScaling = "standard") -> None:
        self.numbers = numbers

    def fit(self, X: pd.DataFrame) -> Self:
        arrays = {str(name): column.array for name, column in X.items()}
        numeric_names = [name for name, values in arrays.items() if not isinstance(values, pd.Categorical)]
        self.medians_: dict[str, float] = {}
        self.scales_: dict[str, list[list[float]]] = {}
        self.has_missing_ = dict.fromkeys(arrays, False)
        for names in batched(numeric_names, _get_block_width(len(X)), strict=False):
            self._fit_numbers(names, np.array([np.asarray(arrays[name]) for name in names], float))
        self.columns_: list[tuple[str, str | None]] = []
        """The source of each column, and its category: None for a number, '' for a missing indicator."""
        for name, values in arrays.items():
            if isinstance(values, pd.Categorical):
                self.has_missing_[name] = bool(values.codes.min(initial=0) < 0)
                self.columns_ += [(name, str(level)) for level in _select_frequent_levels(values).tolist()]
            else:
                self.columns_ += [(name, None)] * len(self.scales_[name])
            self.columns_ += [(name, "")] * self.has_missing_[name]
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        # For each kind of column, a record of its index, its source's values and its constants.
        scaled, missing, levels, column_indices = [], [], [], count()
        for name, has_missing in self.has_missing_.items():
            values = X[name].array
            if name in self.medians_:
                values, median = np.asarray(values), self.medians_[name]
                scaled += [(next(column_indices), values, median, *scale) for scale in self.scales_[name]]
                missing += [(next(column_indices), values)] if has_missing else []
            else:
                codes, encoded_codes = (
                    values.codes,
                    self._get_encoded_codes(name, values) + [-1] * has_missing,
                )
                levels += [(next(column_indices), codes, code) for code in encoded_codes]
        matrix = np.empty((len(X), len(self.columns_)), np.float32, order="F")
        _fill_columns(matrix, scaled, self._scale_numbers)
        _fill_columns(matrix, missing, np.isnan)
        _fill_columns(matrix, levels, np.equal)
        return matrix

    def fit_transform(self, X: pd.DataFrame) -> np.ndarray:
        return self.fit(X).transform(X)

    def _fit_numbers(self, names: Sequence[str], block: np.ndarray) -> None:
        """Fit the numeric predictors `names`. `block` has a row for each, and is overwritten."""
        block.sort()  # Missing values go last.
        observed_counts = np.count_nonzero(~np.isnan(block), axis=1)
        self.has_missing_ |= dict(zip(names, (observed_counts < block.shape[1]).tolist(), strict=True))
        block[observed_counts == 0], observed_counts = 0, observed_counts.clip(1)
        summaries = zip(observed_counts, np.nanmean(block, axis=1), np.nanstd(block, axis=1), strict=True)
        for name, values, (size, mean, sd) in zip(names, block, summaries, strict=True):
            self.medians_[name] = median = float((values[(size - 1) // 2] + values[size // 2]) / 2)
            self.scales_[name] = self._compute_scales(values[:size], median, mean, sd)

    def _compute_scales(
        self, ordered: np.ndarray, median: float, mean: float, sd: float
    ) -> list[list[float]]:
        """Return the origin and unit of each column of a numeric predictor, whose sorted values are `ordered`."""
        if self.numbers == "ramps":
            knots = np.unique(np.quantile(ordered, np.linspace(0.005, 0.995, SPLINE_SEGMENT_COUNT + 1)))
            return np.column_stack([knots[:-1], np.diff(knots)]).tolist() or [[median, 1.0]]
        minimum, maximum = ordered[0], ordered[-1]
        origin, unit = {
            "standard": (mean, sd),
            "raw": (0, 1),
            "min_max": (minimum, maximum - minimum),
            # Where most values equal the maximum, nothing is above the median: cut just below it.
            "above_median": (median if median < maximum else np.nextafter(median, -np.inf), 1),
        }[self.numbers]
        # The standard deviation of a constant is not exactly 0 after rounding.
        return [[float(origin), float(unit) if minimum < maximum else 1.0]]

    def _get_encoded_codes(self, name: str, column: pd.Categorical) -> list[int]:
        """Return the codes of the categories that have a column."""
        if len(column.categories) <= MAX_LEVEL_COUNT:
            return list(range(len(column.categories)))
        return column.categories.get_indexer(
            [level for source, level in self.columns_ if source == name and level]
        ).tolist()

    def _scale_numbers(
        self, values: np.ndarray, median: np.ndarray, origin: np.ndarray, unit: np.ndarray
    ) -> np.ndarray:
        scaled = (np.where(np.isnan(values), median, values) - origin) / unit
        if self.numbers == "ramps":
            return scaled.clip(0, 1)
        return scaled > 0 if self.numbers == "above_median" else scaled


def _fill_columns(
    matrix: np.ndarray, records: Sequence[tuple[Any, ...]], function: Callable[..., np.ndarray]
) -> None:
    """For each record `(index, values, *constants)`, set that column of `matrix` to `function(values, *constants)`."""
    for batch in batched(records, _get_block_width(len(matrix)), strict=False):
        indices, values, *constants = map(np.array, zip(*batch, strict=True))
        matrix.T[indices] = function(values, *(constant[:, None] for constant in constants))


def _get_block_width(row_count: int) -> int:
    return max(MAX_BLOCK_CELLS // max(row_count, 1), 1)


def _select_frequent_levels(values: pd.Categorical) -> pd.Index:
    if len(values.categories) <= MAX_LEVEL_COUNT:
        return values.categories
    by_frequency = np.argsort(-values.value_counts().to_numpy(), kind="stable")
    return values.categories[np.sort(by_frequency[:MAX_LEVEL_COUNT])]

"""Coarsening of predictors: numbers into bins, and rare categories into one."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf
from typing import Self

import numpy as np
import pandas as pd

from surveyrisk.data.privacy import merge_levels
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError, suggest_alternative
from surveyrisk.preprocessing.column_selection import check_integer, check_proportion
from surveyrisk.preprocessing.step import Step, is_category

EDGE_TOLERANCE = 0.15
"""The proportion of a bin's weight by which an edge may move, so that it has fewer decimals."""


class Binner(Step):
    """Turns each number into an ordered category of about `count` bins of equal weight, or cuts it at its `edges`.
    A bin includes its lower edge, the outer two are unbounded, and a missing value stays missing."""

    def __init__(self, count: int = 5, edges: dict[str, list[float]] | None = None) -> None:
        self.count = check_integer("prepare.bin.count", count, minimum=2)
        self.edges = edges

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        configured_edges = self._validate_edges(
            [name for name, column in sample.predictors.items() if not is_category(column)]
        )
        self.edges_: dict[str, list[float]] = {}
        self.is_integer_: dict[str, bool] = {}
        for name, column in X.items():
            if not is_category(column):
                edges = configured_edges.get(name) or compute_bin_edges(
                    column.to_numpy(), sample.weight, self.count
                )
                self.edges_[name] = edges
                self.is_integer_[name] = not (np.append(column.dropna(), edges) % 1).any()
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        binned = X.copy(deep=False)
        for name, edges in self.edges_.items():
            codes = assign_bins(X[name].to_numpy(), edges)
            binned[name] = pd.Categorical.from_codes(codes, list(self.get_bins(name)), ordered=True)
        return binned

    def merge_labels(self, name: str, levels: Sequence[str]) -> list[str]:
        """Return the labels of the bins `levels` of the predictor `name`, with adjacent bins merged."""
        bounds = sorted(bound for level in levels for bound in self.get_bins(name)[level])
        outer_bounds = [bound for bound in bounds if bounds.count(bound) == 1]
        return [
            _format_bin(*pair, self.is_integer_[name])
            for pair in zip(outer_bounds[::2], outer_bounds[1::2], strict=True)
        ]

    def get_bins(self, name: str) -> dict[str, tuple[float, float]]:
        """Return the (low, high) bounds of each bin of the predictor `name`, by label."""
        return {
            _format_bin(*pair, self.is_integer_[name]): pair
            for pair in pairwise([-inf, *self.edges_[name], inf])
        }

    def _validate_edges(self, numeric_names: list[str]) -> dict[str, list[float]]:
        """Return the configured edges, sorted and distinct. Raise InputError if they are invalid."""
        if not isinstance(self.edges or {}, dict):
            raise InputError(
                f"prepare.bin.edges cannot be {self.edges!r}. "
                "Give edges by predictor, as in 'prepare.bin.edges.age=[20,30]'."
            )
        for name, edges in (self.edges or {}).items():
            if name not in numeric_names:
                raise InputError(
                    f"prepare.bin.edges.{name} is not a numeric predictor. {suggest_alternative(name, numeric_names)}"
                )
            if not isinstance(edges, list) or not all(isinstance(edge, int | float) for edge in edges):
                raise InputError(
                    f"prepare.bin.edges.{name} cannot be {edges!r}. Give a list of numbers, as in [20,30]."
                )
        return {name: sorted(set(map(float, edges))) for name, edges in (self.edges or {}).items()}


def compute_bin_edges(values: np.ndarray, weight: np.ndarray, bin_count: int) -> list[float]:
    """Return edges with few decimals that cut `values` into about `bin_count` non-empty bins of equal weight."""
    is_observed = ~np.isnan(values)
    distinct, value_index = np.unique(values[is_observed], return_inverse=True)
    if len(distinct) <= bin_count:
        return [_round_within_interval(high, low, high) for low, high in pairwise(distinct)]
    cumulative_weight = (
        np.bincount(value_index, weight[is_observed]).cumsum()[:-1] / weight[is_observed].sum()
    )
    edges = {}
    for edge_number in range(1, bin_count):
        deviation = np.abs(cumulative_weight - edge_number / bin_count)
        candidates = np.flatnonzero(deviation <= deviation.min() + EDGE_TOLERANCE / bin_count)
        edge = _round_within_interval(
            distinct[deviation.argmin() + 1], distinct[candidates[0]], distinct[candidates[-1] + 1]
        )
        edges[np.searchsorted(distinct, edge)] = edge
    return sorted(edges.values())


def _round_within_interval(target: float, low: float, high: float) -> float:
    """Return a number near `target` with the fewest decimals in the interval (low, high]."""
    rounded = (
        round(float(target) + step * 10.0**-digits, digits) for digits in range(12) for step in (0, -1, 1)
    )
    return next((number + 0.0 for number in rounded if low < number <= high), float(target))


def assign_bins(values: np.ndarray, edges: list[float]) -> np.ndarray:
    """Return each value's bin index, or -1 for a missing value."""
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))


def _format_bin(low: float, high: float, is_integer: bool) -> str:
    if low == -inf:
        return "any" if high == inf else f"under {format_number(high)}"
    if high == inf:
        return f"{format_number(low)} and over"
    if not is_integer:
        return f"{format_number(low)} to under {format_number(high)}"
    return format_number(low) if high - low == 1 else f"{format_number(low)} to {format_number(high - 1)}"


def format_number(number: float) -> str:
    return np.format_float_positional(number, trim="-")


class Lumper(Step):
    """Merges the categories whose proportion of the weight is below `share`, and the rarest beyond `most` levels in
    all. Ordered categories, such as those of `Binner`, are unchanged."""

    def __init__(self, share: float = 0.02, most: int = 10) -> None:
        self.share = check_proportion("prepare.lump.share", share)
        self.most = check_integer("prepare.lump.most", most, minimum=2)

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        self.rare_levels_: dict[str, list[str]] = {}
        for name, column in X.items():
            if is_category(column) and not column.cat.ordered:
                levels = column.cat.categories
                weight = np.bincount(column.array.codes.astype(int) + 1, sample.weight, len(levels) + 1)[1:]
                is_rare = weight < self.share * weight.sum()
                if len(levels) > self.most:
                    is_rare[np.argsort(-weight, kind="stable")[self.most - 1 :]] = True
                if is_rare.sum() > 1:
                    self.rare_levels_[name] = [str(level) for level in levels[is_rare]]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        lumped = X.copy(deep=False)
        for name, rare_levels in self.rare_levels_.items():
            lumped[name] = merge_levels(X[name].array, X[name].cat.categories.isin(rare_levels))
        return lumped

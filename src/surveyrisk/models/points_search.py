"""The search for a points score: its conditions by forward selection with swaps, then their whole-number points.

The problem is that of Ustun and Rudin, "Learning optimized risk scores". This search is greedy, and not exact.
"""

from dataclasses import dataclass, replace
from itertools import combinations, product
from math import comb, log
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import rel_entr

from surveyrisk.preprocessing.binning import assign_bins, compute_bin_edges
from surveyrisk.preprocessing.step import is_category
from surveyrisk.stats.logistic import LogisticFit, Penalty, fit_logistic

BIN_COUNT = 20
"""A number's cut points are the edges of this many bins of equal weight."""
MAX_LISTED_LEVELS = 8
MIN_ROW_COUNT = 25
"""The minimum number of training rows on each side of a condition, and of missing values to learn their side from."""
COST_FACTOR = 0.5
"""A condition's cost is the log of the number of conditions that it was chosen from. This multiple of it is taken off
its score statistic, which favours simple conditions."""
RIDGE = Penalty(l2=1.0)
SWAP_PASS_COUNT = 2


@dataclass(frozen=True)
class Condition:
    """A category is among `levels`, or a number is at least `low` and below `high`; or, if `is_negated`, it is not."""

    predictor: str
    levels: list[str] | None = None
    low: float | None = None
    high: float | None = None
    is_negated: bool = False
    holds_if_missing: bool = False

    def test_rows(self, X: pd.DataFrame) -> np.ndarray:
        """Return whether each row of `X` meets the condition."""
        column = X[self.predictor]
        if self.levels is not None:
            is_inside = column.isin(self.levels).to_numpy()
        else:
            low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
            is_inside = (column.to_numpy() >= low) & (column.to_numpy() < high)
        return np.where(column.isna(), self.holds_if_missing, is_inside != self.is_negated)

    def negate(self) -> Condition:
        return replace(self, is_negated=not self.is_negated, holds_if_missing=not self.holds_if_missing)


class _Item(NamedTuple):
    condition: Condition
    row_mask: np.ndarray
    cost: float
    """The part of its score statistic that the search would find by chance."""


class _Predictor:
    """One predictor as cells: its categories or bins, then its missing values."""

    def __init__(self, column: pd.Series, weight: np.ndarray) -> None:
        self.name = str(column.name)
        self.levels = list(map(str, column.cat.categories)) if is_category(column) else None
        self.is_ordered = self.levels is None or column.cat.ordered
        if self.levels is None:
            self.edges = compute_bin_edges(column.to_numpy(), weight, BIN_COUNT)
            codes, self.level_count = assign_bins(column.to_numpy(), self.edges), len(self.edges) + 1
        else:
            codes, self.level_count = column.array.codes.astype(int), len(self.levels)
        cells, row_count = np.where(codes < 0, self.level_count, codes), len(column)
        self.indicators = csr_array(
            (np.ones(row_count), (cells, np.arange(row_count))), shape=(self.level_count + 1, row_count)
        )
        self.row_counts = self.indicators.sum(axis=1)

    def list_subsets(self, residuals: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the candidate conditions as masks of cells, and their costs, given each cell's sums."""
        count, indices = self.level_count, np.arange(self.level_count)
        if self.is_ordered:
            ranges = list(combinations(range(count + 1), 2))
            masks = [(indices >= low) & (indices < high) for low, high in ranges]
            form_counts = [count - 1 if low == 0 or high == count else len(ranges) for low, high in ranges]
        else:
            # Each end of the levels, in the order of their shrunken effects.
            ranks = np.argsort(residuals[:-1] / (variances[:-1] + 5), kind="stable").argsort()
            sizes = range(1, min(count // 2, MAX_LISTED_LEVELS) + 1)
            masks = [indices < 0, *(end < size for size in sizes for end in (ranks, count - 1 - ranks))]
            form_counts = [1, *(comb(count, size) for size in sizes for _ in range(2))]
        subsets = np.array(masks).reshape(len(masks), count)
        costs = np.array([log(max(form_count, 1)) for form_count in form_counts])
        if self.row_counts[-1] >= MIN_ROW_COUNT:
            holds_if_missing = np.repeat([False, True], len(subsets))
            subsets, costs = np.tile(subsets, (2, 1)), np.tile(costs, 2)
        else:
            holds_if_missing = subsets @ self.row_counts[:-1] > self.row_counts[:-1].sum() / 2
        subsets = np.column_stack([subsets, holds_if_missing])
        inside_counts = subsets @ self.row_counts
        is_large = np.minimum(inside_counts, self.row_counts.sum() - inside_counts) >= MIN_ROW_COUNT
        return subsets[is_large], costs[is_large]

    def create_condition(self, subset: np.ndarray) -> Condition:
        """Return the condition that holds in the cells of the mask `subset`."""
        condition, cells = (
            Condition(self.name, holds_if_missing=bool(subset[-1])),
            np.flatnonzero(subset[:-1]),
        )
        if self.levels is not None:
            return replace(condition, levels=[self.levels[cell] for cell in cells])
        bounds = [None, *self.edges, None]
        return replace(condition, low=bounds[cells[0]], high=bounds[cells[-1] + 1])


def select_conditions(
    X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, max_count: int, noise_level: float
) -> tuple[list[Condition], float]:
    """Return up to `max_count` conditions that each raise the risk, and the deviance that they would gain by chance.

    `y` may be fractional, and `noise_level` is its standard deviation around the true risk relative to that of a 0/1
    outcome. `weight` must sum to the effective sample size.
    """
    predictors = [_Predictor(column, weight) for _, column in X.items()]
    predictor_cost = log(len(predictors))

    def find_best_item(items: list[_Item]) -> _Item | None:
        """Return the item with the largest score statistic, less its cost, given `items`; None if none gains."""
        matrix = np.column_stack([np.ones(len(y)), *(item.row_mask for item in items)])
        fit, row_risk = _fit_items(items, y, weight)
        terms = np.column_stack(
            [weight * (y - row_risk), matrix * (weight * row_risk * (1 - row_risk))[:, None]]
        )
        covariance, best, best_gain = np.linalg.pinv(fit.information), None, 0.0
        for predictor in predictors:
            cell_sums = predictor.indicators @ terms
            subsets, costs = predictor.list_subsets(cell_sums[:, 0], cell_sums[:, 1])
            sums = subsets @ cell_sums
            variances = sums[:, 1] - ((sums[:, 1:] @ covariance) * sums[:, 1:]).sum(axis=1) + RIDGE.l2
            gains = sums[:, 0] ** 2 / variances - noise_level * COST_FACTOR * (costs + predictor_cost)
            if len(gains) and gains[index := gains.argmax()] > best_gain:
                best, best_gain = (predictor.create_condition(subsets[index]), costs[index]), gains[index]
        return best and _Item(best[0], best[0].test_rows(X), 1 + best[1] + predictor_cost)

    items: list[_Item] = []
    for _ in range(SWAP_PASS_COUNT):
        while len(items) < max_count and (item := find_best_item(items)):
            items.append(item)
        for _ in range(len(items)):
            items = items[1:]
            items += filter(None, [find_best_item(items)])
    slopes = _fit_items(items, y, weight)[0].coefficients[1:]
    conditions = [
        item.condition if slope > 0 else item.condition.negate()
        for item, slope in zip(items, slopes, strict=True)
    ]
    return conditions, noise_level**2 * sum(item.cost for item in items)


def assign_points(
    answers: np.ndarray, y: np.ndarray, weight: np.ndarray, max_points: int, search_cost: float
) -> tuple[np.ndarray, float]:
    """Return the points of each column of `answers`, and the slope of the log odds on their total.

    The slope is shrunk by the proportion of the model's deviance that `search_cost` attributes to chance, after van
    Houwelingen and le Cessie, "Predictive value of statistical models".
    """
    patterns, prevalence, total_weight, _ = _group_rows(answers, y, weight)

    def fit_points(points: np.ndarray) -> tuple[float, LogisticFit]:
        fit = fit_logistic((patterns @ points)[:, None], prevalence, total_weight, penalty=Penalty(l2=1e-3))
        return 2 * total_weight @ (
            rel_entr(prevalence, fit.risk) + rel_entr(1 - prevalence, 1 - fit.risk)
        ), fit

    slopes = fit_logistic(patterns, prevalence, total_weight, penalty=RIDGE).coefficients[1:].clip(1e-9)
    scales = np.arange(1, max_points + 0.5, 0.25) / slopes.max(initial=1e-9)
    points = min(
        (np.rint(scale * slopes).astype(int) for scale in scales), key=lambda points: fit_points(points)[0]
    )
    deviance, fit = fit_points(points)
    for index, step in product(range(len(points)), (-1, 1)):
        changed = points + step * (np.arange(len(points)) == index)
        if 0 <= changed[index] <= max_points and (result := fit_points(changed))[0] < deviance - 1e-6:
            points, (deviance, fit) = changed, result
    gain = fit_points(0 * points)[0] - deviance
    slope = fit.coefficients[1] * max(1 - search_cost / max(gain, 1e-9), 0.1)
    divisor = max(int(np.gcd.reduce(points)), 1)
    return points // divisor, float(slope * divisor)


def _fit_items(items: list[_Item], y: np.ndarray, weight: np.ndarray) -> tuple[LogisticFit, np.ndarray]:
    """Return the logistic regression on `items`, and each row's risk under it."""
    answers = np.array([item.row_mask for item in items], bool).reshape(len(items), len(y)).T
    patterns, prevalence, total_weight, pattern_index = _group_rows(answers, y, weight)
    fit = fit_logistic(patterns, prevalence, total_weight, penalty=RIDGE)
    return fit, fit.risk[pattern_index]


def _group_rows(
    answers: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct rows of `answers`, their weighted prevalences and total weights, and each row's index."""
    bits = 1 << np.arange(answers.shape[1])
    pattern_index, keys = pd.factorize(answers @ bits)
    total_weight = np.bincount(pattern_index, weight)
    prevalence = np.bincount(pattern_index, weight * y) / total_weight
    return (keys[:, None] & bits > 0).astype(float), prevalence, total_weight, pattern_index

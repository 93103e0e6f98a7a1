"""Performance within subgroups and within periods."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from surveyrisk.data.coding.encoding import drop_unused_levels
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError, suggest_alternative
from surveyrisk.evaluation.calibration import compare_observed_and_predicted
from surveyrisk.evaluation.linearization import count_distinct_rows, estimate_proportion
from surveyrisk.evaluation.scores import Estimate
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD
from surveyrisk.training.predictions import OutOfFoldPredictions

DEFAULT_SUBGROUP_PATTERNS = (
    "residence|urban|rural",
    "sex|gender",
    "wealth|poverty|income",
    "ethn|race",
    "educ",
)
"""The usual equity stratifiers. For each pattern, the first column whose name or label matches is used."""
MAX_LEVEL_COUNT = 60
MIN_EVENT_COUNT = 5


def build_subgroups(sample: Sample, names: Sequence[str] = ()) -> dict[str, pd.Categorical]:
    """Return each row's group in each column of `names` (by default the usual stratifiers) and its period, by label."""
    columns = dict(sample.predictors.items()) | dict(sample.extras.items())
    subgroups = {}
    for name in names or _find_default_subgroups(sample, columns):
        if name not in columns:
            raise InputError(
                f"report.subgroups: there is no column '{name}'. {suggest_alternative(name, columns)}"
            )
        subgroups[sample.get_label(name)] = groups = group_values(columns[name])
        if len(groups.categories) > MAX_LEVEL_COUNT:
            raise InputError(
                f"report.subgroups: '{name}' has {len(groups.categories):,} values. "
                f"Name a column with at most {MAX_LEVEL_COUNT}."
            )
    if sample.period is not None and len(sample.period.categories) > 1:
        subgroups["Round"] = sample.period.set_categories(sample.period.categories[-MAX_LEVEL_COUNT:])
    return subgroups


def group_values(column: pd.Series, group_count: int = 4) -> pd.Categorical:
    """Return `column` as categories. A number is grouped by value if it has few, else cut near its quantiles."""
    if column.dtype.kind not in "iuf":
        return drop_unused_levels(pd.Categorical(column))
    values = column.to_numpy(float)
    distinct = pd.unique(values[~np.isnan(values)])
    if len(distinct) <= group_count + 1:
        names = {value: f"{value:,.12g}" for value in sorted(distinct)}
        return pd.Categorical(column.map(names), list(dict.fromkeys(names.values())))
    cuts = compute_cut_points(values, group_count)
    cut_labels = [f"{cut:,.12g}" for cut in cuts]
    inner_labels = [f"over {low} to {high}" for low, high in pairwise(cut_labels)]
    codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    labels = [f"up to {cut_labels[0]}", *inner_labels, f"over {cut_labels[-1]}"]
    return drop_unused_levels(pd.Categorical.from_codes(codes, labels))


def compute_cut_points(values: np.ndarray, group_count: int) -> np.ndarray:
    """Return the quantiles of `group_count` equal groups, rounded to be readable and to disclose no exact value."""
    observed = values[np.isfinite(values)]
    if not len(observed):
        return np.empty(0)
    quantiles = np.quantile(observed, np.arange(1, group_count) / group_count, method="lower")
    spread = np.ptp(quantiles) or np.ptp(observed) or 1
    # Where most values equal the maximum, only a cut point below it separates them from the rest.
    quantiles = quantiles.clip(max=observed.max(initial=observed.min(), where=observed < observed.max()))
    return np.unique(quantiles.round(1 - int(np.floor(np.log10(spread)))))


def tabulate_subgroup_performance(
    risks: OutOfFoldPredictions, groups: pd.Categorical, threshold: float
) -> pd.DataFrame:
    """Return a row for each group with tested rows; `groups` has one value for each row of the sample."""
    domain = groups[risks.index].remove_unused_categories()
    table = compare_observed_and_predicted(risks, domain).rename(columns={"domain": "group"})
    rows = [
        _compute_discrimination(risks.select_entries(domain.codes == code), threshold)
        for code in range(len(table))
    ]
    names = ["auroc", "auroc_low", "auroc_high", "sensitivity", "specificity"]
    table = table.join(pd.DataFrame(rows, columns=names, dtype=float))
    estimates = table.drop(columns=["group", "n"]).mask(table["n"] < SUPPRESSION_THRESHOLD)
    return table.assign(group=table["group"].astype(str), **estimates)


def estimate_auroc(risks: OutOfFoldPredictions) -> Estimate:
    """Return the AUROC with an interval from the design-based variance of its placement values.

    DeLong, DeLong and Clarke-Pearson, "Comparing the areas under two or more correlated receiver operating
    characteristic curves".
    """
    y, weight = risks.y, risks.weight
    level_index = np.unique(risks.risk, return_inverse=True)[1]
    prevalence = np.average(y, weights=weight)
    events, non_events = (
        np.bincount(level_index, weight * indicator) / (weight @ indicator) for indicator in (y, 1 - y)
    )
    event_placements, non_event_placements = (
        non_events.cumsum() - non_events / 2,
        1 - events.cumsum() + events / 2,
    )
    value = float(events @ event_placements)
    influence = np.where(
        y == 1,
        (event_placements[level_index] - value) / prevalence,
        (non_event_placements[level_index] - value) / (1 - prevalence),
    )
    return estimate_proportion(value, influence, risks, chance=0.5)


def _compute_discrimination(risks: OutOfFoldPredictions, threshold: float) -> tuple[float, ...]:
    """Return the AUROC and its bounds, sensitivity and specificity; NaN with too few events or non-events."""
    is_event = risks.y == 1
    masks = (is_event, ~is_event)
    if min(count_distinct_rows(risks.index[mask]) for mask in masks) < MIN_EVENT_COUNT:
        return (np.nan,) * 5
    is_correct = (risks.risk > threshold) == is_event
    sensitivity, specificity = (np.average(is_correct[mask], weights=risks.weight[mask]) for mask in masks)
    return *estimate_auroc(risks), sensitivity, specificity


def _find_default_subgroups(sample: Sample, columns: dict[str, pd.Series]) -> list[str]:
    eligible = [
        name
        for name, column in columns.items()
        if column.dtype == "category" and 2 <= len(column.cat.categories) <= 8
    ]
    matches = [
        [
            name
            for name in eligible
            if re.search(rf"(?<![a-z])({pattern})", f"{name} {sample.get_label(name)}".lower())
        ]
        for pattern in DEFAULT_SUBGROUP_PATTERNS
    ]
    return list(dict.fromkeys(names[0] for names in matches if names))[:4] or eligible[:2]

"""Table 1: each predictor, overall and by outcome, weighted."""

from typing import Any

import numpy as np
import pandas as pd

from surveyrisk.data.sample import Sample
from surveyrisk.descriptive.association import compute_association
from surveyrisk.stats.design import SUPPRESSION_THRESHOLD, estimate_prevalence, suppress_small_domains

MAX_LEVEL_COUNT = 30
"""The rarest levels beyond this number are pooled in one row."""
GROUPS = ("all", "event", "no_event")
COLUMNS = (
    "variable",
    "level",
    "n",
    *GROUPS,
    *(f"{group}_sd" for group in GROUPS),
    "prevalence",
    "low",
    "high",
)


def tabulate_characteristics(sample: Sample) -> pd.DataFrame:
    """Return a row for each level of a categorical predictor, and one with an empty `level` for each numeric one.

    `all, event, no_event` hold the level's proportion of those rows, or the number's mean (with `all_sd` and so
    on). `prevalence, low, high` are the event's in the level. `statistic, df, p` test the variable against the
    outcome. Missing values are excluded, and estimates on too few rows are NaN.
    """
    masks = (np.ones(len(sample), bool), sample.y == 1, sample.y == 0)
    group_masks = dict(zip(GROUPS, masks, strict=True))
    records = []
    for name, column in sample.predictors.items():
        summarize = _summarize_categorical if column.dtype == "category" else _summarize_numeric
        test = compute_association(column, sample)
        shared = {"variable": name, "statistic": test.statistic, "df": test.df, "p": test.p}
        records += [record | shared for record in summarize(column, sample, group_masks)]
    return pd.DataFrame(records, columns=[*COLUMNS, "statistic", "df", "p"])


def _summarize_categorical(
    column: pd.Series, sample: Sample, group_masks: dict[str, np.ndarray]
) -> list[dict[str, Any]]:
    values = _pool_rare_levels(column).array
    table = suppress_small_domains(estimate_prevalence(sample, values))
    names = {"domain": "level", "n": "n", "estimate": "prevalence", "low": "low", "high": "high"}
    columns = {name: table[source].to_numpy() for source, name in names.items()}
    for group, row_mask in group_masks.items():
        row_mask = row_mask & (values.codes >= 0)
        weight = np.bincount(values.codes[row_mask], sample.weight[row_mask], len(table))
        # A small level's proportions by outcome would disclose its suppressed prevalence.
        is_shown = (columns["n"] >= SUPPRESSION_THRESHOLD) | (group == "all")
        columns[group] = np.where(is_shown, weight / (weight.sum() or np.nan), np.nan)
    return [{name: cells[index] for name, cells in columns.items()} for index in np.flatnonzero(columns["n"])]


def _pool_rare_levels(column: pd.Series) -> pd.Series:
    """Return `column` with at most MAX_LEVEL_COUNT observed levels."""
    if len(column.array.categories) > MAX_LEVEL_COUNT:
        counts = column.value_counts()
        if len(rare_levels := counts.index[counts > 0][MAX_LEVEL_COUNT - 1 :]) > 1:
            pooled_label = f"({len(rare_levels):,} other levels)"
            return column.cat.add_categories(pooled_label).mask(column.isin(rare_levels), pooled_label)
    return column


def _summarize_numeric(
    column: pd.Series, sample: Sample, group_masks: dict[str, np.ndarray]
) -> list[dict[str, Any]]:
    values = column.to_numpy()
    is_observed = np.isfinite(values)
    summary = {"level": "", "n": is_observed.sum()}
    for group, row_mask in group_masks.items():
        x, weight = values[row_mask & is_observed], sample.weight[row_mask & is_observed]
        if len(x) >= SUPPRESSION_THRESHOLD:
            summary[group] = mean = np.average(x, weights=weight)
            summary[f"{group}_sd"] = np.sqrt(
                np.average((x - mean) ** 2, weights=weight) * len(x) / (len(x) - 1)
            )
    return [summary]

"""Detection of predictors that leak the outcome."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError, format_argument

LEAKAGE_AUROC = 0.97
"""The AUROC of a single predictor from which it is assumed to encode the outcome."""
MIN_CLASS_ROW_COUNT = 5
"""With fewer events or non-events, leakage cannot be distinguished from chance."""
MAX_CLASS_ROW_COUNT = 10_000
"""The check reads at most this many events, and as many non-events."""


def check_leakage(sample: Sample, names: Sequence[str], allow: Sequence[str]) -> None:
    """Raise InputError if a predictor in `names`, or its missingness, reaches LEAKAGE_AUROC alone.

    `allow` is the current value of dataset.allow, which the error's advice extends.
    """
    rng = np.random.default_rng(0)
    class_indices = [
        rng.permutation(np.flatnonzero(sample.y == value))[:MAX_CLASS_ROW_COUNT] for value in (0, 1)
    ]
    if min(map(len, class_indices)) < MIN_CLASS_ROW_COUNT:
        return
    index = np.concatenate(class_indices)
    y = sample.y[index] == 1
    fold_mask = rng.permutation(len(sample.cluster_stratum))[sample.cluster[index]] % 2 == 0
    leaks = {}
    for name in names:
        column = sample.predictors[name].iloc[index]
        is_missing = column.array.isna()
        if (auroc := 0.5 + abs(is_missing[y].mean() - is_missing[~y].mean()) / 2) >= LEAKAGE_AUROC:
            leaks[name] = f"the missing values of '{name}' (AUROC {auroc:.3f})"
        elif (auroc := _compute_univariate_auroc(column, y, fold_mask)) >= LEAKAGE_AUROC:
            leaks[name] = f"'{name}' (AUROC {auroc:.3f})"
    if leaks:
        raise InputError(
            f"the outcome '{sample.outcome}' is predicted almost perfectly by "
            f"{', and by '.join(leaks.values())}, which suggests leakage.\nAdd {', '.join(leaks)} to dataset.ignore "
            f"or, if known before the outcome, pass {format_argument('dataset.allow', [*allow, *leaks])}."
        )


def describe_outcome_dependent_missingness(name: str, sample: Sample) -> str | None:
    """Return a note if the predictor `name` seems to have been asked, or skipped, for one outcome only."""
    is_missing, y = sample.predictors[name].isna().to_numpy(), sample.y
    for state, row_mask in (("missing", is_missing), ("observed", ~is_missing)):
        if row_mask.any() and np.ptp(outcomes := y[row_mask]) == 0:
            class_proportion = np.mean(y == outcomes[0])
            chance_probability = class_proportion ** len(outcomes)
            if len(outcomes) >= class_proportion * len(y) / 4 and chance_probability < 1e-9:
                return (
                    f"'{name}' is {state} only {'with' if outcomes[0] else 'without'} the event "
                    f"({len(outcomes):,} rows). If the outcome determines who is asked, that is leakage: add it to "
                    "dataset.ignore."
                )
    return None


def _compute_univariate_auroc(column: pd.Series, y: np.ndarray, fold_mask: np.ndarray) -> float:
    """Return the higher AUROC of the column's values and of its levels' out-of-fold event rates.

    `fold_mask` divides the clusters into two folds. A numeric column with many values is binned into levels.
    """
    if column.dtype == "category" or column.nunique() <= 50:
        level = pd.factorize(column, use_na_sentinel=False)[0]
    else:
        bin_count = np.clip(len(y) // 20, 2, 50)
        level = np.ceil(column.rank(pct=True) * bin_count).fillna(0).to_numpy(int)
    event_rates, level_count = [], level.max() + 1
    for is_train in (fold_mask, ~fold_mask):
        event_counts = np.bincount(level[is_train], y[is_train], level_count)
        row_counts = np.bincount(level[is_train], minlength=level_count)
        event_rates.append((event_counts + y.mean()) / (row_counts + 1))
    # Ranking the few distinct rates avoids a sort of the rows.
    rate_index = np.unique(np.concatenate(event_rates), return_inverse=True)[1][
        level + level_count * fold_mask
    ]
    tie_counts = np.bincount(rate_index)
    auroc = _compute_auroc((tie_counts.cumsum() - (tie_counts - 1) / 2)[rate_index], y)
    return auroc if column.dtype == "category" else max(auroc, _compute_two_sided_auroc(column, y))


def _compute_two_sided_auroc(column: pd.Series, y: np.ndarray) -> float:
    """Return the higher AUROC of the column's ascending and descending order."""
    return 0.5 + abs(_compute_auroc(column.rank(na_option="top").to_numpy(), y) - 0.5)


def _compute_auroc(ranks: np.ndarray, y: np.ndarray) -> float:
    return float(0.5 + (ranks[y].mean() - ranks[~y].mean()) / len(y))

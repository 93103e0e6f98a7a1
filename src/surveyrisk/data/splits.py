"""The folds of a Sample: outer folds for each kind of validation, and inner folds for hyperparameter search."""

from fractions import Fraction

import numpy as np
import pandas as pd

from surveyrisk.config.validation import Validation
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.stats.folds import Fold, assign_folds, subsample_clusters

MIN_CLUSTER_COUNT = 5
"""The minimum number of clusters with the event, and without it, for any validation."""


def make_folds(sample: Sample, validation: Validation, seed: int) -> list[Fold]:
    """Return the outer folds. Raise InputError if `sample` has too few clusters or events for them."""
    kind = validation.kind
    groups = _get_split_groups(sample, kind)
    _check_class_counts(
        sample, groups, validation.folds if kind in ("clusters", "rows") else MIN_CLUSTER_COUNT
    )
    if kind == "predefined":
        folds = _make_numbered_folds(_read_fold_numbers(sample, validation.column), kind)
    elif kind in ("leave_period_out", "forward"):
        if kind == "forward" or validation.last:
            sample.require_period_order(f"validation={kind}")
        folds = _make_period_folds(sample, kind)[-(validation.last or 0) :]
    else:
        splits = [
            split
            for repeat in range(validation.repeats)
            for split in _make_random_folds(sample, validation, groups, seed + repeat)
        ]
        folds = [Fold(number, split.train, split.test, kind) for number, split in enumerate(splits)]
    for fold in folds:
        if _count_minority_groups(sample.y[fold.train], groups[fold.train]) < 2:
            raise InputError(
                f"the training rows of fold {fold.period or fold.number} have fewer than 2 clusters with the event "
                f"({sample.event}), or without it. Use fewer folds or another validation."
            )
    return folds


def make_final_fold(sample: Sample, kind: str = "clusters") -> Fold:
    """Return the fold of the final fit, which trains on every row and tests on none."""
    return Fold(-1, np.arange(len(sample)), np.arange(0), kind)


def make_inner_folds(sample: Sample, kind: str, fold_count: int, seed: int, max_rows: int) -> list[Fold]:
    """Return at most `fold_count` folds of one outer fold's training rows. `kind` is the outer validation's.

    If `sample` has more than `max_rows` rows, the folds cover a random subset of its clusters.
    """
    groups = _get_split_groups(sample, kind)
    index = subsample_clusters(sample.y, groups, max_rows, seed)
    y, groups = sample.y[index], groups[index]
    folds = []
    if kind == "forward" and sample.period is not None:
        forward_folds = _make_forward_folds(sample.period[index])
        folds = [
            fold
            for fold in forward_folds
            if _has_both_classes(y[fold.train]) and _has_both_classes(y[fold.test])
        ][-fold_count:]
    if not folds:
        fold_count = min(fold_count, _count_minority_groups(y, groups))
        random_folds = (
            _make_numbered_folds(assign_folds(y, sample.weight[index], groups, fold_count, seed), kind)
            if fold_count > 1
            else []
        )
        folds = [fold for fold in random_folds if _has_both_classes(y[fold.train])]
    if not folds:
        raise InputError(
            f"too few clusters with the event ({sample.event}), or without it, are left to train on."
        )
    return [Fold(fold.number, index[fold.train], index[fold.test], kind) for fold in folds]


def _get_split_groups(sample: Sample, kind: str) -> np.ndarray:
    """Return each row's group, which is never split between folds."""
    return np.arange(len(sample)) if kind == "rows" else sample.fold_group


def _make_random_folds(sample: Sample, validation: Validation, groups: np.ndarray, seed: int) -> list[Fold]:
    if validation.kind != "holdout":
        return _make_numbered_folds(
            assign_folds(sample.y, sample.weight, groups, validation.folds, seed), validation.kind
        )
    test_proportion = Fraction(validation.test_share).limit_denominator(20)
    is_test = (
        assign_folds(sample.y, sample.weight, groups, test_proportion.denominator, seed)
        < test_proportion.numerator
    )
    if not _has_both_classes(sample.y[is_test]):
        raise InputError("the held-out clusters have no events or only events. Use validation=clusters.")
    return _make_numbered_folds(np.where(is_test, 0, -1), validation.kind)


def _make_numbered_folds(fold_numbers: np.ndarray, kind: str) -> list[Fold]:
    """Return a fold for each distinct value of `fold_numbers`. Rows with -1 are only trained on."""
    return [
        Fold(
            int(number), np.flatnonzero(fold_numbers != number), np.flatnonzero(fold_numbers == number), kind
        )
        for number in np.unique(fold_numbers[fold_numbers >= 0])
    ]


def _make_period_folds(sample: Sample, kind: str) -> list[Fold]:
    if sample.period is None or len(np.unique(sample.period.codes)) < 2:
        raise InputError(
            f"validation={kind} needs at least two periods. Name their column with dataset.period=."
        )
    period = sample.period
    if kind == "forward":
        return _make_forward_folds(period)
    folds = _make_numbered_folds(period.codes, kind)
    return [
        Fold(fold.number, fold.train, fold.test, kind, str(period.categories[fold.number])) for fold in folds
    ]


def _make_forward_folds(period: pd.Categorical) -> list[Fold]:
    """Return a fold for each period after the first, which trains on all earlier periods."""
    codes = period.codes
    return [
        Fold(
            int(code),
            np.flatnonzero(codes < code),
            np.flatnonzero(codes == code),
            "forward",
            str(period.categories[code]),
        )
        for code in np.unique(codes)[1:]
    ]


def _read_fold_numbers(sample: Sample, column: str | None) -> np.ndarray:
    if column is None:
        raise InputError("validation=predefined needs validation.column=, the column of fold numbers.")
    fold_numbers = pd.to_numeric(sample.extras[column].astype(object), errors="coerce").to_numpy(float)
    is_invalid = ~((fold_numbers >= -1) & (fold_numbers == np.round(fold_numbers)))
    if is_invalid.any():
        raise InputError(
            f"fold column '{column}' is missing or not a fold number in {is_invalid.sum():,} rows (first: row "
            f"{sample.row[is_invalid][0]}). Number the folds from 0, and use -1 for rows that only train."
        )
    if len(np.unique(fold_numbers)) < 2:
        raise InputError(f"fold column '{column}' has one value. It needs rows to train on and rows to test.")
    return fold_numbers.astype(int)


def _has_both_classes(y: np.ndarray) -> bool:
    return bool(0 < y.sum() < len(y))


def _count_minority_groups(y: np.ndarray, groups: np.ndarray) -> int:
    """Return the number of groups with an event, or with a non-event, whichever is less."""
    return min(len(pd.unique(groups[y == value])) for value in (0, 1))


def _check_class_counts(sample: Sample, groups: np.ndarray, min_count: int) -> None:
    """Raise InputError unless `min_count` groups have an event, and as many have a non-event."""
    noun = "clusters" if len(np.unique(groups)) < len(sample) else "rows"
    for value, preposition in ((1, "with"), (0, "without")):
        group_count = len(np.unique(groups[sample.y == value]))
        if group_count < min_count:
            remedy = (
                f"Add data, or use validation.folds={group_count}."
                if group_count >= MIN_CLUSTER_COUNT
                else "Add data."
            )
            raise InputError(
                f"too few events or clusters: {group_count} {noun} {preposition} the event ({sample.event}), "
                f"and the folds need {min_count}. {remedy}"
            )

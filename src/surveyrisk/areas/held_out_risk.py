"""Each row's risk from models that were trained on no row of its area."""

from dataclasses import replace

import numpy as np

from surveyrisk.areas.covariates import is_area_id
from surveyrisk.errors import InputError
from surveyrisk.stats.folds import Fold, assign_folds
from surveyrisk.training.cross_validation import CrossValidationResult, cross_validate
from surveyrisk.training.predictions import OutOfFoldPredictions
from surveyrisk.training.task_runner import TaskRunner

FOLD_COUNT = 5
MAX_TRAINING_ROWS = 60_000
MIN_TRAINING_ROWS_PER_OUTCOME = 2000
"""Takes precedence over `MAX_TRAINING_ROWS`."""
UNTUNED_SEARCH = {"use": "none", "folds": 2, "max_rows": 15_000}
"""The inner folds only stop the training and weigh the members, to which an area's mean risk is insensitive."""


def average_risk_by_row(predictions: OutOfFoldPredictions) -> np.ndarray:
    """Return each row's mean risk over the folds that tested it; NaN if none did."""
    test_counts = np.bincount(predictions.index, minlength=len(predictions.sample))
    totals = np.bincount(predictions.index, predictions.risk, len(test_counts))
    return totals / np.where(test_counts, test_counts, np.nan)


def holds_out_areas(result: CrossValidationResult) -> bool:
    """Return whether no fold of `result` trains on an area that it tests."""
    assert result.sample.area is not None
    area_codes = result.sample.area.codes
    return not any(
        np.isin(area_codes[fold.test], np.unique(area_codes[fold.train])).any() for fold in result.folds
    )


def cross_validate_by_area(
    result: CrossValidationResult, row_mask: np.ndarray, seed: int, runner: TaskRunner | None
) -> OutOfFoldPredictions:
    """Return recalibrated risks for the rows of `row_mask`, from the candidate refitted on folds of whole areas.

    The hyperparameter search is skipped. With all of an area's rows held out, no proxy for its id can leak its
    outcomes. The message of an InputError is a clause, for the caller to put in a sentence.
    """
    sample, candidate = result.sample, result.candidate
    assert sample.area is not None
    names = [
        name
        for name in candidate.predictors or sample.predictors
        if not is_area_id(sample.predictors[name], sample)
    ]
    if not names:
        raise InputError("no predictor is left.")
    fold_numbers = assign_folds(sample.y, sample.weight, sample.area.codes, FOLD_COUNT, seed)
    minority_count = min(sample.y.sum(), (1 - sample.y).sum())
    sampling_rate = max(MAX_TRAINING_ROWS / len(sample), MIN_TRAINING_ROWS_PER_OUTCOME / minority_count)
    cluster_mask = np.random.default_rng(seed).random(len(sample.cluster_stratum)) < sampling_rate
    training_mask = cluster_mask[sample.cluster]
    kind = "rows" if result.folds[0].kind == "rows" else "clusters"
    folds = [
        Fold(
            int(number),
            np.flatnonzero(training_mask & (fold_numbers != number)),
            np.flatnonzero(row_mask & (fold_numbers == number)),
            kind,
        )
        for number in np.unique(fold_numbers[row_mask])
    ]
    if any(len(np.unique(sample.y[fold.train])) < 2 for fold in folds):
        raise InputError("too few areas with the event, or without it, are left to train on.")
    untuned = candidate.with_changes(search=UNTUNED_SEARCH, balance={"recalibrate": True})
    return cross_validate(
        replace(sample, predictors=sample.predictors[names]), untuned, folds, seed, runner
    ).risks

"""Options that leave out or reweight training rows. Test rows are never changed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.steps import Balance
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.stats.folds import normalize_weights


def select_training_rows(sample: Sample, candidate: Candidate, seed: int) -> Sample:
    """Return the rows left by `impute=drop` and `balance=undersample`, weighted to represent the population."""
    if candidate.impute.kind == "drop":
        predictors = sample.predictors[candidate.predictors] if candidate.predictors else sample.predictors
        sample = sample.take(predictors.notna().all(axis=1).to_numpy())
        if len(np.unique(sample.y)) < 2:
            raise InputError(
                f"impute=drop leaves {len(sample)} complete rows, too few to train on. Use impute=median."
            )
    sample = replace(sample, weight=normalize_weights(sample.weight))
    if candidate.balance.kind == "undersample":
        class_proportion = _compute_class_proportions(sample)
        inclusion_probability = class_proportion.min() / class_proportion
        row_mask = np.random.default_rng(seed).random(len(sample)) < inclusion_probability
        sample = replace(sample, weight=sample.weight / inclusion_probability).take(row_mask)
    return replace(sample, weight=normalize_weights(sample.weight))


def apply_costs(sample: Sample, balance: Balance) -> Sample:
    """Return `sample` with each weight multiplied by the row's misclassification cost under `balance`."""
    if balance.kind == "none":
        return sample
    cost = (
        _get_case_counts(sample, balance.column) + 1
        if balance.kind == "cases"
        else 1 / _compute_class_proportions(sample)
    )
    return replace(sample, weight=normalize_weights(sample.weight * cost))


def temper_weights(sample: Sample, power: float) -> np.ndarray:
    """Return the weights raised to `power`, rescaled so that each class keeps its total.

    A `power` below 1 lowers the variance of a fit and leaves the weighted prevalence unchanged.
    """
    if power == 1:
        return sample.weight
    outcome, tempered = sample.y.astype(int), sample.weight**power
    return tempered * (np.bincount(outcome, sample.weight) / np.bincount(outcome, tempered))[outcome]


def _compute_class_proportions(sample: Sample) -> np.ndarray:
    """Return, for each row, the weighted proportion of rows with the same outcome."""
    prevalence = np.average(sample.y, weights=sample.weight)
    return np.where(sample.y == 1, prevalence, 1 - prevalence)


def _get_case_counts(sample: Sample, column: str) -> np.ndarray:
    counts = pd.to_numeric(sample.extras.get(column, pd.Series([np.nan])), errors="coerce").to_numpy(float)
    if not (counts >= 0).all():
        raise InputError(
            f"balance=cases needs a count of 0 or more in every row of '{column}'. Name it with balance.column=."
        )
    return counts

"""Tests of a candidate against a reference, on the scores of each fold."""

from typing import NamedTuple

import numpy as np

from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.comparison import Comparison
from surveyrisk.stats.fold_tests import compute_corrected_t
from surveyrisk.stats.metrics import get_direction


class SignificanceResult(NamedTuple):
    difference: float
    t: float
    p: float
    result: str
    """Win, tie or loss at the 5% level; 'untested' with fewer than two folds."""


def run_corrected_test(candidate: Assessment, reference: Assessment, metric: str) -> SignificanceResult:
    """Return the corrected resampled t-test of the paired differences by fold."""
    assert reference.cross_validation
    differences = (candidate.scores.by_fold[metric] - reference.scores.by_fold[metric]).dropna()
    if len(differences) < 2:
        return SignificanceResult(differences.mean(), np.nan, np.nan, "untested")
    test_train_ratio = np.mean(
        [len(fold.test) / len(fold.train) for fold in reference.cross_validation.folds]
    )
    t, p = compute_corrected_t(differences.to_numpy(), float(test_train_ratio))
    return SignificanceResult(
        differences.mean(), t, p, "tie" if p >= 0.05 else "win" if get_direction(metric) * t > 0 else "loss"
    )


def find_reference(candidate: Assessment, comparison: Comparison, name: str | None) -> Assessment | None:
    """Return the assessment to test `candidate` against, or None if it could not be fitted.

    That is the candidate called `name`, else the model `name` with the same steps, else that model with any steps.
    Without a `name` it is the baseline.
    """
    if name is None:
        has_baseline = any(assessment.baseline for assessment in comparison.assessments.values())
        is_baseline = has_baseline or candidate.candidate.model.name == "logistic"
        return candidate.baseline or (candidate if is_baseline else None)

    def get_steps(assessment: Assessment) -> object:
        return assessment.candidate.model_dump(exclude={"model", "label"})

    same_model = [
        assessment
        for assessment in comparison.assessments.values()
        if assessment.candidate.model.name == name
    ]
    same_steps = [assessment for assessment in same_model if get_steps(assessment) == get_steps(candidate)]
    return comparison.assessments.get(name) or next(iter(same_steps + same_model), None)

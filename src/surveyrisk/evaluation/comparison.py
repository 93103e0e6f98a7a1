"""Comparison of several candidates on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.data.sample import Sample
from surveyrisk.data.splits import make_folds
from surveyrisk.errors import InputError
from surveyrisk.evaluation.assessment import Assessment, assess_results
from surveyrisk.evaluation.scores import METRIC_LABELS, Estimate
from surveyrisk.stats.metrics import MetricAccumulator, get_direction
from surveyrisk.stats.replicates import (
    DEFAULT_REPLICATE_COUNT,
    compute_percentile_interval,
    generate_replicate_multipliers,
)
from surveyrisk.training.cross_validation import CrossValidationResult, cross_validate_candidates
from surveyrisk.training.task_runner import TaskRunner


@dataclass(frozen=True, eq=False)
class Comparison:
    assessments: dict[str, Assessment]
    """The candidates that could be fitted, by name, in the order given."""
    failures: dict[str, str]
    """The error message of each candidate that could not be fitted."""
    axes: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each candidate of a study's grid, the label of its choice in each group."""

    def rank_assessments(self, metric: str = "log_loss") -> list[Assessment]:
        """Return the assessments from the best `metric` to the worst. An undefined metric comes last."""
        values = {
            name: get_direction(metric) * assessment.scores.values[metric]
            for name, assessment in self.assessments.items()
        }
        order = pd.Series(values).sort_values(ascending=False, kind="stable")
        return [self.assessments[name] for name in order.index]

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each candidate: `model`, then the pooled value of each metric."""
        rows = [{"model": name} | assessment.scores.values for name, assessment in self.assessments.items()]
        return pd.DataFrame(rows, columns=["model", *METRIC_LABELS])

    def tabulate_differences(self, reference: Assessment, metric: str) -> pd.DataFrame:
        """Return each other candidate's paired difference from `reference`, with its interval and verdict."""
        rows = [
            (
                assessment.name,
                *assessment.scores.compute_difference(reference.scores, metric),
                assessment.scores.compare_with(reference.scores, metric),
            )
            for assessment in self.rank_assessments(metric)
            if assessment is not reference
        ]
        return pd.DataFrame(rows, columns=["model", "difference", "low", "high", "verdict"])

    def correct_selection_bias(self, metric: str) -> Estimate:
        """Return the best candidate's `metric`, corrected for selection bias.

        Each bootstrap replicate selects its own best candidate, which is scored on the out-of-bag clusters
        (Tsamardinos, Greasidou and Borboudakis, "Bootstrapping the out-of-sample predictions for efficient and
        accurate cross-validation").
        """
        assessments = list(self.assessments.values())
        first = assessments[0]
        accumulators = []
        for assessment in assessments:
            risks, threshold = assessment.risks, assessment.scores.threshold
            accumulators.append(
                MetricAccumulator(risks.y, risks.risk, risks.weight, threshold, risks.cluster)
            )
        cluster_stratum, is_ranking = first.risks.design.cluster_stratum, metric in ("auroc", "auprc")
        size = np.bincount(cluster_stratum)[cluster_stratum, None]
        out_of_bag_probability = np.where(size == 1, 0.5, (1 - 1 / size) ** (size - 1))
        blocks = []
        for multipliers in generate_replicate_multipliers(
            cluster_stratum, first.seed, row_count=len(first.risks.risk)
        ):
            factors = (multipliers == 0) / out_of_bag_probability
            blocks.append(
                [accumulator.compute_replicates(factors, is_ranking)[metric] for accumulator in accumulators]
            )
        out_of_bag = np.hstack(blocks)
        in_bag = get_direction(metric) * np.array(
            [assessment.scores.replicates[metric] for assessment in assessments]
        )
        selected = out_of_bag[np.nan_to_num(in_bag, nan=-np.inf).argmax(axis=0), np.arange(in_bag.shape[1])]
        return Estimate(float(pd.Series(selected).mean()), *compute_percentile_interval(selected))


def compare_candidates(
    sample: Sample,
    candidates: Sequence[Candidate],
    validation: Validation,
    threshold: float = 0.2,
    seed: int = 0,
    runner: TaskRunner | None = None,
    baseline: Candidate | None = None,
    replicates: int = DEFAULT_REPLICATE_COUNT,
    title: str = "Validating",
) -> Comparison:
    """Return the candidates' cross-validated scores on shared folds. Raise only if none of them can be fitted.

    `baseline` is fitted too, unless a candidate is equivalent to it. `title` labels the progress display.
    """
    names = [candidate.name for candidate in candidates]
    if duplicates := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two candidates are named '{duplicates[0]}'. Set a different label on one.")
    equivalent = next(
        (candidate for candidate in candidates if baseline and candidate.is_equivalent_to(baseline)), None
    )
    all_candidates = [*candidates, *([baseline] if baseline and not equivalent else [])]
    results = cross_validate_candidates(
        sample, all_candidates, make_folds(sample, validation, seed), seed, runner, title
    )
    fitted = [result for result in results[: len(names)] if isinstance(result, CrossValidationResult)]
    failures = {
        name: result for name, result in zip(names, results, strict=False) if isinstance(result, Exception)
    }
    if not fitted:
        raise failures[names[0]]
    baseline_result = results[all_candidates.index(equivalent or baseline)] if baseline else None
    assessments = assess_results(
        fitted,
        baseline_result if isinstance(baseline_result, CrossValidationResult) else None,
        validation,
        threshold,
        seed,
        replicates,
    )
    return Comparison(
        {assessment.name: assessment for assessment in assessments},
        {name: str(error) for name, error in failures.items()},
    )


def create_logistic_baseline(candidate: Candidate) -> Candidate:
    """Return logistic regression on every predictor, with no other step, on the inner folds of `candidate`."""
    return Candidate.from_options("logistic", search=candidate.search.model_dump())

"""A model's risks and scores with its baseline's: the input of reports and tracked runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.data.sample import Sample
from surveyrisk.evaluation.scores import Scores, score_predictions
from surveyrisk.stats.replicates import DEFAULT_REPLICATE_COUNT
from surveyrisk.training.cross_validation import CrossValidationResult
from surveyrisk.training.predictions import OutOfFoldPredictions


@dataclass(frozen=True, eq=False)
class Assessment:
    candidate: Candidate
    risks: OutOfFoldPredictions
    scores: Scores
    pipelines: dict[int, Pipeline]
    """By fold, the pipeline that made that fold's risks."""
    seed: int
    validation: Validation | None = None
    """None, as is `validated`, for a saved model that is scored on other data."""
    cross_validation: CrossValidationResult | None = None
    baseline: Assessment | None = None
    """Plain logistic regression on the same rows; None if this is the baseline."""
    prevalence_scores: Scores | None = None
    """The scores of giving every row the prevalence of the rows that its model was trained on."""
    update: str = ""
    """Sentences on how a model that was trained earlier was updated on these rows."""

    @property
    def name(self) -> str:
        return self.candidate.name

    @property
    def sample(self) -> Sample:
        return self.risks.sample

    @property
    def beats_prevalence(self) -> bool:
        """Whether its log loss is clearly below the bare prevalence's or, for a score, its AUROC clearly above 0.5."""
        if self.candidate.gives_scores:
            return self.scores["auroc"].low > 0.5
        return self.prevalence_scores is None or self.scores.compare_with(self.prevalence_scores) == "better"

    def build_metrics(self) -> dict[str, dict[str, Any]]:
        """Return the contents of metrics.json."""
        metrics = self.scores.to_dict(self.baseline.scores if self.baseline else None)
        if self.prevalence_scores:
            for name in ("log_loss", "brier"):
                difference = self.scores.compute_difference(self.prevalence_scores, name)
                metrics[name]["prevalence_baseline"] = self.prevalence_scores.values[name]
                metrics[name]["prevalence_difference"] = difference.to_dict()
        return metrics


def predict_prevalence(result: CrossValidationResult) -> OutOfFoldPredictions:
    """Return the risks of a model with no predictor: in each fold, the weighted prevalence of its training rows."""
    sample, folds = result.sample, result.folds
    prevalences = [np.average(sample.y[fold.train], weights=sample.weight[fold.train]) for fold in folds]
    return replace(result.risks, risk=np.repeat(prevalences, [len(fold.test) for fold in folds]))


def assess_results(
    results: Sequence[CrossValidationResult],
    baseline: CrossValidationResult | None,
    validation: Validation,
    threshold: float,
    seed: int,
    replicates: int = DEFAULT_REPLICATE_COUNT,
) -> list[Assessment]:
    """Return an assessment of each result, all on one set of replicate weights. `baseline` may be among `results`."""
    distinct_results = list(dict.fromkeys([*results, *([baseline] if baseline else [])]))
    all_risks = [predict_prevalence(results[0]), *(result.risks for result in distinct_results)]
    prevalence_scores, *model_scores = score_predictions(all_risks, threshold, seed, replicates)
    scores = dict(zip(distinct_results, model_scores, strict=True))

    def build_assessment(result: CrossValidationResult, reference: Assessment | None) -> Assessment:
        pipelines = {fold.number: fit.pipeline for fold, fit in zip(result.folds, result.fits, strict=True)}
        return Assessment(
            result.candidate,
            result.risks,
            scores[result],
            pipelines,
            seed,
            validation,
            result,
            reference,
            prevalence_scores,
        )

    baseline_assessment = build_assessment(baseline, None) if baseline else None
    return [
        baseline_assessment
        if baseline_assessment and result is baseline
        else build_assessment(result, baseline_assessment)
        for result in results
    ]

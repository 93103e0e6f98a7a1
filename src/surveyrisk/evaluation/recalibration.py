"""Recalibration of a saved model's log odds to new data: a new intercept, or a new intercept and slope.

Steyerberg et al., "Validation and updating of predictive logistic regression models: a study on sample size and
shrinkage". Whether to refit the slope is chosen inside each fold, so the held-out scores include that choice.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.pipeline import Pipeline

from surveyrisk.config.recalibrate import Method
from surveyrisk.config.validation import Validation
from surveyrisk.data.sample import Sample
from surveyrisk.data.splits import make_folds, make_inner_folds
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.scores import score_predictions
from surveyrisk.models.card import Recalibration
from surveyrisk.models.ensembles import Stack, to_log_odds
from surveyrisk.models.saved import SavedModel, describe_rows
from surveyrisk.stats.calibration_intercept import fit_intercept
from surveyrisk.stats.folds import normalize_weights
from surveyrisk.stats.logistic import FitStatus, fit_logistic
from surveyrisk.stats.metrics import compute_log_losses, find_best_threshold
from surveyrisk.training.predictions import OutOfFoldPredictions

VALIDATION = Validation()


@dataclass(frozen=True)
class Coefficients:
    """The new log odds are `intercept` plus `slope` times the old."""

    intercept: float
    slope: float = 1.0

    def convert_log_odds(self, log_odds: np.ndarray) -> np.ndarray:
        """Return the recalibrated risks."""
        return expit(self.intercept + self.slope * log_odds)

    def wrap_pipeline(self, pipeline: Pipeline) -> Pipeline:
        """Return `pipeline` with its last step inside a stack of one member, which applies the coefficients."""
        stack = Stack({"parent": pipeline[-1]})
        stack.weights_, stack.intercept_ = np.array([self.slope]), self.intercept
        return Pipeline([*pipeline.steps[:-1], ("model", stack)])


def fit_coefficients(
    log_odds: np.ndarray, y: np.ndarray, weight: np.ndarray, has_slope: bool
) -> Coefficients:
    """Return the weighted maximum-likelihood coefficients.

    The slope stays 1 if it has no positive estimate: a negative one would reverse the model's ranking.
    """
    if has_slope:
        fit = fit_logistic(log_odds[:, None], y, normalize_weights(weight))
        if fit.status is FitStatus.CONVERGED and fit.coefficients[1] > 0:
            return Coefficients(*map(float, fit.coefficients))
    return Coefficients(fit_intercept(log_odds, y, weight))


def choose_coefficients(log_odds: np.ndarray, sample: Sample, method: Method, seed: int) -> Coefficients:
    """Return the coefficients on all of `sample`. For `method` 'auto', they have a slope if it lowers the log loss on
    held-out clusters."""
    y, weight = sample.y, sample.weight
    if method != "auto":
        return fit_coefficients(log_odds, y, weight, has_slope=method == "slope")
    folds = make_inner_folds(sample, VALIDATION.kind, VALIDATION.folds, seed, max_rows=len(sample))

    def compute_held_out_loss(has_slope: bool) -> float:
        loss = 0.0
        for fold in folds:
            coefficients = fit_coefficients(
                log_odds[fold.train], y[fold.train], weight[fold.train], has_slope
            )
            risk = coefficients.convert_log_odds(log_odds[fold.test])
            loss += weight[fold.test] @ compute_log_losses(y[fold.test], risk)
        return loss

    return fit_coefficients(log_odds, y, weight, min((False, True), key=compute_held_out_loss))


def recalibrate_model(
    parent: SavedModel, parent_assessment: Assessment, method: Method, parent_uri: str | None
) -> tuple[SavedModel, Assessment]:
    """Return `parent` recalibrated on all the rows of `parent_assessment`, and its assessment on held-out clusters.

    Both assessments share their replicate weights, so their scores can be compared in pairs.
    """
    sample, seed, threshold = (
        parent_assessment.sample,
        parent_assessment.seed,
        parent_assessment.scores.threshold,
    )
    log_odds = to_log_odds(parent_assessment.risks.risk)

    def fit_rows(index: np.ndarray) -> tuple[Coefficients, float]:
        """Return the coefficients and the tuned threshold from the rows at `index`."""
        rows = replace(sample, predictors=sample.predictors[[]], extras=pd.DataFrame()).take(index)
        coefficients = choose_coefficients(log_odds[index], rows, method, seed)
        return coefficients, find_best_threshold(
            rows.y, coefficients.convert_log_odds(log_odds[index]), rows.weight
        )

    row_index, fold_number = np.arange(len(sample)), np.empty(len(sample), int)
    (risk, prevalence, tuned_threshold), pipelines = np.empty((3, len(sample))), {}
    for fold in make_folds(sample, VALIDATION, seed):
        coefficients, tuned_threshold[fold.test] = fit_rows(fold.train)
        risk[fold.test], fold_number[fold.test] = (
            coefficients.convert_log_odds(log_odds[fold.test]),
            fold.number,
        )
        prevalence[fold.test] = np.average(sample.y[fold.train], weights=sample.weight[fold.train])
        pipelines[fold.number] = coefficients.wrap_pipeline(parent.pipeline)
    predictions = OutOfFoldPredictions(sample, row_index, fold_number, risk, tuned_threshold)
    scores, prevalence_scores = score_predictions(
        [predictions, replace(predictions, risk=prevalence)], threshold, seed
    )
    model = _create_model(parent, sample, *fit_rows(row_index), threshold, parent_uri)
    return model, replace(
        parent_assessment,
        candidate=parent_assessment.candidate.with_changes(
            label=model.card.name, balance={"recalibrate": True}
        ),
        risks=predictions,
        scores=scores,
        pipelines=pipelines,
        validation=VALIDATION,
        prevalence_scores=prevalence_scores,
    )


def _create_model(
    parent: SavedModel,
    sample: Sample,
    coefficients: Coefficients,
    tuned_threshold: float,
    threshold: float,
    parent_uri: str | None,
) -> SavedModel:
    card = parent.card
    name = card.name if card.recalibrations else f"{card.name} recalibrated"
    recalibration = Recalibration(
        parent=parent_uri, parent_dataset=card.dataset, parent_rows=card.rows, **vars(coefficients)
    )
    changes = describe_rows(sample) | {
        "simulated": card.simulated or sample.simulated,
        "threshold": threshold,
        "tuned_threshold": tuned_threshold,
        "gives_scores": False,
        "name": name,
        "candidate": card.candidate.with_changes(label=name, balance={"recalibrate": True}),
        "profiles": parent.profiles,
        "recalibrations": [*card.recalibrations, recalibration],
        "checksums": {},
    }
    return SavedModel(coefficients.wrap_pipeline(parent.pipeline), card.model_copy(update=changes))

"""The effect of the penalty on ridge, lasso and elastic-net models."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.pipeline import Pipeline

from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.models.ensembles import iter_components
from surveyrisk.models.linear import Linear, fit_penalized_logistic
from surveyrisk.report.items import ReportItem, SectionParts
from surveyrisk.report.plots.regularisation import plot_coefficient_paths, plot_validation_curves
from surveyrisk.stats.folds import normalize_weights
from surveyrisk.studies.experiments import ExperimentContext
from surveyrisk.training.cross_validation import CrossValidationResult

MAX_FOLD_COUNT = 10
"""The validation curve uses at most this many folds, because each needs a whole path of fits."""


def compute_regularisation_paths(
    context: ExperimentContext, models: Sequence[str], points: int = 20
) -> SectionParts:
    """Return each model's coefficients and held-out error at `points` values of log lambda.

    Lambda is defined as in glmnet: the penalty is added to the mean log loss.
    """
    results = [context.get_assessment(name).cross_validation for name in models]
    coefficients, errors = [], []
    for result in filter(None, results):
        pipeline = context.fit_all_rows(result.candidate).pipeline
        matrix, terms, l1_ratio = _build_design_matrix(pipeline, result.sample)
        lambdas = _build_lambda_grid(matrix, result.sample, l1_ratio, points)
        betas = _fit_path(matrix, result.sample, l1_ratio, lambdas)[:, 1:]
        index = pd.MultiIndex.from_product(
            [[result.candidate.name], np.log(lambdas)], names=["model", "log_lambda"]
        )
        coefficients.append(
            pd.DataFrame(betas, index, terms).melt(
                var_name="term", value_name="coefficient", ignore_index=False
            )
        )
        errors.append(
            _cross_validate_path(result, lambdas)
            .assign(terms=np.count_nonzero(betas, axis=1))
            .set_axis(index)
        )
    curve = pd.concat(errors).reset_index()
    marked_penalties = pd.concat(
        [_select_penalties(model_curve) for _, model_curve in curve.groupby("model", sort=False)]
    )
    path_caption = (
        "Regularisation paths, from all rows. Numbers are standardised, and each category has its own term."
    )
    curve_caption = (
        "Held-out mean squared error (the Brier score), ± one standard error over the folds. The dashed "
        "line marks the least error, and the dotted one the strongest penalty within one standard error of "
        "it."
    )
    note = (
        "These only describe the curves: each fold's model chose its own penalty, on its own training rows."
    )
    plot_curves = partial(plot_validation_curves, marked_penalties=marked_penalties)
    return [
        ReportItem("paths", path_caption, pd.concat(coefficients).reset_index(), plot_coefficient_paths),
        ReportItem("validation_curve", curve_caption, curve, plot_curves),
        ReportItem(
            "lambda", f"The marked penalties, and the terms that they leave. {note}", marked_penalties
        ),
    ]


def _build_design_matrix(pipeline: Pipeline, sample: Sample) -> tuple[np.ndarray, list[str], float]:
    """Return the design matrix of `sample` for the fitted learner, its column labels, and the learner's `l1_ratio`."""
    steps, learner, _ = next(iter_components(pipeline))
    if not isinstance(learner, Linear):
        raise InputError("regularisation paths need a linear model, such as ridge, lasso or elastic_net.")
    X = sample.predictors
    for step in steps:
        X = step.transform(X)
    terms = [
        sample.get_label(name) + ("" if level is None else f": {level or '(blank)'}")
        for name, level in learner.one_hot_.columns_
    ]
    return learner.one_hot_.transform(X), terms, (learner.params or {}).get("l1_ratio", 0.0)


def _build_lambda_grid(matrix: np.ndarray, sample: Sample, l1_ratio: float, point_count: int) -> np.ndarray:
    """Return decreasing lambdas, starting where every coefficient is 0 (for ridge, nearly 0)."""
    residual = normalize_weights(sample.weight) * (sample.y - np.average(sample.y, weights=sample.weight))
    max_gradient = max(np.abs(residual @ matrix).max() / len(sample), 1e-6)
    return np.geomspace(1.001 * max_gradient / max(l1_ratio, 0.01), max_gradient / 1000, point_count)


def _fit_path(matrix: np.ndarray, sample: Sample, l1_ratio: float, lambdas: np.ndarray) -> np.ndarray:
    """Return a row per lambda: the intercept, then the coefficients."""
    weight = normalize_weights(sample.weight)
    return np.array(
        [
            fit_penalized_logistic(matrix, sample.y, weight, penalty * len(sample), l1_ratio)
            for penalty in lambdas
        ]
    )


def _cross_validate_path(result: CrossValidationResult, lambdas: np.ndarray) -> pd.DataFrame:
    """Return the mean held-out Brier score and its standard error for each lambda.

    Each fold uses the predictors that were selected on its own training rows.
    """
    errors = []
    for fold, fit in zip(result.folds[:MAX_FOLD_COUNT], result.fits, strict=False):
        train, test = result.sample.take(fold.train), result.sample.take(fold.test)
        matrix, _, l1_ratio = _build_design_matrix(fit.pipeline, train)
        betas = _fit_path(matrix, train, l1_ratio, lambdas)
        risks = expit(betas[:, :1] + betas[:, 1:] @ _build_design_matrix(fit.pipeline, test)[0].T)
        errors.append(np.average((risks - test.y) ** 2, axis=1, weights=test.weight))
    by_fold = pd.DataFrame(errors)
    return pd.DataFrame({"brier": by_fold.mean(), "se": by_fold.sem().fillna(0)})


def _select_penalties(curve: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `curve` with the minimum error, and with the largest penalty within one standard error."""
    best_index = curve["brier"].idxmin()
    one_se_index = (curve["brier"] <= curve.loc[best_index, ["brier", "se"]].sum()).idxmax()
    marked = curve.loc[[best_index, one_se_index]].assign(rule=["least error", "one standard error"])
    return marked[["model", "rule", "log_lambda", "brier", "terms"]]

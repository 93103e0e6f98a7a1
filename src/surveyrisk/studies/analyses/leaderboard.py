"""Analyses that apply to any experiment: metrics, curves, significance tests and tuned hyperparameters."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from surveyrisk.errors import InputError
from surveyrisk.evaluation.comparison import Comparison
from surveyrisk.evaluation.scores import METRIC_LABELS
from surveyrisk.evaluation.significance import find_reference, run_corrected_test
from surveyrisk.report.items import ReportItem, SectionParts
from surveyrisk.report.plots import charts
from surveyrisk.report.plots.model_scores import plot_fold_scores
from surveyrisk.stats import fold_tests
from surveyrisk.stats.metrics import get_direction
from surveyrisk.studies.experiments import ExperimentContext

DEFAULT_METRICS = ("log_loss", "auroc", "auprc", "f2")
THRESHOLD_METRICS = {"f2", "f1", "sensitivity", "specificity", "ppv", "accuracy", "flagged"}


def tabulate_metrics(
    context: ExperimentContext, metrics: Sequence[str] = DEFAULT_METRICS, order: str | None = None
) -> SectionParts:
    """Return the pooled `metrics` with 95% confidence intervals, sorted best first by the metric `order` if given."""
    comparison = context.comparison
    rows = [
        {"model": assessment.name} | {METRIC_LABELS[metric]: assessment.scores[metric] for metric in metrics}
        for assessment in (comparison.rank_assessments(order) if order else comparison.assessments.values())
    ]
    caption = f"Held-out performance, weighted, with 95% intervals.{_describe_threshold(comparison, metrics)}"
    return [ReportItem("metrics", caption, pd.DataFrame(rows))]


def summarize_fold_scores(
    context: ExperimentContext, metrics: Sequence[str] = DEFAULT_METRICS
) -> SectionParts:
    """Return each metric's mean and standard deviation over the folds."""
    by_metric = {
        METRIC_LABELS[metric]: _collect_fold_scores(context.comparison, metric) for metric in metrics
    }
    cells = {label: scores.apply(_format_mean_and_sd) for label, scores in by_metric.items()}
    caption = f"Mean ± standard deviation over the folds, weighted.{_describe_threshold(context.comparison, metrics)}"
    return [ReportItem("mean_and_sd", caption, pd.DataFrame(cells).rename_axis("model").reset_index())]


def tabulate_differences(
    context: ExperimentContext, metric: str = "log_loss", reference: str | None = None
) -> SectionParts:
    """Return the paired differences in `metric` from the candidate named `reference` (default: the best)."""
    comparison = context.comparison
    reference_assessment = (
        context.get_assessment(reference) if reference else comparison.rank_assessments(metric)[0]
    )
    table = comparison.tabulate_differences(reference_assessment, metric)
    if table.empty:
        return []
    label = f"{METRIC_LABELS[metric]} minus that of {reference_assessment.name}"
    better_side = "Above" if get_direction(metric) > 0 else "Below"
    caption = f"{label}, with paired 95% intervals. {better_side} 0 is better."
    plot = partial(charts.plot_intervals, label="model", value="difference", xlabel=label, reference=0)
    verdict_caption = "A model is better or worse only when its paired interval leaves out 0."
    return [
        ReportItem(f"{metric}_differences", caption, table, plot),
        ReportItem(f"{metric}_verdicts", verdict_caption, table),
    ]


def compute_curves(
    context: ExperimentContext, models: Sequence[str] = (), max_count: int = 6, precision: bool = True
) -> SectionParts:
    """Return the ROC curves of `models` (default: the best `max_count` by AUROC).

    With `precision`, their precision-recall curves follow.
    """
    comparison = context.comparison
    assessments = [context.get_assessment(name) for name in models] or comparison.rank_assessments("auroc")[
        :max_count
    ]
    items = charts.build_curve_items({assessment.name: assessment.risks for assessment in assessments})
    return list(items if precision else items[:1])


def tabulate_fold_scores(context: ExperimentContext, metric: str = "auroc") -> SectionParts:
    """Return each candidate's `metric` in each fold, shown as a box plot."""
    scores = _require_fold_scores(context.comparison, metric)
    plot = partial(plot_fold_scores, xlabel=METRIC_LABELS[metric])
    table = scores.T.add_prefix("fold ").rename_axis("model").reset_index()
    return [
        ReportItem(
            f"{metric}_by_fold", f"{METRIC_LABELS[metric]} in each of the {len(scores)} folds.", table, plot
        )
    ]


def run_anova(context: ExperimentContext, metric: str = "auroc") -> SectionParts:
    """Return a one-way ANOVA of the fold scores, with Bonferroni post-hoc tests."""
    scores = _require_fold_scores(context.comparison, metric, min_model_count=2)
    fold_count, model_count = scores.shape
    statistic, p = fold_tests.compute_anova(scores)
    pairs = fold_tests.compute_bonferroni_tests(scores).sort_values("p", kind="stable")
    return [
        f"One-way ANOVA of {METRIC_LABELS[metric]} over {fold_count} folds: "
        f"F({model_count - 1}, {model_count * (fold_count - 1)}) = {statistic:.2f}, "
        f"p {'< 0.001' if p < 0.001 else f'= {p:.3f}'}. After Bonferroni's correction, "
        f"{(pairs['p'] < 0.05).sum()} of {len(pairs)} pairs differ at the 5% level. The test treats the folds as "
        "independent and unpaired, which they are not, so it is the paired intervals that decide.",
        ReportItem(f"{metric}_anova", "The ANOVA.", pd.DataFrame({"F": [statistic], "p": [p]})),
        ReportItem(
            f"{metric}_post_hoc", f"Bonferroni post-hoc tests of mean {METRIC_LABELS[metric]}.", pairs
        ),
    ]


def run_corrected_t_tests(
    context: ExperimentContext, metric: str = "log_loss", reference: str | None = None
) -> SectionParts:
    """Return the corrected resampled t-test of each candidate against `reference` (default: the best).

    Each result is win, tie or loss. If `reference` is a model's name, it means that model with the same
    preprocessing steps as the candidate under test.
    """
    comparison = context.comparison
    reference = reference or comparison.rank_assessments(metric)[0].name
    rows = []
    for name, scores in _require_fold_scores(comparison, metric, min_model_count=2).items():
        assessment = comparison.assessments[name]
        reference_assessment = find_reference(assessment, comparison, reference) or context.get_assessment(
            reference
        )
        if reference_assessment is not assessment:
            rows.append((name, scores.mean(), *run_corrected_test(assessment, reference_assessment, metric)))
    qualifier = "" if reference in comparison.assessments else " with the same steps"
    caption = f"Corrected resampled t-test of {METRIC_LABELS[metric]} against {reference}{qualifier}, at the 5% level."
    table = pd.DataFrame(rows, columns=["model", "mean", "difference", "t", "p", "result"])
    return [ReportItem(f"{metric}_corrected_t", caption, table)]


def summarize_hyperparameters(context: ExperimentContext) -> SectionParts:
    """Return the median and range over the folds of each learner's tuned hyperparameters."""
    fold_values: dict[tuple[str, str], dict[int, Any]] = {}
    searched = set()
    for assessment in context.comparison.assessments.values():
        for fold_index, fit in enumerate(
            assessment.cross_validation.fits if assessment.cross_validation else ()
        ):
            searched |= {(trial["model"], name) for trial in fit.trials for name in trial}
            for learner, params in fit.params.items():
                for name, value in params.items():
                    fold_values.setdefault((learner, name), {}).setdefault(fold_index, value)
    rows = [
        (learner, name, *_format_median_and_range(pd.Series(values)))
        for (learner, name), values in fold_values.items()
        if (learner, name) in searched or len({str(value) for value in values.values()}) > 1
    ]
    if not rows:
        raise InputError("no hyperparameter was tuned.")
    table = pd.DataFrame(rows, columns=["model", "parameter", "median", "range"])
    return [ReportItem("parameters", "The settings that were tuned, over the folds.", table)]


def _collect_fold_scores(comparison: Comparison, metric: str) -> pd.DataFrame:
    """Return `metric` with a row per fold and a column per candidate."""
    return pd.DataFrame(
        {name: assessment.scores.by_fold[metric] for name, assessment in comparison.assessments.items()}
    )


def _require_fold_scores(comparison: Comparison, metric: str, min_model_count: int = 1) -> pd.DataFrame:
    """Return the scores of the folds in which `metric` is defined. Raise InputError if too few remain to compare."""
    scores = _collect_fold_scores(comparison, metric).dropna()
    if len(scores) < 2 or scores.shape[1] < min_model_count:
        raise InputError(
            f"tests over folds need two candidates, and two folds in which {METRIC_LABELS[metric]} is defined."
        )
    return scores


def _format_mean_and_sd(scores: pd.Series) -> str:
    if not scores.count():
        return "undefined"
    return f"{scores.mean():.3f}" + (f" ± {scores.std():.3f}" if scores.count() > 1 else "")


def _format_median_and_range(values: pd.Series) -> tuple[str, str]:
    """Return the median and range of numbers, or the mode and distinct values of anything else."""
    if values.dtype.kind in "if":
        return f"{values.median():.4g}", f"{values.min():.4g} to {values.max():.4g}"
    return str(values.mode()[0]), ", ".join(values.astype(str).unique())


def _describe_threshold(comparison: Comparison, metrics: Sequence[str]) -> str:
    """Return a sentence on the threshold, or '' if none of `metrics` depends on it."""
    threshold = next(iter(comparison.assessments.values())).scores.threshold
    return f" A row is flagged above {threshold:g}." if THRESHOLD_METRICS & set(metrics) else ""

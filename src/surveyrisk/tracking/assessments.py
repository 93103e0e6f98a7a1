"""Logging an assessed model, and the candidates of a comparison, to MLflow runs."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low, mode
from typing import Any

import numpy as np

from surveyrisk.config.train import ScoringSettings, TrainSettings
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.comparison import Comparison
from surveyrisk.tracking.links import get_run_page
from surveyrisk.tracking.questions import Question
from surveyrisk.tracking.records import VersionRecord
from surveyrisk.tracking.runs import DESCRIPTION_TAG, Run
from surveyrisk.tracking.trials import log_trials
from surveyrisk.training.fitting import Fit

HEADLINE_METRICS = ("log_loss", "auroc", "auprc", "f2")


def collect_metrics(assessment: Assessment) -> dict[str, float]:
    """Return the scores, and the threshold at which they were computed."""
    return {**assessment.scores.values, "threshold": assessment.scores.threshold}


def log_assessment(run: Run, assessment: Assessment, final_trials: Sequence[dict[str, Any]] = ()) -> None:
    """Log the metrics, tags, trials and dataset. Every run gets the same metric names, so any two compare."""
    sample, scores, result = assessment.sample, assessment.scores, assessment.cross_validation
    metrics = collect_metrics(assessment)
    for name in HEADLINE_METRICS:
        _, metrics[f"uncertainty/{name}_low"], metrics[f"uncertainty/{name}_high"] = scores[name]
    if baseline := assessment.baseline:
        for name in ("log_loss", "auroc"):
            metrics[f"minus_baseline/{name}"] = scores.compute_difference(baseline.scores, name).value
    if prevalence_scores := assessment.prevalence_scores:
        metrics["minus_prevalence/log_loss"] = scores.compute_difference(prevalence_scores, "log_loss").value
    tags, params = {"model": assessment.name, "event": sample.event, "data": sample.fingerprint}, {}
    if result:
        tags["folds"], params["tuned"] = result.folds_key, _summarize_params(result.fits)
        log_trials(run, result.trials, final_trials, assessment.candidate.search.metric)
    run.log_batch(metrics, params, tags)
    run.log_sample(sample, "training" if assessment.validation else "evaluation")


def log_candidates(
    run: Run, settings: TrainSettings, comparison: Comparison, winner: Assessment
) -> Run | None:
    """Log a child run for each candidate, including those that failed, and return the winner's."""
    winner_run = None
    report_page = get_run_page(run.address.experiment_id, run.id, "report.html")
    description = f"A candidate of a comparison. [Open the comparison's report](#/{report_page})."
    for name, assessment in comparison.assessments.items():
        tags = {"winner": str(assessment is winner).lower(), DESCRIPTION_TAG: description}
        with run.start_child(name, tags) as child:
            child.log_settings("train", _create_train_settings(settings, assessment))
            log_assessment(child, assessment)
            if assessment.cross_validation:
                child.duration = sum(fit.seconds for fit in assessment.cross_validation.fits)
        if assessment is winner:
            winner_run = child
    for name, reason in comparison.failures.items():
        with run.start_child(name, {"model": name, DESCRIPTION_TAG: reason}) as child:
            child.final_status, child.duration = "FAILED", 0
    return winner_run


def create_version_record(assessment: Assessment, question: Question) -> VersionRecord:
    result, validation, sample = assessment.cross_validation, assessment.validation, assessment.sample
    is_split_by_row = validation is not None and validation.kind == "rows"
    return VersionRecord(
        model=assessment.name,
        log_loss=float(assessment.scores.values["log_loss"]),
        data=sample.fingerprint,
        folds=result.folds_key if result else "recalibration",
        splits_clusters=is_split_by_row and len(np.unique(sample.fold_group)) < len(sample),
        beats_prevalence=bool(assessment.beats_prevalence),
        question=question.digest,
    )


def replace_candidate[Settings: ScoringSettings](settings: Settings, assessment: Assessment) -> Settings:
    """Return `settings` with the candidate of `assessment` in place of their own."""
    return settings.model_copy(update=dict(assessment.candidate))


def _create_train_settings(settings: TrainSettings, assessment: Assessment) -> TrainSettings:
    """Return the settings of the `train` command that scores one candidate of a comparison as that did."""
    values = {name: value for name, value in settings if name in TrainSettings.model_fields}
    values |= {"validation": assessment.validation, "threshold": assessment.scores.threshold}
    values |= {"registered": False, "output": None}
    return replace_candidate(TrainSettings.model_construct(**values), assessment)


def _summarize_params(fits: Sequence[Fit]) -> dict[str, Any]:
    """Return each learner's hyperparameters over the folds: the median of a number, or else the commonest value."""
    values = defaultdict(list)
    for fit in fits:
        for learner, params in fit.params.items():
            for name, value in params.items():
                values[f"{learner}.{name}"].append(value)
    return {
        name: median_low(series)
        if all(isinstance(value, int | float) for value in series)
        else mode(map(str, series))
        for name, series in values.items()
    }

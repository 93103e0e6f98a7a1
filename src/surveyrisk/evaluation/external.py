"""External validation: a saved model, unchanged, on data that it was not developed on."""

from dataclasses import replace

import numpy as np
import pandas as pd

from surveyrisk.config.evaluate import EvaluateSettings
from surveyrisk.config.panel import AreaPeriods, PanelVariable
from surveyrisk.config.table import TableDataset, Variable
from surveyrisk.config.validation import Validation
from surveyrisk.data.load import load_sample
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.readers.cells import normalize_name
from surveyrisk.data.sample import Sample
from surveyrisk.data.splits import make_folds
from surveyrisk.data.survey.loader import load_frame
from surveyrisk.errors import InputError, abbreviate_list, format_argument
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.comparison import create_logistic_baseline
from surveyrisk.evaluation.scores import score_predictions
from surveyrisk.models.card import Card
from surveyrisk.models.input_checks import check_summaries
from surveyrisk.models.saved import SavedModel, describe_warnings
from surveyrisk.training.cross_validation import cross_validate
from surveyrisk.training.predictions import OutOfFoldPredictions
from surveyrisk.training.task_runner import TaskRunner

MAX_NAMED_PREDICTORS = 8


def load_external_sample(
    settings: EvaluateSettings, model: SavedModel, frame: pd.DataFrame | None = None
) -> Sample:
    """Return the dataset with the model's outcome and exactly its predictors, coded and checked as `predict` does.

    `frame`, if given, replaces the files of a table dataset.
    """
    dataset, card = settings.dataset, model.card
    model.check_predictor_names("absent", settings.absent)
    model.check_predictor_names("accept", settings.accept)
    if isinstance(dataset, TableDataset):
        dataset = _apply_training_coding(dataset, card)
    elif isinstance(dataset, AreaPeriods):  # The model's levels must not be pooled for being rare here.
        variables = card.coding.variables
        levels = {
            name: PanelVariable(codes=variables[name].levels) for name in variables if variables[name].levels
        }
        dataset = dataset.model_copy(update={"variables": levels | dataset.variables})
    if frame is None:
        sample = load_sample(dataset, settings.columns)
    else:
        assert isinstance(dataset, TableDataset)
        sample = load_frame(frame, dataset, settings.columns)
    if card.outcome in sample.outcomes.columns[1:]:
        sample = sample.select_outcome(card.outcome)
    if normalize_name(sample.event) != normalize_name(card.event) and not settings.same_outcome:
        raise InputError(
            f"the model predicts '{card.event}', but the event in {sample.name} is '{sample.event}'.\n"
            "Give the dataset the model's outcome, or add same_outcome=true if the two mean the same."
        )
    sample = _select_model_predictors(sample, card, settings.absent)
    predictors, marks, summaries = model.screen_predictors(sample.predictors)
    check_summaries(summaries, model.profiles, settings.accept)
    notes = describe_warnings(
        {}, {mark: int(row_mask.sum()) for mark, row_mask in marks.items() if row_mask.any()}
    )
    return replace(sample, predictors=predictors).add_notes(NoteKind.DATA, *notes)


def assess_saved_model(
    model: SavedModel, sample: Sample, threshold: float, seed: int, runner: TaskRunner
) -> tuple[Assessment, list[str]]:
    """Return the model's assessment beside logistic regression cross-validated on `sample`.

    If the sample is too small for that, there is no baseline, and the returned notes say why.
    """
    candidate = model.candidate.with_changes(predictors=None)  # `sample` has only those that it uses.
    row_count, logistic = len(sample), create_logistic_baseline(candidate)
    risk = model.pipeline.predict_proba(sample.predictors)[:, 1]
    thresholds = np.full(row_count, model.card.tuned_threshold)
    predictions = OutOfFoldPredictions(
        sample, np.arange(row_count), np.zeros(row_count, int), risk, thresholds
    )
    constant = replace(predictions, risk=np.full(row_count, model.card.prevalence))
    try:
        refit = cross_validate(
            sample, logistic, make_folds(sample, Validation(), seed), seed, runner, "Baseline"
        )
    except InputError as error:
        scores, prevalence_scores = score_predictions([predictions, constant], threshold, seed)
        baseline, notes = None, [f"there is no baseline: {error}"]
    else:
        scores, refit_scores, prevalence_scores = score_predictions(
            [predictions, refit.risks, constant], threshold, seed
        )
        logistic = logistic.with_changes(label="refitted logistic")
        baseline, notes = Assessment(logistic, refit.risks, refit_scores, {}, seed, Validation(), refit), []
    assessment = Assessment(candidate, predictions, scores, {0: model.pipeline}, seed)
    return replace(assessment, baseline=baseline, prevalence_scores=prevalence_scores), notes


def _apply_training_coding(dataset: TableDataset, card: Card) -> TableDataset:
    """Return `dataset` with the training rules for each column, under any rules that it states itself."""
    id_columns = {
        name for role in ("cluster", "stratum", "area", "period") for name in dataset.list_role_columns(role)
    }
    variables = dict(dataset.variables)
    for name, saved in card.coding.variables.items():
        if name not in id_columns or saved.kind == "category":
            overrides = variables.get(name, Variable()).model_dump(exclude_defaults=True)
            variables[name] = saved.model_copy(update=overrides)
    # The predictors passed the leakage checks in training.
    changes: dict[str, object] = {
        "variables": variables,
        "predictors": card.predictors,
        "allow": card.predictors,
    }
    if {card.outcome, dataset.outcome} <= dataset.outcomes.keys():
        changes["outcome"] = (
            card.outcome
        )  # It has its own denominator, whatever the recipe's default outcome is.
    return dataset.model_copy(update=changes)


def _select_model_predictors(sample: Sample, card: Card, absent: list[str]) -> Sample:
    """Return `sample` with the model's predictors; those in `absent` are missing in every row."""
    if missing := [name for name in card.predictors if name not in {*sample.predictors, *absent}]:
        names = abbreviate_list(missing, MAX_NAMED_PREDICTORS)
        raise InputError(
            f"{sample.name} has no values of {names}, which the model uses.\n"
            f"Add them, or score them as missing with {format_argument('absent', [*absent, *missing])}."
        )
    notes = [f"Scored as missing in every row: {', '.join(absent)}."] if absent else []
    predictors = sample.predictors.assign(**dict.fromkeys(absent, np.nan))[card.predictors]
    return replace(sample, predictors=predictors, labels=card.labels | sample.labels).add_notes(
        NoteKind.DATA, *notes
    )

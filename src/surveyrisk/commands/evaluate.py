"""`surveyrisk evaluate`: a saved model, unchanged, on another labelled dataset."""

import shlex
from dataclasses import dataclass, replace

import pandas as pd

from surveyrisk.commands.output import Output, get_output
from surveyrisk.commands.publish import check_store
from surveyrisk.commands.results import Results, check_output, create_results, write_results
from surveyrisk.commands.study_data import StudyData, create_study_data
from surveyrisk.commands.timer import StageTimer
from surveyrisk.config.evaluate import EvaluateSettings
from surveyrisk.errors import InputError
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.external import assess_saved_model, load_external_sample
from surveyrisk.inspection.drift import Drift, compare_with_development, find_training_overlap
from surveyrisk.models.card import Development
from surveyrisk.models.saved import SavedModel
from surveyrisk.report.sections.drift import build_drift_report
from surveyrisk.report.text import join_items
from surveyrisk.tracking.lookup import LocatedModel, find_model
from surveyrisk.training.task_runner import TaskRunner, open_task_runner


@dataclass(frozen=True, eq=False)
class ExternalData:
    """A saved model, and the labelled data that it is scored on."""

    model: SavedModel
    development: Development
    data: StudyData
    overlap: list[str]
    """Those of 'all' and the data's periods that the model was fitted to."""

    def list_warnings(self) -> list[str]:
        warnings = []
        if self.overlap:
            rows = "these very rows" if "all" in self.overlap else f"the rows of {join_items(self.overlap)}"
            warnings.append(
                f"Warning: the model was trained on {rows}, so these scores overestimate it. Give it new data."
            )
        if self.model.card.simulated and not self.data.sample.simulated:
            warnings.append("Warning: the model was trained on simulated data.")
        return warnings

    def assess_model(self, settings: EvaluateSettings, runner: TaskRunner) -> tuple[Assessment, list[str]]:
        """Return the assessment of the unchanged model, and notes on its baseline."""
        threshold = settings.threshold or self.model.card.threshold
        return assess_saved_model(self.model, self.data.sample, threshold, settings.seed, runner)


@dataclass(frozen=True, eq=False)
class Evaluation:
    results: Results
    drift: Drift
    lines: list[str]
    """The findings, to print."""


def run(settings: EvaluateSettings) -> None:
    timer, output = StageTimer(), get_output("evaluate", settings, settings.model_uri)
    located, external = read_inputs(settings, output, timer)
    with timer.measure_stage("tracking"):
        check_store(settings, external.data.sample)
    with open_task_runner(settings.workers, settings.scheduler, settings.keep_work) as runner:
        evaluation = evaluate_model(external, settings, runner, timer)
        print(*evaluation.lines, sep="\n")
        write_results(evaluation.results, pin_model(settings, located), output, timer)
    if evaluation.drift.needs_recalibration and not external.overlap:
        arguments = [
            argument for argument in settings.arguments if not argument.lstrip("+").startswith("output=")
        ]
        print("\nThe risks have drifted from these data. To update the model:")
        print(shlex.join(["surveyrisk", "recalibrate", *arguments]))


def read_inputs(
    settings: EvaluateSettings, output: Output, timer: StageTimer
) -> tuple[LocatedModel, ExternalData]:
    """Return the model and its data, once `output` is known to be usable, and print their summary."""
    with timer.measure_stage("reading"):
        located = find_model(settings.model_uri, settings.name)
        external = load_external_data(located.model, settings)
        check_output(output, external.data)
    print(*located.lines, *external.data.format_summary(), *external.list_warnings(), sep="\n")
    return located, external


def load_external_data(
    model: SavedModel, settings: EvaluateSettings, frame: pd.DataFrame | None = None
) -> ExternalData:
    """Return `model` with the dataset of `settings`. `frame`, if given, replaces the files of a table dataset."""
    if not (development := model.card.development):
        raise InputError("this model was saved without its validation. Train it with `surveyrisk train`.")
    sample = load_external_sample(settings, model, frame)
    return ExternalData(
        model, development, create_study_data(sample, settings), find_training_overlap(development, sample)
    )


def evaluate_model(
    external: ExternalData, settings: EvaluateSettings, runner: TaskRunner, timer: StageTimer
) -> Evaluation:
    """Score the model beside a logistic baseline, and compare the scores and the data with its development."""
    card, sample = external.model.card, external.data.sample
    with timer.measure_stage("validation"):
        assessment, notes = external.assess_model(settings, runner)
    drift = compare_with_development(external.development, assessment)
    changes, section = build_drift_report(card, drift)
    verb = "recalibrated" if card.recalibrations else "trained"
    origin = f"A model {verb} on {card.rows:,} {card.population} ({card.dataset}) is tested here unchanged."
    results = replace(
        create_results(external.data, assessment, None, settings, runner, timer),
        title=f"A saved model on {sample.name}: {sample.event}",
        paragraphs=[*external.list_warnings(), f"{origin} {changes}"],
        sections=[section],
    )
    return Evaluation(results, drift, [*(f"note: {note}" for note in notes), changes])


def pin_model[Settings: EvaluateSettings](settings: Settings, located: LocatedModel) -> Settings:
    """Return `settings` with the model's version and threshold, so that a repeat of the run uses the same ones."""
    address = {"model_uri": f"models:/{located.name}/{located.version}", "name": None} if located.name else {}
    return settings.model_copy(
        update=address | {"threshold": settings.threshold or located.model.card.threshold}
    )

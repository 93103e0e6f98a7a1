"""The results of train, compare and evaluate, and their write step: files, the MLflow run and the summary."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from surveyrisk.areas.estimates import AreaEstimates
from surveyrisk.areas.estimation import estimate_areas
from surveyrisk.areas.forecast import Forecast, forecast_next_period
from surveyrisk.commands.output import Output, list_files
from surveyrisk.commands.points import write_points_outputs
from surveyrisk.commands.publish import start_publication
from surveyrisk.commands.study_data import StudyData
from surveyrisk.commands.timer import StageTimer
from surveyrisk.config.train import ScoringSettings
from surveyrisk.errors import InputError
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.leaderboard import Leaderboard
from surveyrisk.inspection.drift import summarize_development
from surveyrisk.inspection.model_analysis import analyze_model
from surveyrisk.models.saved import MODEL_FILES, SavedModel
from surveyrisk.report.items import Section
from surveyrisk.report.model_report import build_opening, format_title, iter_model_sections
from surveyrisk.report.sections.forecast import build_forecast_section, describe_forecast
from surveyrisk.report.summary import describe_prevalence_baseline, format_area_summary, format_metric_summary
from surveyrisk.report.writers.csv import write_csv
from surveyrisk.report.writers.html import write_report
from surveyrisk.tracking.flavor import MLFLOW_FILES
from surveyrisk.tracking.records import Parent
from surveyrisk.training.task_runner import TaskRunner
from surveyrisk.training.thread_pool import open_thread_pool


@dataclass(frozen=True, eq=False)
class Results:
    data: StudyData
    assessment: Assessment
    areas: AreaEstimates | None
    model: SavedModel | None = None
    """Fitted on all rows; None if the command fitted none."""
    forecast: Forecast | None = None
    leaderboard: Leaderboard | None = None
    parent: Parent | None = None
    """The model that `model` was recalibrated from."""
    final_trials: Sequence[dict[str, Any]] = ()
    """The search that chose the hyperparameters of `model`."""
    title: str | None = None
    paragraphs: Sequence[str] = ()
    """For the report's opening, between what was predicted and how well."""
    sections: Sequence[Section] = ()
    """These precede the sections on the assessed model."""

    @property
    def forecast_lines(self) -> list[str]:
        return [describe_forecast(self.forecast)] if self.forecast else []

    def with_model(self, model: SavedModel, trials: Sequence[dict[str, Any]] = ()) -> Results:
        """Return the results with `model`, which gains a summary of its development, and with its forecast."""
        return replace(
            self,
            model=model.with_development(summarize_development(self.assessment, model.card.predictors)),
            final_trials=trials,
            forecast=forecast_next_period(self.data.panel, model) if self.data.panel else None,
        )

    def list_tables(self) -> dict[str, pd.DataFrame]:
        """Return the CSV outputs by file stem."""
        tables = {"predictions": self.assessment.risks.to_frame()}
        if self.areas:
            tables["areas"] = self.areas.table
        if self.leaderboard:
            tables["leaderboard"] = self.leaderboard.table
        if self.forecast:
            tables |= {"forecast": self.forecast.ranking, "next_period": self.forecast.inputs}
        return tables


def create_results(
    data: StudyData,
    assessment: Assessment,
    model: SavedModel | None,
    settings: ScoringSettings,
    runner: TaskRunner,
    timer: StageTimer,
) -> Results:
    """Return an assessed model's results, with the area estimates and the forecast that `data` allows."""
    with timer.measure_stage("areas"):
        predictions, gives_scores = (
            assessment.cross_validation or assessment.risks,
            assessment.candidate.gives_scores,
        )
        areas = estimate_areas(predictions, settings.areas, settings.seed, runner, gives_scores)
    results = Results(data, assessment, areas)
    return results.with_model(model) if model else results


def check_output(output: Output, data: StudyData) -> None:
    """Raise InputError, before any fit, if `write_results` could not put its files in place."""
    paths = ["metrics.json", "timings.json", "predictions.csv", "report.html"]
    if data.sample.area is not None:
        paths.append("areas.csv")
    if output.command == "compare":
        paths.append("leaderboard.csv")
    if output.command != "evaluate":
        paths += [f"model/{name}" for name in (*MODEL_FILES, *MLFLOW_FILES)]
    if data.panel:
        paths += ["forecast.csv", "next_period.csv"]
    output.check(paths)


def write_results(results: Results, settings: ScoringSettings, output: Output, timer: StageTimer) -> None:
    """Write the outputs, log the run and print the summary. The outputs are kept even if the store fails."""
    assessment, store_error = results.assessment, None
    with (
        output.stage() as directory,
        start_publication(
            output.command,
            settings,
            directory,
            assessment,
            results.model,
            results.leaderboard.comparison if results.leaderboard else None,
            results.parent,
            results.final_trials,
            timer.get_seconds()["total"],
        ) as publication,
    ):
        _write_json(assessment.build_metrics(), directory / "metrics.json")
        for stem, table in results.list_tables().items():
            write_csv(table, directory / f"{stem}.csv")
        with timer.measure_stage("report"):
            _write_report(results, settings, directory, output.list_reserved_stems())
        print("", *format_metric_summary(assessment), *format_area_summary(results.areas), sep="\n")
        print(*results.forecast_lines, "", sep="\n")
        _write_json(seconds := timer.get_seconds(), directory / "timings.json")
        # Outputs that cannot be put in place must be refused before the model is registered.
        output.check([*list_files(directory), *(f"model/{name}" for name in MODEL_FILES if results.model)])
        try:
            with timer.measure_stage("tracking"):
                areas = results.areas.shareable_table if results.areas else None
                lines = publication.finish(getattr(settings, "registered", False), seconds, areas)
        except InputError as error:
            store_error = error
        _write_json(timer.get_seconds(), directory / "timings.json")
    if store_error:
        raise InputError(f"{store_error}\nThe results are in {output.directory}.") from store_error
    print(*lines, f"Report:   {output.directory / 'report.html'}", sep="\n")


def _write_report(
    results: Results, settings: ScoringSettings, directory: Path, reserved_stems: set[str]
) -> None:
    assessment, model, forecast = results.assessment, results.model, results.forecast
    sample = assessment.sample
    with open_thread_pool(settings.workers) as pool:
        analysis = analyze_model(
            assessment, settings.report.subgroups, model.pipeline if model else None, pool
        )
        first, *others = build_opening(analysis, results.areas)
        warning = [] if assessment.beats_prevalence else [describe_prevalence_baseline(assessment)]
        paragraphs = [*warning, first, *results.paragraphs, *others, *results.forecast_lines]
        sections = iter_model_sections(
            analysis,
            results.areas,
            results.data.boundaries,
            before=[*write_points_outputs(model, sample, directory), *results.sections],
            after=[build_forecast_section(forecast, sample.event)] if forecast else [],
        )
        title = results.title or format_title(assessment)
        write_report(directory, title, paragraphs, sections, sample.simulated, reserved_stems)


def _write_json(values: object, file: Path) -> None:
    file.write_text(json.dumps(values, indent=2, allow_nan=False) + "\n", encoding="utf-8")

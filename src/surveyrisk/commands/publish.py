"""From a command's results to the saved model, its MLflow run and its registered version."""

import io
import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from surveyrisk.config.train import ScoringSettings, TrainSettings
from surveyrisk.data.sample import Sample
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.comparison import Comparison
from surveyrisk.models.saved import SavedModel
from surveyrisk.report.writers.csv import write_csv
from surveyrisk.tracking import runs
from surveyrisk.tracking.assessments import (
    collect_metrics,
    create_version_record,
    log_assessment,
    log_candidates,
    replace_candidate,
)
from surveyrisk.tracking.flavor import save_mlflow_model
from surveyrisk.tracking.links import format_link, get_model_page, get_runs_page
from surveyrisk.tracking.location import get_private_model_directory, get_tracking_uri, is_server
from surveyrisk.tracking.lookup import resolve_question_name
from surveyrisk.tracking.questions import Question
from surveyrisk.tracking.records import ModelSource, Parent
from surveyrisk.tracking.worker import call_store

UPLOADED_PATTERNS = (
    *("metrics.json", "timings.json", "report.html", "figures/*.svg", "figures/*.csv"),
    *("leaderboard.csv", "forecast.csv", "points.csv", "score_risks.csv", "score_card.html"),
)
"""The only outputs that go to the store: an allowlist, so that a new file of per-row data is never uploaded."""


def check_store(settings: ScoringSettings, sample: Sample, name: str | None = None) -> None:
    """Raise InputError, before any fit, if the store would refuse the results. `name` is the parent model's."""
    if get_tracking_uri():
        name = name or resolve_question_name(Question.from_sample(sample, settings.dataset))
    runs.check_store(name, name if getattr(settings, "registered", False) else None)


@dataclass
class Publication:
    """A command's run. `start_publication` logs what the results hold, and `finish` the files made from them."""

    command: str
    settings: ScoringSettings
    directory: Path
    assessment: Assessment
    model: SavedModel | None
    comparison: Comparison | None
    parent: Parent | None
    final_trials: Sequence[dict[str, Any]]
    exit_stack: ExitStack = field(default_factory=ExitStack)
    """Ends the run."""

    def start(self, executor: ThreadPoolExecutor, elapsed_seconds: float) -> None:
        self.question = Question.from_sample(self.assessment.sample, self.settings.dataset)
        self.logging = executor.submit(self._log_results, elapsed_seconds)

    def finish(
        self, register: bool, seconds: Mapping[str, float] = {}, areas: pd.DataFrame | None = None
    ) -> list[str]:
        """Upload the outputs, register the model if `register`, end the run, and return the lines to print.

        `seconds` is the command's duration by stage. `areas` is the table to upload as areas.csv, since the file itself
        can hold one person's risk. A failure of the store, here or earlier, raises InputError.
        """
        self.logging.exception()  # Waits, so that an interrupt cannot end the run while it is being logged.
        with self.exit_stack:
            source = self.logging.result()
            self.run.log_batch({f"seconds/{stage}": value for stage, value in seconds.items()})
            files = sorted(file for pattern in UPLOADED_PATTERNS for file in self.directory.glob(pattern))
            self.run.log_files(self.directory, files)
            if areas is not None:
                write_csv(areas, content := io.BytesIO())
                self.run.log_texts({"areas.csv": content.getvalue().decode()})
            if self.winner_run:
                self.winner_run.log_artifact(self.directory / "report.html")
            lines = self._register_model(source) if source and register else []
        if source and source.local_path:
            lines.append(
                f"This model holds training rows, so it is not in the store but in {source.local_path}"
            )
        lines.append(f"Runs:     {format_link(get_runs_page(self.run.address.experiment_id))}")
        return (
            [*lines, f"Registry: {format_link(get_model_page(self.name))}"] if source and register else lines
        )

    def _log_results(self, elapsed_seconds: float) -> ModelSource | None:
        command, settings, assessment, model = self.command, self.settings, self.assessment, self.model
        if model:
            save_mlflow_model(model, self.directory / "model")
        self.name = (self.parent and self.parent.name) or resolve_question_name(self.question)
        run_name = assessment.name if command == "train" else f"{command}: {assessment.name}"
        self.run = run = self.exit_stack.enter_context(
            runs.start_run(command, self.name, run_name, elapsed_seconds)
        )
        # A comparison's parameters are its winner's, like its metrics.
        run.log_settings(
            command, settings, replace_candidate(settings, assessment) if self.comparison else None
        )
        log_assessment(run, assessment, self.final_trials)
        self.winner_run = None
        if self.comparison and isinstance(settings, TrainSettings):
            self.winner_run = log_candidates(run, settings, self.comparison, assessment)
        if not model:
            return None
        for target in filter(None, [run, self.winner_run]):
            target.log_batch(
                params={"fitted": model.card.params}, tags=self.parent.tags if self.parent else {}
            )
        return self._log_model(model)

    def _log_model(self, model: SavedModel) -> ModelSource:
        run, directory = self.run, self.directory / "model"

        def upload(directory: Path) -> str:
            # `mlflow gc` removes a deleted run's artifacts, so a version's files are the logged model's own copy.
            run.log_artifact(directory)
            tags = run.source_tags | {"event": model.card.event} | (self.parent.tags if self.parent else {})
            return run.log_model(
                directory, model.card.name, collect_metrics(self.assessment), model.card.params, tags
            )

        # A recalibrated model holds its parent's rows, which `dataset.public` does not describe.
        if not model.keeps_rows or (self.settings.dataset.public and not self.parent):
            model_id = upload(directory)
            return ModelSource(f"models:/{model_id}", run.id, model_id)
        # The next command replaces the output directory.
        copy = Path(shutil.copytree(directory, get_private_model_directory(run.id)))
        with TemporaryDirectory() as scratch:
            (placeholder := Path(scratch, "model")).mkdir()
            text = f"This model holds training rows, so it stayed where it was trained: {copy}\n"
            (placeholder / "WHERE.txt").write_text(text, encoding="utf-8")
            model_id = upload(placeholder)
        # A server refuses a version whose source is a path on another machine.
        return ModelSource(f"models:/{model_id}" if is_server() else str(copy), run.id, model_id, copy)

    def _register_model(self, source: ModelSource) -> list[str]:
        # A recalibrated version leaves the registered model with the question of its parent.
        model_tags = {} if self.parent and self.parent.name else self.question.tags
        record = create_version_record(self.assessment, self.question)
        return call_store("registry:register_version", self.name, model_tags, source, record, self.parent)


@contextmanager
def start_publication(
    command: str,
    settings: ScoringSettings,
    directory: Path,
    assessment: Assessment,
    model: SavedModel | None,
    comparison: Comparison | None = None,
    parent: Parent | None = None,
    final_trials: Sequence[dict[str, Any]] = (),
    elapsed_seconds: float = 0.0,
) -> Iterator[Publication]:
    """Save `model` in `directory` and log the results, in the background, while the block writes the other outputs.

    `final_trials` is the search that chose the hyperparameters of `model`. The block must call `finish`.
    """
    publication = Publication(
        command, settings, directory, assessment, model, comparison, parent, final_trials
    )
    with publication.exit_stack, ThreadPoolExecutor(1) as executor:
        publication.start(executor, elapsed_seconds)
        yield publication

"""An MLflow run, as a command sees it. Each method is one request to `run_writer`, so MLflow is not imported here."""

import json
import math
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from getpass import getuser
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from surveyrisk.config.strict import StrictSettings
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.tracking.git_tags import get_git_tags
from surveyrisk.tracking.links import format_link, get_run_page
from surveyrisk.tracking.location import get_database_file, get_tracking_uri, redact_credentials
from surveyrisk.tracking.records import DatasetRecord, MetricPoint, RunAddress
from surveyrisk.tracking.run_owners import OWNER_TAG, own_runs
from surveyrisk.tracking.sqlite import check_working_directory, is_ready
from surveyrisk.tracking.store_errors import translate_store_errors
from surveyrisk.tracking.sweeps import get_active_sweep
from surveyrisk.tracking.worker import call_store

MAX_KEY_LENGTH, MAX_PARAM_LENGTH = 250, 6000
"""MLflow's limits."""
PARENT_TAG, DESCRIPTION_TAG = "mlflow.parentRunId", "mlflow.note.content"
UNLOGGED_KEYS = ("variables", "space", "guesses", "experiments", "survey_strata")
"""Long values that nobody compares. They are in the run's config.yaml, but not among its parameters."""

MetricValue = float | Sequence[float] | None
"""A metric may be a series of steps. Undefined values are skipped."""


@dataclass
class Run:
    address: RunAddress
    start_time: float
    shared_tags: dict[str, str]
    """The tags that its children also get."""
    final_status: str = "FINISHED"
    """Its status when its block ends without an exception."""
    duration: float | None = None
    """In seconds. By default it ends with its block."""
    dataset: DatasetRecord | None = field(default=None, init=False)

    @property
    def id(self) -> str:
        return self.address.id

    @property
    def source_tags(self) -> dict[str, str]:
        """MLflow's tags for the user, the command and the git commit."""
        return {key: value for key, value in self.shared_tags.items() if key.startswith("mlflow.")}

    @property
    def link(self) -> str:
        return format_link(get_run_page(self.address.experiment_id, self.id))

    def log_batch(
        self,
        metrics: Mapping[str, MetricValue] = {},
        params: Mapping[str, Any] = {},
        tags: Mapping[str, str] = {},
    ) -> None:
        """Log in one request. `params` may nest."""
        call_store("run_writer:log_batch", self.id, _list_points(metrics), _format_params(params), dict(tags))

    def log_settings(
        self, command: str, settings: StrictSettings, params: StrictSettings | None = None
    ) -> None:
        """Log the config.yaml that repeats this run, and `params`, by default `settings`, as its parameters."""
        values = {"command": command} | _dump_settings(settings)
        text = yaml.dump(values, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
        self.log_batch(params=_dump_settings(params or settings))
        self.log_texts(
            {"config.yaml": f"# Repeat with: surveyrisk {command} --config runs:/{self.id}\n{text}"}
        )

    def log_sample(self, sample: Sample, context: str = "training") -> None:
        """Log the sample's name, fingerprint and size, and whether it is simulated."""
        self.dataset = DatasetRecord(
            sample.name, sample.fingerprint, len(sample), sample.predictors.size, context
        )
        call_store("run_writer:log_dataset", self.id, self.dataset)
        if sample.simulated:
            self.log_batch(tags={"simulated": "true"})

    def log_artifact(self, path: Path) -> None:
        """Upload a file or a directory, which must hold no per-row data."""
        self.log_files(path.parent, sorted(path.rglob("*")) if path.is_dir() else [path])

    def log_files(self, root: Path, files: Sequence[Path]) -> None:
        """Upload `files`, which must hold no per-row data, each under its path relative to `root`."""
        paths = [file.relative_to(root).as_posix() for file in files if file.is_file()]
        call_store("run_writer:log_files", self.id, root.resolve(), paths)

    def log_texts(self, texts: Mapping[str, str]) -> None:
        """Upload each text as the file that its key names."""
        call_store("run_writer:log_texts", self.id, dict(texts))

    def log_model(
        self,
        directory: Path,
        name: str,
        metrics: Mapping[str, MetricValue],
        params: Mapping[str, Any],
        tags: Mapping[str, str],
    ) -> str:
        """Upload a logged model, which is this run's output and outlives it, and return its id."""
        return call_store(
            "run_writer:log_model",
            self.address,
            directory.resolve(),
            re.sub(r"""[/:.%"']""", "_", name)[:MAX_KEY_LENGTH],
            _list_points(metrics),
            _format_params(params),
            dict(tags),
            self.dataset,
        )

    @contextmanager
    def start_child(self, name: str, tags: Mapping[str, str] = {}) -> Iterator[Run]:
        tags = {**tags, PARENT_TAG: self.id}
        with _create_run(self.address.experiment_id, name, self.start_time, self.shared_tags, tags) as child:
            yield child


def check_store(experiment_name: str | None = None, model_name: str | None = None) -> None:
    """Raise InputError, before long work, unless the store answers and lets this user write.

    The writes are tried on the experiment, and on the registered model `model_name`, if they are given. The
    project's own store is checked without waiting for MLflow.
    """
    if not get_tracking_uri():
        check_working_directory()
        with translate_store_errors():
            if is_ready(get_database_file()):
                return
    call_store(
        "access:check_write_access", experiment_name and _choose_experiment(experiment_name), model_name
    )


@contextmanager
def start_run(command: str, experiment_name: str, name: str, elapsed_seconds: float = 0.0) -> Iterator[Run]:
    """Yield the run of a command that started `elapsed_seconds` ago. A failure of the store is an InputError."""
    start_time, sweep = time.time() - elapsed_seconds, get_active_sweep()
    experiment_name = _choose_experiment(experiment_name)
    experiment_id = call_store("experiments:get_or_create_experiment", experiment_name)
    call_store("run_owners:terminate_abandoned_runs")
    shared_tags, tags = _collect_tags(command), {}
    if sweep:
        if experiment_name not in sweep.parent_ids:
            owner_tags = shared_tags | {OWNER_TAG: sweep.exit_stack.enter_context(own_runs())}
            parent = sweep.exit_stack.enter_context(
                _create_run(experiment_id, sweep.name, sweep.start_time, owner_tags)
            )
            parent.log_batch(params={key: redact_credentials(value) for key, value in sweep.params.items()})
            sweep.parent_ids[experiment_name] = parent.id
        name, tags = sweep.job_name or name, {PARENT_TAG: sweep.parent_ids[experiment_name]}
    with (
        own_runs() as owner,
        _create_run(experiment_id, name, start_time, shared_tags | {OWNER_TAG: owner}, tags) as run,
    ):
        yield run


@contextmanager
def _create_run(
    experiment_id: str,
    name: str,
    start_time: float,
    shared_tags: dict[str, str],
    tags: Mapping[str, str] = {},
) -> Iterator[Run]:
    name = redact_credentials(name)[:MAX_KEY_LENGTH]
    address = call_store("run_writer:create_run", experiment_id, name, start_time, {**shared_tags, **tags})
    run = Run(address, start_time, shared_tags)
    try:
        yield run
    except BaseException as error:
        with suppress(InputError):
            status = "FAILED" if isinstance(error, Exception) else "KILLED"
            call_store("run_writer:end_run", run.id, status, time.time())
        raise
    end_time = time.time() if run.duration is None else start_time + run.duration
    call_store("run_writer:end_run", run.id, run.final_status, end_time)


def _choose_experiment(default_name: str) -> str:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or default_name


def _collect_tags(command: str) -> dict[str, str]:
    tags = {
        "tool": "surveyrisk",
        "command": command,
        "release": version("surveyrisk"),
        "mlflow.source.type": "LOCAL",
        "mlflow.source.name": f"surveyrisk {command}",
        **get_git_tags(),
    }
    if dvc_experiment := os.environ.get("DVC_EXP_NAME"):
        tags["dvc.experiment"] = dvc_experiment
    with suppress(KeyError, OSError):  # A container's user may have no name.
        tags["mlflow.user"] = getuser()
    return tags


def _dump_settings(settings: StrictSettings) -> dict[str, Any]:
    return json.loads(redact_credentials(settings.model_dump_json(by_alias=True, indent=1)))


def _list_points(metrics: Mapping[str, MetricValue]) -> list[MetricPoint]:
    return [
        MetricPoint(_sanitize_key(name), float(value), step)
        for name, series in metrics.items()
        for step, value in enumerate(series if isinstance(series, Sequence) else [series])
        if value is not None and math.isfinite(value)
    ]


def _format_params(params: Mapping[str, Any]) -> dict[str, str]:
    return {name: text[:MAX_PARAM_LENGTH] for name, text in _flatten_params(params)}


def _flatten_params(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield each value as text, with its dotted key as on the command line."""
    for name, value in values.items():
        if name in UNLOGGED_KEYS or value in (None, [], {}):
            continue
        if isinstance(value, Mapping):
            yield from _flatten_params(value, f"{prefix}{name}.")
        elif name == "members":
            yield _sanitize_key(prefix + name), ", ".join(member["name"] for member in value)
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield _sanitize_key(f"{prefix}{name}"), text


def _sanitize_key(name: str) -> str:
    """Return `name` with only the characters that MLflow allows, and nothing that reads as a relative path."""
    return re.sub(r"[^\w\-./ ]|\.(?=\.)|^[./]|[./]$|(?<=/)[./]", "_", name)[:MAX_KEY_LENGTH]

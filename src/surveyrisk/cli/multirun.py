"""`--multirun`: a job for each combination of the swept values, with shared fits and one parent run in MLflow."""

import argparse
import sys
from datetime import datetime
from pathlib import Path

from surveyrisk.cli.jobs import compose_jobs, format_settings, read_scores, run_job
from surveyrisk.cli.sweeps import expand_sweeps, find_sweeps
from surveyrisk.config.command import Command
from surveyrisk.config.recalibrate import RecalibrateSettings
from surveyrisk.errors import InputError, abbreviate_list

MULTIRUN_DIRECTORY = Path("outputs/multirun")
UNSWEPT_COMMANDS = ("copy", "init", "predict", "promote", "ui")
"""The commands that have no output directory."""


def run_multirun(arguments: argparse.Namespace) -> None:
    """Check every job's settings, then run the jobs in order. One that fails does not stop the others."""
    command, sweeps = arguments.command, find_sweeps(arguments.overrides)
    if command in UNSWEPT_COMMANDS:
        raise InputError(f"'{command}' does not take --multirun. Run it once for each value.")
    if "output" in sweeps:
        raise InputError("output= cannot be swept. Give one directory; each job gets a subdirectory of it.")
    overrides_by_job = expand_sweeps(arguments.overrides)
    jobs = compose_jobs(arguments, overrides_by_job)
    names = [
        " ".join(override for override in overrides if override.partition("=")[0] in sweeps)
        for overrides in overrides_by_job
    ]
    if arguments.show:
        for index, (name, settings) in enumerate(zip(names, jobs, strict=True)):
            print(f"--- # {index}: {name}\n{format_settings(settings, arguments.package)}", end="")
        return
    if any(isinstance(job, RecalibrateSettings) and job.registered and not job.model_uri for job in jobs):
        raise InputError(
            "one job could replace the champion that the next starts from. Name the parent with "
            "model_uri=models:/NAME/VERSION, or add register=false."
        )
    root = jobs[0].output or MULTIRUN_DIRECTORY / f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
    _run_jobs(command, sweeps, list(zip(names, jobs, strict=True)), root.expanduser())


def _run_jobs(
    command: str, sweeps: dict[str, list[str]], jobs: list[tuple[str, Command]], root: Path
) -> None:
    """Run each named job into its numbered subdirectory of `root`, and print a table of their scores."""
    import pandas as pd

    from surveyrisk.tracking.sweeps import group_runs
    from surveyrisk.training.task_runner import share_fits

    rows: list[dict[str, str | float]] = []
    failed_names = []
    params = {key: ",".join(values) for key, values in sweeps.items()}
    with share_fits(), group_runs(f"multirun: {command}", params) as sweep:
        for index, (name, settings) in enumerate(jobs):
            print(f"Job {index}: {name}", flush=True)
            sweep.job_name, directory = name, root / str(index)
            try:
                run_job(command, settings.model_copy(update={"output": directory}))
            except InputError as error:
                print(f"error: {error}", file=sys.stderr)
                failed_names.append(name)
                rows.append({"job": name, "output": "failed"})
            else:
                rows.append({"job": name, "output": str(directory)} | read_scores(directory))
            print()
        print(pd.DataFrame(rows).to_string(na_rep="", float_format="{:.4f}".format))
        if failed_names:
            raise InputError(
                f"{len(failed_names)} of {len(jobs)} jobs failed: {abbreviate_list(failed_names, 5)}. "
                "Their errors are above."
            )

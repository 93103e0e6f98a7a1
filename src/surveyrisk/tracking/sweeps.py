"""Nesting the runs of a Hydra multirun under one parent run."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field


@dataclass
class Sweep:
    name: str
    params: Mapping[str, str]
    exit_stack: ExitStack
    """Ends the parent runs when the sweep ends."""
    job_name: str | None = None
    """The name of the next run, in place of its model's."""
    start_time: float = field(default_factory=time.time)
    parent_ids: dict[str, str] = field(default_factory=dict)
    """By experiment name: MLflow nests runs only within an experiment."""


_active_sweeps: list[Sweep] = []


@contextmanager
def group_runs(name: str, params: Mapping[str, str]) -> Iterator[Sweep]:
    """Nest the runs that start in the block under a run `name` with `params`, which the first of them creates."""
    with ExitStack() as exit_stack:
        _active_sweeps.append(sweep := Sweep(name, params, exit_stack))
        try:
            yield sweep
        finally:
            _active_sweeps.pop()


def get_active_sweep() -> Sweep | None:
    return _active_sweeps[-1] if _active_sweeps else None

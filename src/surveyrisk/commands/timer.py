"""The wall time that a command spends in each stage. Stages that run at once each count it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class StageTimer:
    start_time: float = field(default_factory=time.perf_counter)
    stage_seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def measure_stage(self, stage: str) -> Iterator[None]:
        """Add the duration of the block to `stage`."""
        start_time = time.perf_counter()
        yield
        self.stage_seconds[stage] = self.stage_seconds.get(stage, 0) + time.perf_counter() - start_time

    def get_seconds(self) -> dict[str, float]:
        """Return the seconds by stage, and the `total` since the timer was created."""
        seconds = self.stage_seconds | {"total": time.perf_counter() - self.start_time}
        return {stage: round(value, 3) for stage, value in seconds.items()}

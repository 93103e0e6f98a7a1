"""One trial of a hyperparameter search: fits on the inner folds, with early stopping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from surveyrisk.config.model import Params
from surveyrisk.models.estimator import Checkpoints
from surveyrisk.stats.metrics import compute_metric, get_direction

EARLY_STOPPING_CHECKPOINTS = 3
"""Training stops after this many checkpoints without an improvement of at least MIN_IMPROVEMENT, or after a quarter
of those before the last improvement if that is more."""
MIN_IMPROVEMENT = 1e-5


@dataclass(frozen=True)
class InnerFold:
    """One inner fold, prepared once for all trials. `y` and `weight` are those of its held-out rows."""

    iter_checkpoints: Checkpoints
    y: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class Objective:
    """A weighted metric on the held-out rows of some inner folds, concatenated in fold order."""

    metric: str
    y: np.ndarray
    weight: np.ndarray

    @classmethod
    def from_folds(cls, metric: str, inner_folds: Sequence[InnerFold]) -> Objective:
        y, weight = zip(*((fold.y, fold.weight) for fold in inner_folds), strict=True)
        return cls(metric, np.concatenate(y), np.concatenate(weight))

    def compute_loss(self, risk: np.ndarray) -> float:
        """Return the metric, or 1 minus the metric if higher is better. It is infinite if a risk is NaN."""
        if not np.isfinite(risk).all():
            return np.inf
        return self.convert(float(np.nan_to_num(compute_metric(self.metric, self.y, risk, self.weight))))

    def convert(self, value: float) -> float:
        """Return the loss for a value of the metric, or the value of the metric for a loss."""
        return 1 - value if get_direction(self.metric) > 0 else value


@dataclass(frozen=True, eq=False)
class TrialResult:
    params: Params
    checkpoint: int
    """The checkpoint with the lowest loss, counted from 1."""
    loss: float
    risk: np.ndarray
    """The inner out-of-fold risks at that checkpoint, concatenated in fold order."""


def iter_cumulative_results(
    params: Params, inner_folds: Sequence[InnerFold], metric: str
) -> Iterator[TrialResult]:
    """Yield the result on the first fold, then on the first two, and so on.

    All folds stop at the same checkpoint. Stopping each at its own best would overestimate the out-of-fold score.
    """
    fits: list[_LazyFit] = []
    for fold_count, inner_fold in enumerate(inner_folds, start=1):
        fits.append(_LazyFit(inner_fold.iter_checkpoints(params)))
        objective = Objective.from_folds(metric, inner_folds[:fold_count])
        best, checkpoint = None, 1
        while best is None or checkpoint <= best.checkpoint + max(
            EARLY_STOPPING_CHECKPOINTS, best.checkpoint // 4
        ):
            fold_risks = [risk for fit in fits if (risk := fit.get_risk(checkpoint)) is not None]
            if len(fold_risks) < fold_count:
                break
            risk = np.concatenate(fold_risks)
            loss = objective.compute_loss(risk)
            if best is None or loss < best.loss - MIN_IMPROVEMENT:
                best = TrialResult(params, checkpoint, loss, risk)
            checkpoint += 1
        assert best is not None
        yield best


class _LazyFit:
    """One fit on one inner fold, trained only up to the last checkpoint that was requested."""

    def __init__(self, checkpoints: Iterator[np.ndarray]) -> None:
        self.checkpoints = checkpoints
        self.risks: list[np.ndarray] = []

    def get_risk(self, checkpoint: int) -> np.ndarray | None:
        """Return the held-out risks at `checkpoint`, or None if training ends before it. Request them in order."""
        if checkpoint > len(self.risks) and (risk := next(self.checkpoints, None)) is not None:
            self.risks.append(risk)
        return self.risks[checkpoint - 1] if checkpoint <= len(self.risks) else None

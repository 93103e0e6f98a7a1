"""A prediction as a base value plus a contribution from each column."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from surveyrisk.models.ensembles import to_log_odds
from surveyrisk.models.estimator import clip_risk

MIN_STEP = 1e-9


type Link = Callable[[np.ndarray], np.ndarray]
"""An elementwise function that never decreases."""


class Attribution(NamedTuple):
    base: float
    contributions: pd.DataFrame
    """A row for each row, and a column for each input column. With `base`, a row adds up to its prediction."""
    is_log_odds: bool = False
    """Whether the prediction is in log odds. Otherwise it is a risk."""

    def apply_link(self, link: Link) -> Attribution:
        """Return the attribution of `link` of the prediction: each row times the secant slope of `link`."""
        slopes = _compute_slopes(link, self.base, self.contributions.to_numpy().sum(axis=1))
        return self._replace(
            base=link(np.array(self.base)).item(), contributions=self.contributions.mul(slopes, axis=0)
        )

    def clip_prediction(self) -> Attribution:
        """Return the attribution after `clip_risk`."""
        return self.apply_link(
            (lambda values: logit(clip_risk(expit(values)))) if self.is_log_odds else clip_risk
        )

    def convert_to_log_odds(self) -> Attribution:
        """Return the attribution of the log odds as a stack computes them."""
        link: Link = (lambda values: to_log_odds(expit(values))) if self.is_log_odds else to_log_odds
        return self.apply_link(link)._replace(is_log_odds=True)

    def convert_to_risk(self) -> Attribution:
        """Return the attribution of the risk, by DeepLIFT's RevealCancel rule.

        A row's positive contributions together get the mean of their effects before and after the negative ones, and
        likewise the negative ones. With one slope for both, large ones that cancel could each exceed 100%.
        """
        if not self.is_log_odds:
            return self
        parts = self.contributions.clip(lower=0), self.contributions.clip(upper=0)
        totals = [part.to_numpy().sum(axis=1) for part in parts]
        positive, negative = (
            part.mul(
                _compute_slopes(expit, self.base, total) + _compute_slopes(expit, self.base + other, total),
                axis=0,
            )
            for part, total, other in zip(parts, totals, reversed(totals), strict=True)
        )
        return Attribution(float(expit(self.base)), (positive + negative) / 2)


type Explainer = Callable[[pd.DataFrame], Attribution]


def sum_by_source(values: np.ndarray, sources: Sequence[str]) -> pd.DataFrame:
    """Return the sum of the columns of `values` for each distinct name in `sources`, which names each column."""
    indices, names = pd.factorize(np.array(sources, object))
    return pd.DataFrame(values @ (indices[:, None] == np.arange(len(names))), columns=list(names))


def normalize_magnitudes(values: np.ndarray) -> np.ndarray:
    """Return the absolute `values` as proportions of each row's sum. A row of zeros gets equal proportions."""
    magnitudes = np.abs(values) + 1e-300
    return magnitudes / magnitudes.sum(axis=1, keepdims=True)


def _compute_slopes(link: Link, start: float | np.ndarray, steps: np.ndarray) -> np.ndarray:
    steps = np.where(np.abs(steps) < MIN_STEP, MIN_STEP, steps)
    return (link(start + steps) - link(np.asarray(start))) / steps

"""Synthetic rows with the training distribution of each predictor, rebuilt from a model card's aggregates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from surveyrisk.models.card import Card, Distribution
from surveyrisk.models.input_checks import Profile

ROW_COUNT = 1000


def create_reference_rows(card: Card, profiles: Mapping[str, Profile]) -> pd.DataFrame:
    """Return rows whose columns follow their predictors' training distributions, independently of each other."""
    rng, columns = np.random.default_rng(0), {}
    distributions = card.development.predictors if card.development else {}
    for name, profile in profiles.items():
        values, proportions = _list_values(profile, distributions.get(name))
        cumulative = np.cumsum(proportions) / np.sum(proportions)
        indices = cumulative.searchsorted((np.arange(ROW_COUNT) + 0.5) / ROW_COUNT)
        columns[name] = np.array(values, object)[rng.permutation(indices)]
    return pd.DataFrame(columns)


def _list_values(profile: Profile, distribution: Distribution | None) -> tuple[list[Any], list[float]]:
    """Return typical values of a predictor, with None for a missing value, and the proportion of rows at each."""
    if distribution is None:
        return list(profile.proportions) or [profile.median], list(profile.proportions.values()) or [1]
    *proportions, _, missing_proportion = distribution.shares
    values: list[Any]
    if distribution.levels is not None:
        values = distribution.levels
    elif profile.proportions:  # A number with a few codes.
        values = list(profile.proportions)
        proportions = [proportion * (1 - missing_proportion) for proportion in profile.proportions.values()]
    elif cuts := distribution.cuts:
        # The middle of each range between deciles. The outer two are taken to be twice as wide as the mean one.
        width = 2 * np.diff(cuts).mean() if len(cuts) > 1 else abs((profile.high or 0) - cuts[0]) / 5
        edges = np.clip([cuts[0] - width, *cuts, cuts[-1] + width], profile.low, profile.high)
        values = list((edges[:-1] + edges[1:]) / 2)
    else:
        values = [profile.median]
    return [*values, None], [*proportions, missing_proportion]

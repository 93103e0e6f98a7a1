from itertools import product

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from surveyrisk.targeting.pareto import (
    compute_standing,
    count_wins_and_losses,
    list_lagging_vaccines,
    tabulate_pareto_ranks,
)

PROFILES = pd.DataFrame(
    {"measles": [0.5, 0.4, 0.1, 0.05], "polio": [0.6, 0.1, 0.4, 0.05]}, ["worst", "east", "west", "best"]
)


def test_tabulate_pareto_ranks_ties_non_dominated_areas():
    table = tabulate_pareto_ranks(PROFILES, tolerance=0.02, margin=0.2)
    assert table["wins"].tolist() == [3, 1, 1, 0]
    assert table["losses"].tolist() == [0, 1, 1, 3]
    assert table["tier"].tolist() == ["high", "medium", "medium", "low"]
    assert table["measles_tier"].tolist() == ["high", "high", "low", "low"]
    assert list_lagging_vaccines(PROFILES, table).tolist() == ["polio; measles", "measles", "polio", ""]


def test_compute_standing_ties_at_exact_tolerance():
    assert compute_standing(1 - np.array([[0.90], [0.92]]), 0.02).tolist() == [0.5, 0.5]


def test_tabulate_pareto_ranks_ignores_missing_vaccine():
    profiles = pd.DataFrame({"measles": [0.5, 0.1], "polio": [np.nan, 0.9]})
    table = tabulate_pareto_ranks(profiles, 0.02, 0.2)
    assert table["wins"].tolist() == [1, 0]
    assert pd.isna(table["polio_tier"][0])


@given(arrays(int, (6, 3), elements=st.integers(0, 9)), st.integers(0, 3))
def test_count_wins_and_losses_matches_definition(points, tolerance):
    dominates = np.reshape(
        [all(a >= b - tolerance) and any(a > b + tolerance) for a, b in product(points, points)], (6, 6)
    )
    wins, losses = count_wins_and_losses(points / 100, tolerance / 100)
    assert wins.tolist() == dominates.sum(axis=1).tolist()
    assert losses.tolist() == dominates.sum(axis=0).tolist()

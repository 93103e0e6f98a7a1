import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.data.panel.history import LABELS, compute_history
from surveyrisk.data.panel.neighbours import build_adjacency

CHAIN = build_adjacency(np.arange(3), np.arange(1, 4), 4)
GROUP = np.array([0, 0, 1, 1])
POPULATION = np.tile([10.0, 30, 50, 50], (3, 1))


def test_history_counts_the_area_its_neighbours_and_its_state():
    cases = np.array([[4, 0, 0, 0, 0, 7], [1, 0, 2, 0, 0, 0], [9, 9, 9, 9, 9, 9]], float)
    predictors = compute_history({"last": cases}, POPULATION, CHAIN, GROUP)
    expected = {
        "own_cases_last": [1, 0, 2, 0],
        "own_cases_earlier": [5, 0, 2, 0],
        "neighbour_cases_last": [0, 3, 0, 2],
        "nearby_cases_last": [2, 3, 1, 2],
        "group_cases_earlier": [5, 5, 9, 9],
        "expected_cases_last": [25, 75, 100, 100],
    }
    for name, values in expected.items():
        assert np.expm1(predictors[name][2]) == pytest.approx(values)
    assert predictors["neighbour_hit_last"][2] == pytest.approx([0, 1, 0, 1])
    assert all(np.isnan(values[0]).all() for values in predictors.values())
    assert predictors.keys() <= LABELS.keys()


@given(st.integers(0, 1000), st.integers(0, 2))
def test_history_of_a_period_ignores_its_own_and_later_cases(seed, period):
    cases, other_cases = np.random.default_rng(seed).poisson(1, (2, 3, 6)).astype(float)
    other_cases[:period] = cases[:period]
    original, perturbed = (
        compute_history({"last": counts, "recent": counts / 2}, POPULATION, CHAIN, GROUP)
        for counts in (cases, other_cases)
    )
    for name in original:
        np.testing.assert_array_equal(original[name][: period + 1], perturbed[name][: period + 1])

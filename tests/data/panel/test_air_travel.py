import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.data.panel.air_travel import compute_air_exposure
from surveyrisk.data.panel.neighbours import build_adjacency

AREA_INDEX = st.integers(0, 7)


def test_arrivals_are_distributed_by_population_over_second_order_neighbours():
    chain = build_adjacency(np.arange(3), np.arange(1, 4), 4)
    arrivals = pd.DataFrame({"area": [0, 0], "passengers": [600, 400], "incidence": [5000, np.nan]})
    exposure = compute_air_exposure(arrivals, np.array([10, 30, 60, 900]), chain)
    assert list(exposure["air_passengers"]) == pytest.approx([100, 300, 600, 0])
    assert list(exposure["air_measles_exposure"]) == pytest.approx([0.3, 0.9, 1.8, 0])


@given(
    st.lists(st.tuples(AREA_INDEX, AREA_INDEX), min_size=1),
    st.lists(st.sampled_from([0, 1, 5000, np.nan]), min_size=8, max_size=8),
    st.lists(st.tuples(AREA_INDEX, st.integers(0, 10**6), st.integers(0, 1000)), min_size=1),
)
def test_totals_are_conserved_on_any_map(borders, population, flights):
    arrivals = pd.DataFrame(flights, columns=["area", "passengers", "incidence"])
    exposure = compute_air_exposure(
        arrivals, np.array(population, float), build_adjacency(*np.array(borders).T, 8)
    )
    expected = [arrivals["passengers"].sum(), arrivals["passengers"] @ arrivals["incidence"] / 1e6]
    assert list(exposure.sum()) == pytest.approx(expected)

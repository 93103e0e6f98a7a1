from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.data.privacy import RARE
from surveyrisk.errors import InputError
from surveyrisk.preprocessing.binning import Binner, Lumper, assign_bins, compute_bin_edges


def fit_step(step, sample, values, weight=None):
    training_sample = sample.take(np.arange(len(values)))
    training_sample = replace(
        training_sample,
        predictors=pd.DataFrame({"x": values}),
        weight=np.array(weight or [1.0] * len(values)),
    )
    return step.fit(training_sample.predictors, training_sample)


def test_binner_labels_bins_and_leaves_outer_bins_unbounded(sample):
    step = fit_step(Binner(edges={"x": [25, 20, 26]}), sample, [15.0, 30.0])
    binned = step.transform(pd.DataFrame({"x": [-5, 20, 24, 25, 99, np.nan]}))["x"]
    assert list(binned[:5]) == ["under 20", "20 to 24", "20 to 24", "25", "26 and over"]
    assert pd.isna(binned[5])


def test_binner_merges_adjacent_bin_labels(sample):
    step = fit_step(Binner(edges={"x": [20, 25, 30]}), sample, [15.0, 30.0])
    assert step.merge_labels("x", ["under 20", "20 to 24", "30 and over"]) == ["under 25", "30 and over"]


def test_binner_rounds_an_edge_within_tolerance(sample):
    assert fit_step(Binner(2), sample, np.linspace(0.123, 10.123, 101)).edges_["x"] == [5]


def test_binner_makes_bins_of_equal_weight(sample):
    assert fit_step(Binner(2), sample, [1.0, 2, 3, 4]).edges_["x"] == [3]
    assert fit_step(Binner(2), sample, [1.0, 2, 3, 4], weight=[3, 1, 1, 1]).edges_["x"] == [2]


@given(st.lists(st.floats(-1e12, 1e12) | st.sampled_from([0.0, 1.0]), min_size=1), st.integers(2, 8))
def test_compute_bin_edges_leaves_no_bin_empty(values, count):
    values = np.array(values)
    edges = compute_bin_edges(values, np.ones(len(values)), count)
    assert len(edges) < count
    assert set(assign_bins(values, edges)) == set(range(len(edges) + 1))


@pytest.mark.parametrize("edges", [{"wealth": [1]}, {"age": 20}, [20, 30]])
def test_binner_rejects_invalid_edges(sample, edges):
    with pytest.raises(InputError, match=r"prepare\.bin\.edges"):
        Binner(edges=edges).fit(sample.predictors, sample)


def test_lumper_merges_low_weight_levels_and_keeps_missing_values(sample):
    values = pd.Categorical(["a", "b", "c", "d", None])
    lumped = fit_step(Lumper(share=0.1), sample, values, [1, 50, 1, 48, 1]).transform(
        pd.DataFrame({"x": values})
    )
    assert list(lumped["x"].astype(object).fillna("missing")) == [RARE, "b", RARE, "d", "missing"]


def test_lumper_limits_level_count(sample):
    values = pd.Categorical(np.arange(46).astype(str))
    assert (
        fit_step(Lumper(share=0), sample, values).transform(pd.DataFrame({"x": values}))["x"].nunique() == 10
    )

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from surveyrisk.preprocessing.encoding import to_float_matrix
from surveyrisk.preprocessing.proximity import UnsupervisedForest


def test_coordinates_match_classical_scaling_of_dense_proximities(sample):
    train, new = sample.predictors[:300], sample.predictors[300:400]
    step = UnsupervisedForest(trees=30).fit(train, sample)

    def compute_squared_distances(frame):
        leaves, train_leaves = (
            np.column_stack([tree.find_leaves(to_float_matrix(part)) for tree in step.trees_])
            for part in (frame, train)
        )
        return 1 - (leaves[:, None] == train_leaves[None]).mean(axis=2)

    def apply_gower_centering(squared):
        columns = compute_squared_distances(train).mean(axis=0)
        return -(squared - squared.mean(axis=1, keepdims=True) - columns + columns.mean()) / 2

    values, vectors = np.linalg.eigh(apply_gower_centering(compute_squared_distances(train)))
    axes = (vectors[:, -3:] / np.sqrt(values[-3:]))[:, ::-1]
    signs = np.sign((axes * step.transform(train)).sum().to_numpy())
    for frame in (train, new):
        dense = apply_gower_centering(compute_squared_distances(frame)) @ axes * signs
        assert step.transform(frame).to_numpy() == pytest.approx(dense, abs=1e-12)


def test_first_coordinate_correlates_with_the_common_factor(sample):
    rng = np.random.default_rng(0)
    shared = rng.normal(size=500)
    X = pd.DataFrame(shared[:, None] + rng.normal(0, 0.3, (500, 4))).add_prefix("x")
    first = UnsupervisedForest(trees=30, min_samples_leaf=50).fit_transform(X, sample)["urf_1"]
    assert abs(np.corrcoef(first, shared)[0, 1]) > 0.7


def test_memory_is_linear_in_row_count(sample):
    def measure_peak_memory(row_count):
        X = pd.DataFrame(np.random.default_rng(0).normal(size=(row_count, 3))).add_prefix("x")
        tracemalloc.start()
        UnsupervisedForest(trees=5, rows_per_tree=1000).fit_transform(X, sample)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    assert measure_peak_memory(60_000) < 12 * measure_peak_memory(6000)

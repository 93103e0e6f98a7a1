import hdbscan
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from surveyrisk.config.options import load_option
from surveyrisk.config.panel import SimulatedCounties
from surveyrisk.data.load import load_sample
from surveyrisk.data.panel import history
from surveyrisk.errors import InputError
from surveyrisk.preprocessing.clusters import CLUSTER_COLUMN, NOISE_LABEL, STRENGTH_COLUMN, Hdbscan
from surveyrisk.preprocessing.proximity import UnsupervisedForest

STEPS = [Hdbscan(min_cluster_size=10), UnsupervisedForest(trees=10)]


@pytest.fixture(scope="module")
def counties():
    return load_sample(SimulatedCounties(counties=600, periods=2))


@pytest.mark.parametrize("min_samples", [1, 4])
def test_hdbscan_transform_matches_approximate_predict(counties, min_samples):
    X = counties.predictors
    step = Hdbscan(min_cluster_size=10, min_samples=min_samples).fit(X[:400], counties)
    reference = hdbscan.HDBSCAN(10, min_samples, prediction_data=True).fit(step.points_)
    labels, strengths = hdbscan.approximate_predict(reference, step.space_.transform(X[400:]))
    actual = step.transform(X[400:])
    assert len(set(labels)) > 2
    assert adjusted_rand_score(labels, actual[CLUSTER_COLUMN]) == 1
    assert np.array_equal(labels < 0, actual[CLUSTER_COLUMN] == NOISE_LABEL)
    assert actual[STRENGTH_COLUMN].to_numpy() == pytest.approx(strengths)


def test_hdbscan_recovers_simulated_county_kinds_on_held_out_rows(counties):
    X = counties.predictors.filter(regex="^pct|size$|^density")
    features = Hdbscan(min_cluster_size=15).fit(X[:400], counties).transform(X[400:600])
    assert adjusted_rand_score(counties.extras["kind"][400:600], features[CLUSTER_COLUMN]) > 0.7


def test_hdbscan_ignores_case_history_by_default(counties):
    step = Hdbscan(**load_option("features", "hdbscan")["hdbscan"])
    with_history = counties.predictors.assign(
        **{name: counties.y for name in history.LABELS if "hit_recent" not in name}
    )
    pd.testing.assert_frame_equal(
        step.fit_transform(with_history, counties), step.fit_transform(counties.predictors, counties)
    )


def test_hdbscan_is_invariant_to_predictor_scale(counties):
    X = counties.predictors.drop(columns="mmr")[:501]
    original = Hdbscan().fit_transform(X, counties)
    rescaled = Hdbscan().fit_transform(X.assign(density=np.log(X["density"]) * 1e6), counties)
    assert adjusted_rand_score(original[CLUSTER_COLUMN], rescaled[CLUSTER_COLUMN]) > 0.99


@pytest.mark.parametrize("step", STEPS, ids=["hdbscan", "urf"])
def test_transform_of_a_row_is_independent_of_other_rows(sample, step):
    step.fit(sample.predictors[:400], sample)
    new = sample.predictors[400:].assign(age=lambda frame: frame["age"].mask(frame.index % 7 == 0))
    row_by_row = pd.concat([step.transform(new[row : row + 1]) for row in range(15)], ignore_index=True)
    pd.testing.assert_frame_equal(row_by_row, step.transform(new)[:15], check_exact=True)
    assert row_by_row.notna().all(axis=None)


@pytest.mark.parametrize("step", STEPS, ids=["hdbscan", "urf"])
@pytest.mark.parametrize("row_count", [2, 200])
@pytest.mark.parametrize(
    "columns", [["radio"], ["missing"], ["constant"], ["wealth", "missing", "age"]], ids=str
)
def test_transform_returns_no_missing_values_for_degenerate_input(sample, step, row_count, columns):
    X = sample.predictors.assign(missing=np.nan, constant=1.0)[columns]
    features = step.fit(X[:row_count], sample).transform(X)
    assert len(features) == len(X)
    assert features.notna().all(axis=None)


def test_hdbscan_rejects_min_cluster_size_below_two(sample):
    with pytest.raises(InputError, match=r"features\.hdbscan\.min_cluster_size cannot be 1"):
        Hdbscan(min_cluster_size=1).fit(sample.predictors, sample)

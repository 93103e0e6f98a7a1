from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.config.validation import Validation
from surveyrisk.data.splits import make_folds, make_inner_folds
from surveyrisk.errors import InputError
from surveyrisk.stats.folds import assign_folds


def replace_outcome(sample, y):
    return replace(sample, outcomes=pd.DataFrame({"missed": np.asarray(y, float)}))


@given(st.integers(0, 1000), st.integers(2, 10))
def test_make_folds_tests_each_row_once_and_keeps_each_cluster_in_one_fold(sample, seed, fold_count):
    folds = make_folds(sample, Validation(folds=fold_count), seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(sample)))
    for fold in folds:
        assert set(sample.cluster[fold.train]).isdisjoint(sample.cluster[fold.test])


@given(st.integers(0, 1000))
def test_assign_folds_balances_weighted_prevalence(seed):
    rng = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(300), 8)
    y = (rng.random(len(cluster)) < rng.beta(1, 3, 300)[cluster]).astype(float)
    weight = rng.lognormal(0, 0.7, 300)[cluster]
    fold = assign_folds(y, weight, cluster, 5, seed)
    assert np.ptp(np.bincount(fold, weight * y) / np.bincount(fold, weight)) < 0.02


@pytest.mark.parametrize("minority_class", [0, 1])
def test_make_folds_spreads_minority_clusters_over_folds(sample, minority_class):
    y = np.where(np.arange(len(sample)) < 5, minority_class, 1 - minority_class)
    for fold in make_folds(replace_outcome(sample, y), Validation(), seed=0):
        assert (y[fold.test] == minority_class).sum() == 1


def test_make_folds_rejects_events_in_only_two_clusters(sample):
    with pytest.raises(InputError, match="too few events or clusters: 2 clusters with the event"):
        make_folds(replace_outcome(sample, sample.cluster < 2), Validation(), seed=0)


def test_make_folds_assigns_each_repeat_independently(sample):
    folds = make_folds(sample, Validation(folds=3, repeats=2), seed=0)
    assert [fold.number for fold in folds] == list(range(6))
    assert len({fold.key for fold in folds}) == 6


def test_make_folds_by_row_splits_clusters(sample):
    fold = make_folds(sample, Validation(kind="rows"), seed=0)[0]
    assert set(sample.cluster[fold.train]) & set(sample.cluster[fold.test])


@pytest.mark.parametrize("proportion", [0.2, 0.3])
def test_make_folds_holds_out_the_given_proportion_of_clusters(sample, proportion):
    (fold,) = make_folds(sample, Validation(kind="holdout", test_share=proportion), seed=0)
    assert len(set(sample.cluster[fold.test])) == 60 * proportion
    assert set(sample.cluster[fold.train]).isdisjoint(sample.cluster[fold.test])


def test_make_folds_leaves_out_each_period(sample):
    folds = make_folds(sample, Validation(kind="leave_period_out"), seed=0)
    assert [(fold.period, len(set(sample.period[fold.train]))) for fold in folds] == [
        ("2010", 2),
        ("2015", 2),
        ("2020", 2),
    ]


def test_forward_folds_and_their_inner_folds_train_on_earlier_periods(sample):
    first, last = make_folds(sample, Validation(kind="forward"), seed=0)
    assert (set(sample.period[first.train]), set(sample.period[first.test])) == ({"2010"}, {"2015"})
    training_sample = sample.take(last.train)
    (inner,) = make_inner_folds(training_sample, last.kind, 3, seed=0, max_rows=10_000)
    assert (set(training_sample.period[inner.train]), set(training_sample.period[inner.test])) == (
        {"2010"},
        {"2015"},
    )
    assert len(make_inner_folds(sample.take(first.train), first.kind, 3, seed=0, max_rows=10_000)) == 3


def test_make_folds_only_trains_on_predefined_fold_minus_one(sample):
    fold_number = np.arange(len(sample)) % 3 - 1.0
    folds = make_folds(
        replace(sample, extras=pd.DataFrame({"f": fold_number})), Validation(kind="predefined", column="f"), 0
    )
    assert [fold.number for fold in folds] == [0, 1]
    assert all(
        (fold_number[fold.train] == -1).sum() == 200 and (fold_number[fold.test] >= 0).all() for fold in folds
    )


def test_make_folds_rejects_a_missing_predefined_fold(sample):
    extras = pd.DataFrame({"f": np.where(np.arange(len(sample)) == 7, np.nan, 1)})
    with pytest.raises(InputError, match=r"'f' is missing or not a fold number in 1 rows \(first: row 7\)"):
        make_folds(replace(sample, extras=extras), Validation(kind="predefined", column="f"), 0)


def test_make_inner_folds_subsamples_whole_clusters_above_max_rows(make_sample):
    training_sample = make_sample(40_000, 2000)
    used_index = np.concatenate(
        [fold.test for fold in make_inner_folds(training_sample, "clusters", 3, seed=0, max_rows=5000)]
    )
    assert 4000 < len(used_index) < 6000
    assert set(np.bincount(training_sample.cluster[used_index])) == {0, 20}

import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.validation import Validation
from surveyrisk.data.checks import check_sample
from surveyrisk.data.splits import make_folds, make_inner_folds


def assert_ids_share_a_fold(sample, ids):
    for fold in [*make_folds(sample, Validation(), 0), *make_inner_folds(sample, "clusters", 3, 0, 50_000)]:
        assert set(ids[fold.train]).isdisjoint(ids[fold.test])


@pytest.mark.parametrize("stratum", [None, "stratum"])
def test_cluster_that_recurs_across_periods_stays_in_one_fold(load_rows, rows, stratum):
    waves = pd.concat(
        [rows.assign(wave=1, stratum="a"), rows.assign(wave=2, stratum="b", age=rows["age"] + 12)]
    )
    sample = load_rows(waves, cluster="psu", period="wave", stratum=stratum)
    assert_ids_share_a_fold(sample, waves["psu"].to_numpy())
    assert (len(sample.cluster_stratum), len(sample.grouped_design.cluster_stratum)) == (120, 60)


def test_cluster_numbers_that_restart_in_each_stratum_stay_apart(load_rows, rows):
    sample = load_rows(rows.assign(psu=rows["psu"] % 10), cluster="psu", stratum="district")
    assert len(set(sample.fold_group)) == 60


@pytest.mark.parametrize(
    ("name", "template", "ignore"),
    [("hh_id", "{}", []), ("household", "{}", ["household"]), ("head", "Name {}", [])],
)
def test_recurring_household_stays_in_one_fold(load_rows, rows, name, template, ignore):
    households = np.random.default_rng(0).permutation(len(rows)) // 3
    sample = check_sample(
        load_rows(rows.assign(**{name: list(map(template.format, households))}), ignore=ignore)
    )
    assert name not in sample.predictors
    assert_ids_share_a_fold(sample, households)


def test_household_number_within_a_cluster_links_nothing(load_rows, rows):
    assert load_rows(rows.assign(hh_id=rows.index % 50), cluster="psu").cluster_group is None


def test_copies_stay_in_one_fold_and_are_counted(load_rows, rows):
    doubled = (
        pd.concat([rows, rows.head(100)])
        .rename_axis("original")
        .reset_index()
        .rename_axis("id")
        .reset_index()
    )
    sample = check_sample(load_rows(doubled, ignore=["original"]))
    assert_ids_share_a_fold(sample, doubled["original"].to_numpy())
    assert any(note.startswith("10") and "rows are copies" in note for note in sample.note_texts)


def test_chance_matches_are_not_taken_for_copies(load_rows, rows):
    coarse = rows.assign(age=rows["age"] // 6, income=rows["income"] // 5).drop(columns="psu")
    assert check_sample(load_rows(coarse)).cluster_group is None

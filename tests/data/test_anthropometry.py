import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygrowup import Observation

from surveyrisk.data.anthropometry import DAYS_PER_MONTH, failures, flags, z_scores


def test_z_scores_are_zero_for_median_newborn():
    scores = z_scores(age_days=0, female=0, weight=3.3464, height=49.8842).iloc[0]
    assert (scores["haz"], scores["waz"]) == (0, 0)


@given(st.integers(1, 1826), st.booleans(), st.floats(2, 30), st.floats(45, 120))
def test_z_scores_match_pygrowup(age, female, weight, height):
    child = Observation("female" if female else "male", age_in_days=age)
    scores = z_scores(age, female, weight, height).iloc[0]
    assert scores["waz"] == pytest.approx(float(child.wfa(weight)), abs=0.011)
    assert scores["haz"] == pytest.approx(float(child.lhfa(height, auto_adjust=False)), abs=0.011)


def test_z_scores_adjust_height_by_7_mm_for_unusual_position():
    measured = z_scores([400, 900], 1, [9, 12], [75, 90], lying=[0, 1])
    pd.testing.assert_frame_equal(measured, z_scores([400, 900], 1, [9, 12], [75.7, 89.3]))


def test_z_scores_are_missing_for_invalid_or_missing_measurements():
    scores = z_scores([-3, 2500, 400, 400], [1, 1, np.nan, 1], [9, 20, 9, 0], [75, 110, 75, 0])
    assert scores.isna().all(axis=None)


def test_failures_are_strictly_below_minus_two_and_missing_if_flagged():
    scores = pd.DataFrame({"haz": [-2, -2.01, -6.01, 0], "waz": [-2, -3, -3, -2.5], "whz": [-2, 0, 0, -2.5]})
    failed = failures(scores)
    np.testing.assert_array_equal(failed["ciaf"], [0, 1, np.nan, 1])
    np.testing.assert_array_equal(failed["underweight"], [0, 1, 1, 1])
    assert failed["ciaf_group"].str[0].fillna("").tolist() == ["A", "E", "", "C"]


def test_z_scores_and_flags_match_who_test_survey(reference):
    who, _ = pyreadstat.read_dta(reference / "who_growth/mysurvey_z_st.dta")
    lying = who["measure"].map({"l": 1, "h": 0})
    age = who["agemons"] * DAYS_PER_MONTH
    scores = z_scores(age, who["gender"] - 1, who["weight"], who["height"], lying, who["oedema"] == "y")
    # The expected scores predate two of WHO's rules, which the next test covers.
    is_too_old, is_standing_infant = who["agemons"] >= 60, (who["agemons"] < 9) & (lying == 0)
    assert scores[is_too_old].isna().all(axis=None)
    scores, who = (table[~is_too_old & ~is_standing_infant] for table in (scores, who))
    np.testing.assert_allclose(scores, who[["_zlen", "_zwei", "_zwfl"]], atol=0.0101)
    np.testing.assert_array_equal(flags(scores), who[["_flen", "_fwei", "_fwfl"]] == 1)


def test_z_scores_ignore_standing_under_9_months_and_are_missing_from_60():
    def compute_scores(months, lying):
        return z_scores(months * DAYS_PER_MONTH, 0, 8.5, 70, lying)

    assert compute_scores(8.9, lying=0).equals(compute_scores(8.9, lying=1))
    assert compute_scores(9, lying=0)["haz"][0] > compute_scores(9, lying=1)["haz"][0]
    assert compute_scores(59.99, lying=0).notna().all(axis=None)
    assert compute_scores(60, lying=0).isna().all(axis=None)


def test_z_scores_match_published_nigeria_survey(reference):
    nigeria = pd.read_csv(reference / "smart/nigeria.csv")
    scores = z_scores(
        nigeria["age"] * DAYS_PER_MONTH, nigeria["sex"] - 1, nigeria["weight"], nigeria["height"]
    )
    assert ((scores - nigeria[list(scores)]).abs().median() < 0.06).all()

import numpy as np
import pytest

from surveyrisk.data.anthropometry import DAYS_PER_MONTH, z_scores
from surveyrisk.data.notes import NoteKind
from surveyrisk.errors import InputError


def compute_scores(children):
    return z_scores(
        children["age"] * DAYS_PER_MONTH, children["sex"] - 1, children["weight"], children["height"]
    )


def test_no_measurement_predicts_an_anthropometric_outcome_whatever_its_name(load_rows, children):
    rng, scores = np.random.default_rng(1), compute_scores(children)
    arm = 135 + 0.3 * children["age"] + 8 * scores["whz"] + rng.normal(0, 8, len(children))
    children = children.assign(
        q1=(100 * scores["waz"]).round(),
        q2=arm,
        q3=np.where(arm < 130, "red", "green"),
        q4=(scores["haz"].abs() > 3).astype(int),
        birth_weight=3 + 0.12 * scores["waz"] + rng.normal(0, 0.5, len(children)),
        mother_muac=rng.normal(250, 20, len(children)),
    )
    sample = load_rows(children, "anthropometry", outcome="wasting", allow=["mother_muac"])
    assert list(sample.predictors) == ["age", "sex", "birth_weight", "mother_muac"]
    assert any(note.kind == NoteKind.LEAKAGE and "q1, q2, q3, q4" in note.text for note in sample.notes)
    assert list(sample.predictors["sex"].cat.categories) == ["boy", "girl"]
    with pytest.raises(InputError, match="'q2' measures the child's size"):
        load_rows(children, "anthropometry", outcome="wasting", predictors=["age", "q2"])
    table = children.assign(whz=scores["whz"])[["age", "whz", "q2", "height"]]
    assert list(load_rows(table, outcome="whz < -2").predictors) == ["age"]
    renamed = table.assign(acute=(table["whz"] < -1).astype(int), waz=scores["waz"], muac=arm).drop(
        columns=["whz", "q2"]
    )
    assert list(load_rows(renamed, outcome="acute").predictors) == ["age"]


def test_flagged_scores_are_missing_and_oedema_counts_without_a_key(load_rows, children):
    children.loc[0, "weight"], children["Oedema"] = 2.0, np.where(children.index == 1, "y", "n")
    assert 0 not in load_rows(children, "anthropometry", outcome="who_whz < -1").row
    sample = load_rows(children, "anthropometry", outcome="wasting")
    assert (sample.row[0], sample.y[0]) == (1, 1)


def test_z_scores_times_100_are_rescaled_or_rejected(load_rows, children):
    scores = compute_scores(children)
    hundredths = (100 * scores).round().fillna(9998).assign(age=children["age"])
    settings = {"anthropometry": {"scores": list(scores)}, "outcome": "stunting"}
    expected = load_rows(scores.assign(age=children["age"]), "anthropometry", **settings).outcomes
    assert load_rows(hundredths, "anthropometry", **settings).outcomes.equals(expected)
    with pytest.raises(InputError, match="z-scores times 100"):
        load_rows(hundredths, outcome="haz < -2 and age < 24")

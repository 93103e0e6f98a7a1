from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.simulated import SimulatedSurvey
from surveyrisk.data.checks import check_sample
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.simulated.survey import simulate_survey
from surveyrisk.errors import InputError


def add_predictors(sample, **columns):
    return replace(sample, predictors=sample.predictors.assign(**columns))


def test_check_sample_leaves_valid_sample_unchanged(sample):
    checked = check_sample(sample)
    assert (checked.fingerprint, checked.note_texts) == (sample.fingerprint, [])


def test_check_sample_drops_and_names_constants_and_ids(sample):
    extra_columns = {
        "country": pd.Categorical(["Peru"] * 600),
        "unasked": np.nan,
        "serial": np.random.default_rng(0).permutation(2000)[:600].astype(float),
        "child": pd.Categorical([f"c{number}" for number in range(600)]),
        "household_id": sample.row // 3 * 1.0,
    }
    checked = check_sample(add_predictors(sample, **extra_columns))
    assert list(checked.predictors) == list(sample.predictors)
    assert all(name in " ".join(checked.note_texts) for name in extra_columns)
    assert "serial" in check_sample(add_predictors(sample, **extra_columns), allow=["Serial"]).predictors


def test_check_sample_drops_household_ids_free_text_and_telephone_numbers(sample):
    extra_columns = {
        "mother": pd.Categorical([f"m{row // 3}" for row in sample.row]),
        "remark": pd.Categorical([None if row % 60 else f"call on {row}" for row in sample.row]),
        "telephone": np.random.default_rng(0).integers(7e9, 8e9, 600) * 1.0,
    }
    village = pd.Categorical([f"v{row % 100}" for row in sample.row])
    assert list(check_sample(add_predictors(sample, **extra_columns, village=village)).predictors) == [
        *sample.predictors,
        "village",
    ]


def test_check_sample_keeps_measurements_with_few_ties(sample):
    rng = np.random.default_rng(0)
    numbers = {"income": rng.lognormal(12, 1, 600).round(), "grams": rng.normal(3200, 500, 600).round()}
    assert check_sample(add_predictors(sample, **numbers, paid=rng.random(600))).note_texts == []


@pytest.mark.parametrize(
    "make_leaky_column",
    [
        lambda y, rng: np.where(rng.random(600) < 0.01, y, 1 - y),
        lambda y, rng: y * rng.lognormal(size=600),
        lambda y, rng: (y * 3 + rng.random(600)) * rng.choice([-1, 1], 600),
        lambda y, rng: pd.Categorical(np.where(y, "none", rng.choice(["pill", "implant"], 600))),
        lambda y, rng: np.where(y, np.nan, rng.normal(size=600)),
    ],
)
def test_check_sample_rejects_leakage_unless_allowed(sample, make_leaky_column):
    leaky = add_predictors(sample, card=make_leaky_column(sample.y, np.random.default_rng(0)))
    with pytest.raises(InputError, match=r"'card'(.|\n)*dataset.ignore.*dataset.allow=\[card\]"):
        check_sample(leaky)
    assert "card" in check_sample(leaky, allow=["card"]).predictors


def test_check_sample_notes_outcome_dependent_missingness(sample):
    is_asked = (sample.y == 0) & (sample.row % 2 == 0)
    note = check_sample(add_predictors(sample, date=np.where(is_asked, sample.row % 30, np.nan))).notes[0]
    assert note.kind == NoteKind.LEAKAGE
    assert "observed only without" in note.text


def test_check_sample_accepts_cluster_level_predictor_of_cluster_level_outcome(make_sample):
    sample, rng = make_sample(600, 40), np.random.default_rng(0)
    clustered = replace(sample, outcomes=pd.DataFrame({"y": sample.cluster % 2.0}))
    assert (
        "altitude"
        in check_sample(add_predictors(clustered, altitude=rng.random(40)[sample.cluster])).predictors
    )


def test_check_sample_notes_too_few_events_and_no_leakage_for_rare_outcome():
    for seed in range(5):
        rare = simulate_survey(SimulatedSurvey(prevalence=0.005, predictors=40, seed=seed))
        assert [note.split(":")[0] for note in check_sample(rare).note_texts[1:]] == [
            "Too few events for the predictors"
        ]


def test_check_sample_rejects_only_constant_predictors(sample):
    with pytest.raises(InputError, match="no predictor is left"):
        check_sample(replace(sample, predictors=pd.DataFrame({"one": np.ones(600)})))


def test_check_sample_rejects_too_many_category_levels(sample):
    levels = pd.DataFrame({f"x{number}": sample.area for number in range(210)})
    with pytest.raises(InputError, match="2,520 numbers and category levels"):
        check_sample(replace(sample, predictors=levels))

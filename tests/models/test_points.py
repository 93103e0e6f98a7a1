from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from surveyrisk.config.candidate import Candidate
from surveyrisk.errors import InputError
from surveyrisk.evaluation.recalibration import Coefficients
from surveyrisk.inspection.score_card import create_score_card
from surveyrisk.models.points import Points
from surveyrisk.models.points_search import Condition
from surveyrisk.models.saved import SavedModel
from surveyrisk.report.writers.score_card import format_score_card
from surveyrisk.training.cross_validation import check_candidate, fit_all_rows


def simulate_predictors(row_count, seed=0):
    rng = np.random.default_rng(seed)
    columns = {
        "age": rng.integers(15, 50, row_count).astype(float),
        "water": pd.Categorical(rng.choice(["piped", "well", "river", "tanker"], row_count)),
        "visits": np.where(rng.random(row_count) < 0.2, np.nan, rng.integers(0, 6, row_count)),
        "noise": rng.normal(size=row_count),
    }
    return pd.DataFrame(columns), rng


def fit_model(sample, **choices):
    candidate = Candidate.from_options("points", **choices)
    return SavedModel.from_fit(sample, candidate, fit_all_rows(sample, candidate, "clusters", 0), 0.2)


def answer_condition(text, value):
    """Return whether `value` meets a condition as it is printed, the way a reader of the card would."""
    text = text.partition(" is ")[2]
    if text.endswith("missing"):
        return text == "not missing"
    if isinstance(value, str):
        return (f"“{value}”" in text) != text.startswith(("not ", "none of "))
    limits = [
        value < float(part.removeprefix("under ")) if "under" in part else value >= float(part.split()[0])
        for part in text.replace(", or ", ", but ").split(", but ")
    ]
    return any(limits) if ", or " in text else all(limits)


def test_points_recovers_a_true_score():
    X, rng = simulate_predictors(30_000)
    score = (
        3 * (X["visits"].isna() | (X["visits"] < 2))
        + 2 * X["water"].isin(["river", "tanker"])
        + (X["age"] >= 30)
    )
    risk = expit(0.6 * score.to_numpy() - 2.5)
    learner = Points({"max_items": 3}).fit(X, (rng.random(len(X)) < risk).astype(float), np.ones(len(X)))
    assert [condition.predictor for condition in learner.conditions_] == ["visits", "water", "age"]
    assert learner.points_.tolist() == [3, 2, 1]
    assert np.abs(learner.risk(X) - risk).mean() < 0.01


def test_points_follows_the_weights():
    X, rng = simulate_predictors(4000)
    is_heavy = np.arange(len(X)) % 4 == 0
    y = (
        rng.random(len(X)) < np.where(np.where(is_heavy, X["age"] >= 30, X["water"] == "well"), 0.7, 0.2)
    ) * 1.0
    weight = np.where(is_heavy, 20.0, 1.0)
    unweighted, weighted = (Points({"max_items": 1}).fit(X, y, w) for w in (np.ones(len(X)), weight))
    assert (unweighted.conditions_[0].predictor, weighted.conditions_[0].predictor) == ("water", "age")
    assert np.average(weighted.risk(X), weights=weight) == pytest.approx(np.average(y, weights=weight))


@given(st.integers(0, 1000), st.sampled_from([10, 60, 400]))
def test_points_without_signal_are_small_and_stay_near_the_prevalence(seed, row_count):
    X, rng = simulate_predictors(row_count, seed)
    y = rng.permutation(np.arange(row_count) % 3 == 0).astype(float)
    learner = Points().fit(X.assign(constant=1.0, empty=np.nan), y, np.ones(row_count))
    assert len(learner.points_) <= 8
    assert set(learner.points_) <= {1, 2, 3, 4, 5}
    assert learner.risk(X).std() < 0.2


def test_negated_condition_is_the_complement_in_missing_rows_too():
    X = pd.DataFrame({"age": [10, 20, 30, np.nan]})
    condition = Condition("age", low=20, high=30)
    assert condition.test_rows(X).tolist() == [False, True, False, False]
    assert condition.negate().test_rows(X).tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    "choices", [{}, {"impute": "median", "prepare": "bin_lump"}, {"balance": "class_ratio"}], ids=str
)
def test_score_card_reproduces_the_risks_on_paper(sample, choices):
    model = fit_model(sample, **choices)
    model = replace(model, pipeline=Coefficients(0.5, 0.8).wrap_pipeline(model.pipeline))
    card, rows = create_score_card(model, sample), sample.predictors
    totals = [
        sum(
            item.points_if_missing
            if pd.isna(row[item.predictor])
            else item.points * answer_condition(item.condition, row[item.predictor])
            for item in card.items.itertuples()
        )
        for row in rows.to_dict("records")
    ]
    assert card.risks.set_index("score")["risk"][totals].to_numpy() == pytest.approx(model.risk(rows))
    assert card.risks["n"].sum() == len(sample)
    assert card.risks.loc[card.risks["n"] < 25, "observed"].isna().all()


@pytest.mark.parametrize("choices", [{"impute": "mice"}, {"features": "hdbscan"}], ids=str)
def test_model_that_paper_cannot_reproduce_has_no_card(sample, choices):
    assert create_score_card(fit_model(sample, **choices), sample) is None


def test_score_card_page_escapes_labels(sample):
    model = fit_model(sample := replace(sample, labels={"age": "<script>age"}))
    page = format_score_card(create_score_card(model, sample), model)
    assert "&lt;script&gt;age is" in page
    assert "<script>" not in page
    assert "simulated data" in page


def test_points_refuses_an_unknown_parameter():
    with pytest.raises(InputError, match="Did you mean 'max_items'"):
        check_candidate(Candidate.from_options("points").with_changes(model={"params": {"max_item": 3}}), 0)

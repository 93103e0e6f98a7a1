from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.knowledge import Knowledge
from surveyrisk.config.scorecard import CRITERIA, Scorecard
from surveyrisk.config.validation import Validation
from surveyrisk.errors import InputError
from surveyrisk.evaluation.comparison import compare_candidates, create_logistic_baseline
from surveyrisk.evaluation.scorecard import compute_scorecard
from surveyrisk.evaluation.significance import find_reference
from surveyrisk.report.sections.scorecard import build_scorecard_section

TRUE_DIRECTIONS = {"age": {"established": "positive"}, "wealth": {"established": "negative"}}


@pytest.fixture(scope="module")
def comparison(sample):
    base = Candidate.from_options("logistic", search="none")
    candidates = [
        base,
        base.with_changes(model="dt"),
        base.with_changes(model="nb"),
        base.with_changes(predictors=["radio"], label="radio"),
        base.with_changes(model="nb", predictors=["radio"], label="nb radio"),
    ]
    return compare_candidates(
        sample, candidates, Validation(), 0.3, baseline=create_logistic_baseline(base), replicates=100
    )


def score_comparison(comparison, declared=TRUE_DIRECTIONS, **changes):
    return compute_scorecard(comparison, Scorecard.parse_settings(changes), Knowledge(predictors=declared))


def require_only(*names):
    return {name: int(name in names) for name in CRITERIA}


def test_score_is_the_weighted_mean_of_required_criteria(comparison):
    result = score_comparison(
        comparison, requirements=require_only("confusion", "practicality"), weights={"confusion": 3}
    )
    values = comparison.assessments["dt"].scores.values
    confusion = np.mean([values[name] for name in ("accuracy", "sensitivity", "specificity")])
    assert result.hmm["dt"] == pytest.approx((3 * confusion + 1) / 4)


@given(st.lists(st.floats(0.01, 1000), min_size=8, max_size=8))
def test_score_is_bounded_and_invariant_to_weight_scale(comparison, weights):
    small, large = (
        score_comparison(
            comparison,
            {},
            reference="nb",
            test="corrected_t",
            weights=dict(zip(CRITERIA, scaled, strict=True)),
        )
        for scaled in (weights, [100 * weight for weight in weights])
    )
    assert ((small.criteria >= 0) & (small.criteria <= 1)).all(axis=None)
    assert small.hmm.to_numpy() == pytest.approx(large.hmm.to_numpy())


def test_requirements_determine_the_best_candidate(comparison):
    assert score_comparison(comparison, requirements=require_only("roc")).hmm.idxmax() == "logistic"
    assert score_comparison(comparison, requirements=require_only("practicality")).hmm.idxmax() == "dt"


def test_knowledge_criterion_rewards_declared_directions(comparison):
    assert list(score_comparison(comparison).criteria["knowledge"][["logistic", "radio"]]) == [1, 0.5]
    backwards = {
        "age": {"established": "negative"},
        "wealth": TRUE_DIRECTIONS["wealth"] | {"between": ["Rich", "poor"]},
    }
    assert score_comparison(comparison, backwards).criteria["knowledge"]["logistic"] == 0


@pytest.mark.parametrize("test", ["paired_interval", "corrected_t"])
def test_significance_criterion_is_win_tie_or_loss_against_the_reference(comparison, test):
    assert list(
        score_comparison(comparison, test=test, metric="auroc").criteria["significance"][
            ["logistic", "radio"]
        ]
    ) == [0.5, 0]
    assert (
        score_comparison(comparison, test=test, metric="auroc", reference="radio").criteria["significance"][
            "logistic"
        ]
        == 1
    )


def test_find_reference_prefers_the_model_with_the_same_steps(comparison):
    fitted = {name: assessment for name, assessment in comparison.assessments.items() if name != "nb"}
    fitted["nb all"] = comparison.assessments["nb"]
    renamed = replace(comparison, assessments=fitted)
    assert find_reference(fitted["radio"], renamed, "nb") is fitted["nb radio"]
    assert find_reference(fitted["dt"], renamed, "nb") is fitted["nb all"]


def test_size_is_counted_and_cost_is_banded(comparison):
    result = score_comparison(comparison, cost_bands=[1e-9, 1e6])
    leaves = [pipeline[-1].fitted_.leaf_count for pipeline in comparison.assessments["dt"].pipelines.values()]
    assert (result.sizes["dt"], result.sizes["radio"]) == (np.median(leaves), 4)
    assert set(result.criteria["cost"]) == {0.5}


def test_perturbed_weights_change_the_winner_only_for_a_small_margin(comparison):
    result = score_comparison(comparison, requirements=require_only("roc", "cost"), weights={"roc": 1})
    narrow, clear = (pd.DataFrame({"roc": [1, 0], "cost": [cost, 1]}, ["a", "b"]) for cost in (0.01, 0.9))
    assert replace(result, criteria=narrow).compute_perturbed_wins(0)["a"] == pytest.approx(0.5, abs=0.04)
    assert replace(result, criteria=clear).compute_perturbed_wins(0)["a"] == 1


def test_scorecard_section_sums_contributions_and_marks_declared_criteria(comparison, sample):
    result = score_comparison(comparison, {})
    section = build_scorecard_section(result, Scorecard.parse_settings({}), Knowledge(), sample, seed=0)
    tables = {part.name: part.table for part in section.parts if not isinstance(part, str)}
    totals = tables["scorecard_parts"].set_index("model").sum(axis=1)
    assert totals.to_dict() == pytest.approx(result.hmm.to_dict())
    criteria = tables["scorecard_criteria"].set_index("criterion")
    assert list(criteria.loc[["ROC", "Practicality"], "basis"]) == ["measured", "declared"]
    assert list(criteria.loc["Knowledge", ["counts", "weight"]]) == ["cannot be judged", 0]


def test_practicality_of_a_vote_is_the_minimum_of_its_members():
    assert Scorecard.parse_settings({}).get_practicality(Candidate.from_options("dt_rf")) == 0.25


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"weights": {"simplicty": 2}}, "Did you mean 'simplicity'"),
        ({"weights": {"roc": -1}}, "weights.roc cannot be -1"),
        ({"requirements": {"roc": 2}}, "requirements.roc cannot be 2"),
        ({"requirements": require_only()}, "no criterion counts"),
        ({"reference": "gnb"}, "not among the candidates"),
        ({"practicality": {"forest": 1}}, "forest is no model"),
    ],
)
def test_invalid_scorecard_is_rejected(changes, message):
    with pytest.raises(InputError, match=message):
        Scorecard.parse_settings(changes).check_names([Candidate.from_options("dt")])

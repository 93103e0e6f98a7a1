import json
import shlex
from contextlib import chdir
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from surveyrisk import load_model, recalibrate
from surveyrisk.cli import main
from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.evaluation.comparison import compare_candidates
from surveyrisk.inspection.drift import compute_predictor_shift, find_training_overlap, summarize_development
from surveyrisk.models.card import Development

DESIGN = ["dataset=table", "dataset.outcome=missed", "dataset.cluster=psu", "dataset.weight=w"]


def simulate_survey(seed, older=0, worse=0, rows=800):
    random = np.random.default_rng(seed)
    age, water = random.normal(30 + older, 6, rows).round(), random.integers(1, 4, rows)
    risk = 1 / (1 + np.exp(-((age - 30) / 6 + (water == 2) - 1 + worse)))
    return pd.DataFrame(
        {
            "age": np.where(random.random(rows) < 0.05, 99, age),
            "water": water,
            "radio": random.choice(["Yes", "No"], rows),
            "psu": np.arange(rows) % 40,
            "w": random.uniform(0.5, 2, rows),
            "missed": (random.random(rows) < risk).astype(int),
        }
    )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Trained with rules that new data are not told again: water is a category, and age 99 is blank."""
    directory = tmp_path_factory.mktemp("trained")
    simulate_survey(0).to_csv(directory / "old.csv", index=False)
    rules = ["dataset.variables.water.kind=category", "dataset.variables.age.missing=[99]"]
    with chdir(directory):
        main(["train", *DESIGN, "dataset.path=old.csv", *rules, "model=lgb", "search=none", "threshold=0.3"])
    return directory / "outputs/train/model"


@pytest.fixture
def evaluate(surveyrisk, model):
    def run_evaluate(rows, *arguments, fails=False):
        rows.to_csv("new.csv", index=False)
        return surveyrisk(
            "evaluate", *DESIGN, "dataset.path=new.csv", f"model_uri={model}", *arguments, fails=fails
        )

    return run_evaluate


def test_evaluate_matches_predict_and_reports_shift_and_drift(evaluate, surveyrisk, model):
    rows = simulate_survey(1, older=5, worse=1)
    rows = rows.assign(
        radio=rows["radio"].str.upper(), water=rows["water"].mask(rows.index < 40, 7), note="new"
    )
    printed = evaluate(rows)
    surveyrisk("predict", "input=new.csv", "output=scored.csv", f"model_uri={model}")
    output, expected = Path("outputs/evaluate"), pd.read_csv("scored.csv")["risk"]
    assert pd.read_csv(output / "predictions.csv")["risk"].to_numpy() == pytest.approx(expected.to_numpy())
    metrics = json.loads((output / "metrics.json").read_text())
    assert metrics["auroc"]["value"] == pytest.approx(
        roc_auc_score(rows["missed"], expected, sample_weight=rows["w"])
    )
    assert metrics["flagged"]["value"] == pytest.approx(np.average(expected > 0.3, weights=rows["w"]))
    assert not (output / "model").exists()

    shift = pd.read_csv(output / "figures/shift.csv", index_col="variable")["PSI"]
    assert shift["age"] > 0.25 > 0.02 > shift["radio"]
    page = unescape((output / "report.html").read_text("utf-8"))
    assert "too low on average" in page
    assert "calibration intercept has risen" in page
    assert "is worse than the baseline" in page
    assert "scored as unknown in water" in printed
    assert "trained on these" not in printed


def test_evaluate_warns_of_training_rows_in_any_order(evaluate):
    assert "trained on these very rows" in evaluate(simulate_survey(0)[::-1])
    assert "overestimate" in Path("outputs/evaluate/report.html").read_text("utf-8")


def test_evaluate_refuses_another_outcome_or_the_opposite_event(evaluate):
    assert "the model predicts 'missed'" in evaluate(simulate_survey(1), "dataset.positive=0", fails=True)
    renamed = simulate_survey(1).rename(columns={"missed": "stunted"})
    assert "same_outcome=true" in evaluate(renamed, "dataset.outcome=stunted", fails=True)
    assert not Path("outputs").exists()


def test_evaluate_refuses_missing_predictor_unless_declared_absent(evaluate):
    rows = simulate_survey(1, rows=200).drop(columns="radio").rename(columns={"missed": "y"})
    same = "dataset.outcome=y", "same_outcome=true"
    assert "'absent=[radio]'" in evaluate(rows, *same, fails=True)
    assert "missing in every row: radio" in evaluate(rows, *same, "absent=[radio]")


@pytest.fixture(scope="module")
def then(sample):
    assessment = compare_candidates(
        sample, [Candidate.from_options("logistic")], Validation(folds=2), replicates=20
    ).rank_assessments()[0]
    return Development.model_validate_json(summarize_development(assessment).model_dump_json())


def test_stability_index_is_zero_for_same_rows_and_matches_formula(then, sample):
    assert compute_predictor_shift(then, sample)["psi"].to_numpy() == pytest.approx(0)
    richer = replace(sample, weight=sample.weight * np.where(sample.predictors["wealth"] == "rich", 3, 1))
    before, now = (
        pd.Series(rows.weight).groupby(sample.predictors["wealth"]).sum() / rows.weight.sum()
        for rows in (sample, richer)
    )
    first = compute_predictor_shift(then, richer).iloc[0]
    assert (first["variable"], first["group"]) == ("wealth", "rich")
    assert first["psi"] == pytest.approx(((now - before) * np.log(now / before)).sum())


def test_find_training_overlap_detects_one_period_and_no_other_data(then, sample, make_sample):
    assert "all" in find_training_overlap(then, replace(sample.take(sample.period == "2015"), period=None))
    assert find_training_overlap(then, sample.take(sample.period != "2015")) == ["2010", "2020"]
    assert find_training_overlap(then, make_sample(seed=1)) == []


@pytest.mark.parametrize("command", ["evaluate", "recalibrate"])
def test_predictor_in_other_units_is_refused_unless_accepted(surveyrisk, model, command):
    rows = simulate_survey(1, rows=300)
    rows.assign(age=rows["age"].mask(rows["age"] == 99) * 12).to_csv("new.csv", index=False)
    arguments = [command, *DESIGN, "dataset.path=new.csv", f"model_uri={model}"]
    assert "other units" in (error := surveyrisk(*arguments, fails=True))
    assert "accept=[age]" in error
    assert not Path("outputs").exists()
    if command == "evaluate":
        assert "age is outside the training range" in surveyrisk(*arguments, "accept=[age]")


def test_drift_prints_a_command_whose_version_beats_and_names_its_parent(surveyrisk):
    simulate_survey(0).to_csv("old.csv", index=False)
    simulate_survey(1, worse=1).to_csv(path := "it's $(new); 2.csv", index=False)
    surveyrisk("train", *DESIGN, "dataset.path=old.csv", "model=points", "validation.folds=2")
    assert "recalibrate" not in surveyrisk("evaluate", *DESIGN, "dataset.path=old.csv")
    printed = surveyrisk("evaluate", *DESIGN, f"dataset.path={path}", "output=tested")
    program, *arguments = shlex.split(printed.splitlines()[-1])
    assert [program, *arguments] == ["surveyrisk", "recalibrate", *DESIGN, f"dataset.path={path}"]

    assert "version 2 in Production" in surveyrisk(*arguments)
    champion, rows = load_model(), pd.read_csv(path)
    assert champion.card.recalibrations[0].parent.endswith("/1")
    assert champion.columns == sorted(
        set(pd.read_csv("outputs/train/points.csv")["predictor"]), key=list(rows).index
    )
    assert np.average(champion.risk(rows), weights=rows["w"]) == pytest.approx(champion.card.prevalence)
    old, new = (
        pd.read_csv(f"outputs/{command}/score_risks.csv")["risk"] for command in ("train", "recalibrate")
    )
    assert new.mean() > old.mean() + 0.1
    assert Path("outputs/recalibrate/score_card.html").is_file()

    simulate_survey(2, worse=1).to_csv("same.csv", index=False)
    assert "version 3 in Staging" in surveyrisk("recalibrate", *DESIGN, "dataset.path=same.csv")
    assert "trained on these very rows" in surveyrisk("evaluate", *DESIGN, "dataset.path=old.csv")


def test_recalibration_to_a_subpopulation_does_not_replace_the_champion(surveyrisk):
    simulate_survey(0).to_csv("old.csv", index=False)
    simulate_survey(1, worse=2).assign(year=2021).to_csv("new.csv", index=False)
    surveyrisk("train", *DESIGN, "dataset.path=old.csv", "model=logistic", "validation.folds=2")
    arguments = ["recalibrate", *DESIGN, "dataset.path=new.csv", "dataset.period=year"]
    stdout = surveyrisk(*arguments, "dataset.filter=psu < 20")
    assert "version 2 in Staging" in stdout
    assert "but the parent is for another population" in stdout
    assert "version 3 in Production" in surveyrisk(*arguments, "dataset.filter=year == 2021")


def test_recalibration_without_a_predictor_keeps_its_distribution(model):
    parent, rows = load_model(model), simulate_survey(1, worse=1)
    keys = {"outcome": "missed", "cluster": "psu", "weight": "w"}
    updated = recalibrate(rows.drop(columns="water"), parent, absent=["water"], **keys).model
    assert updated.card.development.predictors["water"] == parent.card.development.predictors["water"]

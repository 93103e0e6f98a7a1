from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_score, roc_auc_score

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.simulated_vaccines import SimulatedVaccines
from surveyrisk.config.target import MultiOutputSettings
from surveyrisk.data.simulated.vaccines import choose_planted_areas, simulate_vaccines
from surveyrisk.targeting.multi_output import MultiOutputNetwork
from surveyrisk.targeting.validation import cross_validate_network, make_vaccine_folds, score_vaccines
from surveyrisk.training.task_runner import TaskRunner

NETWORK = MultiOutputSettings(units=8, alphas=[1.0], stages=8, learning_rate=0.02)
QUICK = ("target", "baselines=[logistic]", "impute.imputations=2", "network.alphas=[5]", "folds=3")
COVERAGE = "iso3,country,mcv1,dtp3\nAAA,<b>Aland,50,55\nBBB,Bland,70,75\nCCC,=Cland,70,75\nDDD,Dland,95,95\n"
REPORTS = (
    "date,area,text\n2020-03-01,=cland,Measles <script> in two schools\n2020-04-01,BBB,Cholera near the "
    "river\n2010-01-01,DDD,Measles long ago\n"
)


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "coverage.csv").write_text(COVERAGE)
    (tmp_path / "reports.csv").write_text(REPORTS)
    return "target", "coverage.path=coverage.csv", "documents.path=reports.csv"


def read_targets():
    return pd.read_csv("outputs/target/targets.csv", index_col="area")


def test_network_has_two_hidden_layers_and_uses_weights():
    X, Y = pd.DataFrame({"age": np.full(200, 50.0)}), np.tile([[1, 0], [0, 1.0]], (100, 1))
    network = MultiOutputNetwork(NETWORK).fit(X, Y, np.tile([3, 1.0], 100))
    assert [layer.shape[1] for layer in network.layers_] == [8, 8, 2]
    assert network.predict_proba(X)[0] == pytest.approx([0.75, 0.25], abs=0.03)


def test_network_risks_have_no_leakage_and_scores_match_scikit_learn():
    sample = simulate_vaccines(SimulatedVaccines(rows=600))
    folds, steps = make_vaccine_folds(sample, 2, 0), Candidate.from_options("logistic", impute="median")
    flipped = sample.outcomes.copy()
    flipped.iloc[folds[0].test] = 1 - flipped.iloc[folds[0].test]
    risks, other = (
        cross_validate_network(variant, folds, steps, NETWORK, 0, TaskRunner())
        for variant in (sample, replace(sample, outcomes=flipped))
    )
    pd.testing.assert_frame_equal(risks.iloc[folds[0].test], other.iloc[folds[0].test])

    scores = score_vaccines(sample, folds, risks, [], 0.2, 0, TaskRunner()).set_index("vaccine").loc["dtp3"]
    y, risk, weighted = sample.outcomes["dtp3"], risks["dtp3"], {"sample_weight": sample.weight}
    assert scores["f1"] == pytest.approx(f1_score(y, risk > 0.2, **weighted))
    assert scores["precision"] == pytest.approx(precision_score(y, risk > 0.2, **weighted))
    assert scores["auroc"] == pytest.approx(roc_auc_score(y, risk, **weighted))


def test_target_ranks_planted_areas_first_and_reloads_logged_ranker(surveyrisk, monkeypatch):
    monkeypatch.setattr("surveyrisk.targeting.outbreak_evidence.find_spec", lambda name: None)
    printed = surveyrisk(*QUICK)
    first, planted = (
        read_targets(),
        {f"Area {place + 1:02}" for place in choose_planted_areas(SimulatedVaccines())},
    )
    assert set(first.index[:3]) == set(first["coverage_signal"].nlargest(3).index) == planted
    assert (first["tier"][:3] == "high").all()
    assert (first["low"] <= first["priority"]).all() and (first["priority"] <= first["high"]).all()
    assert {"tier_urban", "tier_rural", "partly_immunised", "not_immunised", "bcg_tier"} <= set(first)
    assert "simulated" in Path("outputs/target/report.html").read_text(encoding="utf-8")
    assert "Install the `text` extra" in printed
    assert "semantic network's cosine" not in printed

    uri = next(word for word in printed.split() if word.startswith("ranker_uri=runs:/"))
    surveyrisk(*QUICK, uri, "ranker.fade=1")
    pd.testing.assert_frame_equal(read_targets(), first)


def test_target_accepts_coverage_table_and_unlabelled_reports(surveyrisk, tables):
    assert "with nothing trained" in surveyrisk(*tables)
    table = read_targets()
    assert table.index.tolist() == ["AAA", "CCC", "BBB", "DDD"]
    assert table["evidence"].tolist() == [
        "no documents",
        "measles (1)",
        "none found",
        "no documents",
    ]
    assert table["high_reports"].isna().tolist() == [True, False, False, True]
    page = Path("outputs/target/report.html").read_text(encoding="utf-8")
    assert "Measles &lt;script&gt; in two schools" in page
    assert "<b>Aland" not in page

    assert "stands alone" in surveyrisk(*tables[:2])
    assert read_targets()["priority"].tolist() == [1, 0.5, 0.5, 0]
    assert not Path("outputs/target/evidence.csv").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("documents.start=2021", "no report with a text is dated"),
        ("documents.area=text", "none of the reports' areas"),
        ("vaccines=[bcg]", "bcg"),
        ("dataset=simulated_survey", "not both"),
        ("ranker_uri=nowhere", "holds no whole ranker"),
    ],
)
def test_target_refuses_invalid_setting_and_writes_nothing(surveyrisk, tables, change, message):
    assert message in surveyrisk(*tables, change, fails=True)
    assert not Path("outputs").exists()

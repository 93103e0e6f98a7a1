from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from papers.tables import summarize_outbreak, tabulate_outbreak_models
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score, fbeta_score, roc_auc_score

from surveyrisk.cli.compose import compose_settings
from surveyrisk.config.candidate import Candidate
from surveyrisk.config.compare import CompareSettings
from surveyrisk.config.panel import SimulatedCounties
from surveyrisk.config.steps import Balance
from surveyrisk.config.validation import Validation
from surveyrisk.data.load import load_sample
from surveyrisk.evaluation.comparison import compare_candidates
from surveyrisk.preprocessing.clusters import Hdbscan
from surveyrisk.preprocessing.proximity import UnsupervisedForest
from surveyrisk.report.plots.style import render_figure
from surveyrisk.studies.experiments import create_contexts
from surveyrisk.training.balancing import apply_costs
from surveyrisk.training.task_runner import TaskRunner

SMALL_OVERRIDES = ["dataset.counties=400", "dataset.periods=3", "dataset.prevalence=0.12", "search=none"]
LAST_PERIOD_VALIDATION = Validation(kind="forward", last=1)


@pytest.fixture(scope="module")
def counties():
    return load_sample(SimulatedCounties(counties=400, periods=3, prevalence=0.12))


@pytest.fixture(scope="module")
def study(counties):
    """Return the cross-validated experiments, and the number of fits of each unsupervised step."""
    fit_counts = Counter()
    with pytest.MonkeyPatch.context() as patch:
        for step in (Hdbscan, UnsupervisedForest):

            def count_fit(self, X, rows, fit=step.fit):
                fit_counts[type(self), len(X), *X.columns] += 1
                return fit(self, X, rows)

            patch.setattr(step, "fit", count_fit)
        settings = compose_settings(
            CompareSettings, "compare", ["study=outbreak", *SMALL_OVERRIDES[:3], "search.trials=3"]
        )
        experiments = create_contexts(settings, counties, TaskRunner(1))
        assert not experiments["models"].comparison.failures
    return experiments, fit_counts


def test_simulated_counties_match_true_risks(counties):
    high = counties.extras["true_risk"] > 0.2
    assert counties.simulated
    for row_mask in (high, ~high):
        assert counties.y[row_mask].mean() == pytest.approx(
            counties.extras["true_risk"][row_mask].mean(), rel=0.2
        )


def test_study_uses_paper_grid_and_tests_on_last_period(study, counties):
    fitted = study[0]["models"].comparison.assessments
    kinds = Counter(
        (assessment.candidate.model.name, assessment.candidate.balance.kind) for assessment in fitted.values()
    )
    assert kinds == {
        ("xgb", "cases"): 8,
        ("logistic", "class_ratio"): 8,
        ("lgb_xgb", "none"): 1,
        ("logistic", "none"): 1,
    }
    (fold,) = fitted["lgb_xgb"].cross_validation.folds
    assert (set(counties.period[fold.train]), set(counties.period[fold.test])) == ({"2001", "2002"}, {"2003"})


def test_unsupervised_step_is_fitted_once_per_predictor_set(study):
    assert list(study[1].values()) == [1, 1, 1, 1]


def test_population_baseline_ranks_by_population(study):
    risks = study[0]["models"].comparison.assessments["population alone"].risks
    assert np.array_equal(rankdata(risks.risk), rankdata(risks.rows.predictors["population"]))


def test_evaluation_ignores_cost_weights(study):
    for assessment in study[0]["models"].comparison.assessments.values():
        y, risk = assessment.risks.y, assessment.risks.risk
        expected = [
            roc_auc_score(y, risk),
            average_precision_score(y, risk),
            fbeta_score(y, risk > 0.2, beta=2),
        ]
        assert [assessment.scores.values[metric] for metric in ("auroc", "auprc", "f2")] == pytest.approx(
            expected
        )


def test_apply_costs_weights_by_cases_or_class_ratio(counties):
    def compute_weights(balance):
        return apply_costs(counties, Balance(kind=balance)).weight

    assert compute_weights("cases") / compute_weights("cases").min() == pytest.approx(
        counties.extras["cases"] + 1
    )
    assert compute_weights("class_ratio") @ counties.y == pytest.approx(
        compute_weights("class_ratio") @ (1 - counties.y)
    )


@pytest.mark.parametrize("balance", ["cases", "class_ratio"])
def test_recalibration_removes_bias_of_cost_weights(counties, balance):
    raw = Candidate.from_options(
        "ridge", search="none", balance={"use": balance, "recalibrate": False}, label="raw"
    )
    assessments = compare_candidates(
        counties, [raw, raw.with_changes(balance=balance, label="risk")], LAST_PERIOD_VALIDATION, replicates=0
    ).assessments
    assert assessments["raw"].risks.risk.mean() > 0.2
    assert assessments["risk"].risks.risk.mean() == pytest.approx(0.12, abs=0.05)


def test_test_period_outcomes_do_not_leak_into_fit(counties):
    last = np.asarray(counties.period == "2003")
    order = np.append(np.flatnonzero(~last), np.flatnonzero(last)[::-1])
    permuted = replace(counties, outcomes=counties.take(order).outcomes, extras=counties.take(order).extras)
    hybrid = Candidate.from_options("xgb", search="none", balance="cases", select="vif", features="hdbscan")
    expected, actual = (
        compare_candidates(sample, [hybrid], LAST_PERIOD_VALIDATION, replicates=0).rank_assessments()[0].risks
        for sample in (counties, permuted)
    )
    assert np.array_equal(expected.risk, actual.risk)


def test_describe_clusters_separates_training_and_test_rates(study, counties):
    table = next(
        part.table
        for part in study[0]["hybrid"].build_section().parts
        if getattr(part, "name", "") == "hybrid_clusters"
    )
    events = [(table[split] * table[f"{split}_rows"]).sum() for split in ("training", "test")]
    assert events == pytest.approx([counties.y[:800].sum(), counties.y[800:].sum()])
    assert table["stability"][1:].between(0, 1).all()


@pytest.mark.umap
def test_embed_clusters_prints_notice_and_bins_rows(study, capsys):
    (item,) = study[0]["umap"].build_section().parts
    assert "compiles" in capsys.readouterr().err
    assert set(item.table["side"]) == {"training", "test"}
    assert item.table["n"].min() >= 5
    assert "Test rows" in render_figure(item)[0]


def test_study_runs_without_umap_and_forecasts_next_period(surveyrisk, tmp_path, capsys):
    surveyrisk("compare", "study=outbreak", *SMALL_OVERRIDES, "study.experiments.umap=null", "features=none")
    output = tmp_path / "outputs/compare"
    page = (output / "report.html").read_text(encoding="utf-8")
    assert len(pd.read_csv(output / "leaderboard.csv")) == 18
    assert "Skipped" not in page
    assert "UMAP view" not in page
    assert set(pd.read_csv(output / "forecast.csv")["period"]) == {2004}
    expected_auprc = pd.read_csv(output / "leaderboard.csv", index_col="model").loc["lgb_xgb", "auprc"]
    assert tabulate_outbreak_models(output)["AUPRC"]["`lgb_xgb`"].startswith(f"{expected_auprc:.3f} (")
    assert summarize_outbreak(output)["Unsupervised features: AUROC clearly higher; lower"].endswith(" of 12")


def test_saved_model_reproduces_ranked_forecast(surveyrisk, tmp_path):
    surveyrisk(
        "train",
        "dataset=simulated_counties",
        *SMALL_OVERRIDES,
        "model=ridge",
        "features=hdbscan_urf",
        "output=out",
    )
    surveyrisk("predict", "model_uri=out/model", "input=out/next_period.csv", "output=again.csv")
    forecast, predictions = (
        pd.read_csv(tmp_path / name, index_col="area") for name in ("out/forecast.csv", "again.csv")
    )
    assert len(forecast) == 400
    assert forecast["risk"].is_monotonic_decreasing
    assert forecast["rank"].iloc[0] == 1
    assert forecast["risk"].to_numpy() == pytest.approx(predictions["risk"][forecast.index].to_numpy())


def test_study_suppresses_survey_rates_below_25_rows(surveyrisk, tmp_path):
    small = "dataset=simulated_survey", "dataset.rows=900", "dataset.predictors=4", "search=none"
    disabled = [f"study.experiments.{name}=null" for name in ("umap", "reduced")]
    grid = "study.experiments.models.grid.select=[{use:none,label:all}]"
    surveyrisk("compare", "study=outbreak", *small, *disabled, grid, "register=false")
    clusters, cells = (
        pd.read_csv(tmp_path / f"outputs/compare/figures/hybrid_{name}.csv")
        for name in ("clusters", "coordinates")
    )
    assert clusters["test"].isna().any()
    assert clusters["test"].isna().equals(clusters["test_rows"] < 25)
    assert cells["n"].min() >= 25

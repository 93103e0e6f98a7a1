import pandas as pd
import pytest
from papers.tables import summarize_contraception

from surveyrisk.cli.compose import compose_settings
from surveyrisk.config.compare import CompareSettings
from surveyrisk.data.load import load_sample
from surveyrisk.evaluation.directions import build_contrasts

FAST_OVERRIDES = ["search=none", "search.folds=2", "validation.folds=3", "output=out"]
SMALL_DATASET = ["dataset=simulated_survey", "dataset.rows=600", "dataset.areas=3"]


def test_study_runs_on_packaged_data_and_ranks_by_scorecard(surveyrisk, tmp_path):
    printed = surveyrisk("compare", "study=contraception", *FAST_OVERRIDES)

    def read_table(name):
        return pd.read_csv(tmp_path / "out" / f"{name}.csv")

    leaderboard = read_table("leaderboard")
    assert "bangladesh_contraception" in printed
    assert "Skipped" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert leaderboard["hmm"].between(0, 1).sum() == 7 * 2 * 2
    assert leaderboard["hmm"].is_monotonic_decreasing
    tested = read_table("figures/classifiers_f1_corrected_t")
    assert tested["result"].isin(["win", "tie", "loss"]).sum() == 6 * 2 * 2
    assert read_table("figures/rules_rules")["n"].sum() == 1934
    assert read_table("figures/patterns_by_predictor_1")["predictor"].nunique() == 3
    assert set(read_table("figures/selectors_multidmet")["folds_kept"]) == {3}
    column = summarize_contraception(tmp_path / "out")
    assert (column["Rows"], column["Its HMM"]) == ("1,934", f"{leaderboard['hmm'].max():.3f}")


def test_compare_ranks_by_scorecard_without_study(surveyrisk, tmp_path):
    weights = ["scorecard.weights.practicality=100", "scorecard.practicality.gnb=1"]
    surveyrisk("compare", "models=[logistic,gnb]", "metric=hmm", *weights, *SMALL_DATASET, *FAST_OVERRIDES)
    assert list(pd.read_csv(tmp_path / "out" / "leaderboard.csv")["model"]) == ["gnb", "logistic"]


def test_train_applies_user_knowledge_and_writes_selection_and_rules(surveyrisk, tmp_path):
    (directory := tmp_path / "conf" / "knowledge").mkdir(parents=True)
    (directory / "mine.yaml").write_text(
        "predictors:\n  wealth: {expert: drop}\n  child_sex: {expert: keep}\n"
    )
    surveyrisk(
        "train",
        "model=dt",
        "select=multidmet",
        "prepare=bin_lump",
        "knowledge=mine",
        *SMALL_DATASET,
        *FAST_OVERRIDES,
    )
    figures = tmp_path / "out" / "figures"
    kept = pd.read_csv(figures / "selection.csv", index_col="predictor")["folds_kept"]
    assert (kept["Wealth"], kept["Child's sex"]) == (0, 3)
    assert not pd.read_csv(figures / "rules.csv")["if"].str.contains("Wealth").any()


@pytest.mark.parametrize("command", [["train", "select=multidmet"], ["compare", "metric=hmm"]])
def test_command_rejects_misspelt_knowledge_predictor(surveyrisk, command):
    error = surveyrisk(
        *command, "knowledge.predictors.welth.expert=keep", *SMALL_DATASET, *FAST_OVERRIDES, fails=True
    )
    assert "welth is no predictor. Did you mean 'wealth'?" in error


def assert_knowledge_matches_dataset(*arguments):
    settings = compose_settings(CompareSettings, "compare", ["study=contraception", *arguments])
    declared, sample = settings.knowledge.predictors, load_sample(settings.dataset)
    assert declared.keys() <= set(sample.predictors)
    assert set(build_contrasts(settings.knowledge, sample)) == {
        name for name in declared if declared[name].direction
    }
    assert "model-written" in settings.knowledge.source


@pytest.mark.parametrize("dataset", ["bangladesh_contraception", "simulated_survey"])
def test_packaged_knowledge_matches_dataset(dataset):
    assert_knowledge_matches_dataset(f"dataset={dataset}")


def test_packaged_knowledge_matches_dhs_model_file(reference):
    assert_knowledge_matches_dataset(
        "dataset=dhs_contraception", f"dataset.path={reference}/dhs_model/ZZIR62FL.DTA"
    )


def test_compare_reports_worse_log_loss_of_scorecard_winner(surveyrisk):
    weights = ["scorecard.weights.practicality=100", "scorecard.practicality.gnb=1"]
    counties = ["dataset=simulated_counties", "dataset.counties=400", "search=none"]
    printed = surveyrisk("compare", "models=[logistic,gnb]", "metric=hmm", *weights, *counties)
    assert "On log loss it is clearly worse than logistic." in printed

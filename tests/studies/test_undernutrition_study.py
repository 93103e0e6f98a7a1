from pathlib import Path

import pandas as pd
import pytest
from papers.tables import summarize_undernutrition

from surveyrisk.cli.compose import compose_settings
from surveyrisk.config.compare import CompareSettings

MODEL_NAMES = {"logistic", "ridge", "lasso", "elastic_net", "mlp", "rf"}


def test_preset_matches_paper_design():
    settings = compose_settings(CompareSettings, "compare", ["study=undernutrition"])
    experiments = settings.study.experiments
    assert (settings.validation.folds, settings.validation.repeats, settings.threshold) == (10, 10, 0.5)
    assert [
        experiments[name].resolve_validation(settings.validation).test_share
        for name in ("split_70_30", "split_80_20")
    ] == [0.3, 0.2]
    assert {
        candidate.select.kind for _, candidate in experiments["models"].build_candidates(settings.candidate)
    } == {"chi_square"}


def test_study_runs_every_analysis_on_simulated_data(surveyrisk):
    overrides = (
        "dataset.rows=1200",
        "dataset.areas=12",
        "validation.folds=3",
        "validation.repeats=2",
        "search=none",
    )
    surveyrisk("compare", "study=undernutrition", *overrides)
    output = Path("outputs/compare")

    def read_table(name):
        return pd.read_csv(output / f"figures/{name}.csv")

    assert "Skipped" not in (output / "report.html").read_text("utf-8")
    assert set(pd.read_csv(output / "leaderboard.csv").dropna(subset="auroc")["model"]) == MODEL_NAMES
    assert (
        set(read_table("split_70_30_metrics")["model"])
        == set(read_table("split_80_20_metrics")["model"])
        == MODEL_NAMES
    )

    curves = dict(list(read_table("penalties_validation_curve").groupby("model")))
    assert curves["lasso"]["terms"].iloc[0] == 0 < curves["lasso"]["terms"].iloc[1]
    assert curves["lasso"]["brier"].iloc[0] == pytest.approx(0.25, abs=0.005)
    assert curves["ridge"]["terms"].nunique() == 1
    assert read_table("forest_accuracy_and_gini")["gini"].sum() == pytest.approx(1)
    assert (
        len(read_table("areas_map_difference").dropna())
        == len(read_table("areas_observed_and_predicted"))
        == 12
    )
    areas = read_table("areas_observed_and_predicted")
    *_, correlations = summarize_undernutrition(output).values()
    assert correlations.startswith(f"{areas['predicted'].corr(areas['direct']):.2f}; ")

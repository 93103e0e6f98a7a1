from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from papers.tables import summarize_measles_uptake
from scipy.stats import f_oneway

from surveyrisk.cli.compose import compose_settings
from surveyrisk.config.compare import CompareSettings
from surveyrisk.config.options import list_options
from surveyrisk.studies.analyses import imputation
from surveyrisk.studies.analyses.selection import choose_predictor_counts
from surveyrisk.studies.experiments import create_contexts
from surveyrisk.studies.registry import resolve_analysis
from surveyrisk.training.task_runner import TaskRunner

STUDY = ["study=measles_uptake", "dataset=simulated_survey", "search=none", "search.folds=2"]
EXPERIMENT = "study.experiments"


def create_study_contexts(sample, *overrides):
    return create_contexts(
        compose_settings(CompareSettings, "compare", [*STUDY, *overrides]), sample, TaskRunner(1)
    )


def test_study_writes_every_table_of_paper(surveyrisk, tmp_path):
    surveyrisk(
        "compare",
        *STUDY,
        *("dataset.rows=600", "dataset.areas=3", "dataset.rounds=2", "dataset.predictors=6"),
        "validation.folds=3",
        f"{EXPERIMENT}.imputation.validation.folds=2",
        f"{EXPERIMENT}.selection.validation.folds=2",
        f"{EXPERIMENT}.selection.analyses.selection.top_curves.points=2",
        "output=out",
    )

    def read_table(name):
        return pd.read_csv(tmp_path / "out" / "figures" / f"{name}.csv")

    assert "Skipped" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "out" / "leaderboard.csv")["auroc"].gt(0.5).sum() == 13
    assert read_table("imputation_by_round").set_index(["round", "imputation"]).dropna().shape == (2 * 5, 6)
    assert [len(read_table(f"selection_{kind}").dropna()) for kind in ("singles", "votes")] == [
        4 * 6 * 2,
        4 * 7 * 2,
    ]
    assert list(read_table("ranking_ranks")["xgb"])[:3] == [1, 2, 3]
    assert list(read_table("classifiers_mean_and_sd")) == ["model", "Sensitivity", "PPV", "Accuracy", "AUROC"]
    assert len(read_table("classifiers_auroc_post_hoc")) == 13 * 12 / 2
    assert read_table("classifiers_pca")["n"].min() >= 5
    by_row = read_table("rows_by_row")
    assert by_row["excess"].to_numpy() == pytest.approx(by_row["by_row"] - by_row["by_cluster"], abs=1e-5)
    assert list(read_table("rounds_by_round")["n"]) == [300] * 4
    column = summarize_measles_uptake(tmp_path / "out")
    expected_p = f_oneway(*read_table("classifiers_auroc_by_fold").set_index("model").to_numpy()).pvalue
    assert read_table("classifiers_auroc_anova")["p"].item() == pytest.approx(expected_p)
    assert (column["Rows"], column["Pooled AUC, folds by row"]) == ("600", f"{by_row['by_row'].iloc[-1]:.3f}")


def test_unsupported_analysis_is_skipped_with_reason(sample):
    singleton_clusters = {"cluster": np.arange(len(sample)), "cluster_stratum": np.zeros(len(sample), int)}
    minimal_sample = replace(sample, predictors=sample.predictors[["age"]], period=None, **singleton_clusters)
    contexts = create_study_contexts(minimal_sample, f"{EXPERIMENT}.imputation.grid.model=[gnb]")
    reasons = {
        "imputation": "no predictor has a missing value",
        "selection": "only one predictor",
        "rows": "its own cluster",
        "rounds": "two periods",
    }
    for name, reason in reasons.items():
        assert any(reason in part for part in contexts[name].build_section().parts if isinstance(part, str))


def test_class_wise_median_leaks_outcome_and_is_not_an_impute_option(sample):
    context = create_study_contexts(sample, f"{EXPERIMENT}.imputation.grid.model=[rf]")["imputation"]
    text, item = resolve_analysis("imputation.class_wise", {"blank": 0.5})(context)
    assert item.table["false_gain"].item() > 0.05
    assert "demonstration" in text
    assert not any("class" in name for name in list_options("impute"))


def test_impute_by_class_fills_only_missing_values_of_copy(sample):
    filled = imputation.impute_by_class(sample).predictors["visits"]
    is_missing = sample.predictors["visits"].isna()
    assert is_missing.any()
    assert filled[~is_missing].equals(sample.predictors["visits"][~is_missing])
    assert list(filled[is_missing].groupby(sample.y[is_missing]).nunique()) == [1, 1]


def test_max_rows_subsamples_clusters_and_is_reported(make_sample):
    sample = make_sample(rows=9000, clusters=900)
    contexts = create_study_contexts(sample, f"{EXPERIMENT}.ranking.max_rows=3000", "select=none")
    subsample = contexts["ranking"].sample
    assert set(np.bincount(subsample.cluster)) == {0, 10}
    assert f"{len(subsample):,} of 9,000 rows" in contexts["ranking"].build_section().parts[0]
    assert contexts["classifiers"].sample is sample


@given(st.integers(2, 500), st.integers(2, 20))
def test_choose_predictor_counts_increases_from_one_to_all(count, points):
    counts = choose_predictor_counts(count, points)
    assert (counts[0], counts[-1], len(counts)) == (1, count, min(count, points))
    assert counts == sorted(set(counts))

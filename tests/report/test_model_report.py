import json
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

from surveyrisk.areas.boundaries import read_boundaries
from surveyrisk.areas.estimation import estimate_areas
from surveyrisk.config.areas import AreaSettings
from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.evaluation.comparison import compare_candidates, create_logistic_baseline
from surveyrisk.inspection.model_analysis import analyze_model
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.model_report import build_opening, format_title, iter_model_sections
from surveyrisk.report.sections.methods import describe_search
from surveyrisk.report.writers.html import write_report
from surveyrisk.training.cross_validation import fit_all_rows
from surveyrisk.training.task_runner import TaskRunner
from surveyrisk.training.thread_pool import open_thread_pool


def build_report(sample, model="ridge", validation=None, boundaries=None, **choices):
    """Return the assessment, the areas, the opening paragraphs and the sections."""
    candidate = Candidate.from_options(model, search={"use": "none", "folds": 2}, **choices)
    validation, baseline = validation or Validation(folds=2), create_logistic_baseline(candidate)
    (assessment,) = compare_candidates(
        sample, [candidate], validation, baseline=baseline, replicates=50
    ).rank_assessments()
    areas = estimate_areas(assessment.cross_validation, AreaSettings(period="all"))
    with open_thread_pool(1) as pool:
        analysis = analyze_model(assessment, (), None, pool)
        sections = list(iter_model_sections(analysis, areas, boundaries))
    return assessment, areas, build_opening(analysis, areas), sections


def get_items(sections):
    return {part.name: part for section in sections for part in section.parts if isinstance(part, ReportItem)}


def join_paragraphs(sections):
    return " ".join(part for section in sections for part in section.parts if isinstance(part, str))


@pytest.fixture(scope="module")
def mapped_report(sample, tmp_path_factory):
    """District 0 has ten people, district 11 no outline, and the lake no data."""
    file = tmp_path_factory.mktemp("maps") / "districts.geojson"
    features = [
        {
            "properties": {"name": name},
            "geometry": {"type": "Polygon", "coordinates": [[[x, 0], [x + 1, 0], [x, 1]]]},
        }
        for x, name in enumerate([*sample.area.categories[:11], "lake"])
    ]
    file.write_text(json.dumps({"features": features}))
    subsample = sample.take((sample.area != "district 0") | (sample.row < 120))
    return build_report(subsample, boundaries=read_boundaries(file, list(sample.area.categories)))


def test_opening_states_sample_performance_baseline_and_priority_areas(mapped_report):
    assessment, areas, (sample_text, performance_text, baseline_text, priority_text), _ = mapped_report
    assert "'missed' among 560 rows" in sample_text
    assert f"AUROC of {assessment.scores.values['auroc']:.2f}" in performance_text
    assert "the baseline" in baseline_text
    assert f"is in {areas.table['area'][0]} (" in priority_text


def test_report_writes_each_item_as_figure_and_table(mapped_report, tmp_path):
    assessment, _, opening, sections = mapped_report
    write_report(tmp_path, format_title(assessment), opening, sections, simulated=True)
    figures = {
        "roc",
        "precision_recall",
        "calibration",
        "decision_curve",
        "importance",
        "direction",
        "area_ranking",
    }
    figures |= {f"map_{name}" for name in ("observed", "predicted", "difference", "smoothed")}
    tables = {
        "table_1",
        "thresholds",
        "top_shares",
        "subgroups",
        "odds_ratios",
        "tripod_filled",
        "tripod_open",
    }
    assert figures <= {file.stem for file in tmp_path.glob("figures/*.svg")}
    assert figures | tables <= {file.stem for file in tmp_path.glob("figures/*.csv")}
    assert "association, not cause" in unescape((tmp_path / "report.html").read_text("utf-8"))


def test_areas_section_lists_unmatched_names_from_both_sides(mapped_report):
    unmatched = get_items(mapped_report[3])["unmatched_areas"].table.to_numpy().tolist()
    assert unmatched == [["the data", "district 11"], ["the boundary file", "lake"]]


def test_report_suppresses_direct_estimate_of_small_area(mapped_report):
    rows = [
        row
        for item in get_items(mapped_report[3]).values()
        for _, row in item.table.iterrows()
        if "district 0" in list(row.dropna())
    ]
    assert len(rows) >= 5
    assert all(row.filter(regex="direct|difference").isna().all() for row in rows)


def test_report_tables_contain_no_individual_risk(mapped_report):
    assessment, _, _, sections = mapped_report
    numbers = np.concatenate(
        [item.table.select_dtypes("number").to_numpy(float).ravel() for item in get_items(sections).values()]
    )
    assert not np.isin(assessment.risks.risk, numbers).any()


def test_methods_section_reflects_settings(sample):
    *_, opening, sections = build_report(
        sample,
        "lasso",
        Validation(kind="holdout", test_share=0.4),
        impute="median",
        select={"use": "fisher", "top": 2},
        balance={"use": "class_ratio", "recalibrate": False},
    )
    for expected in (
        "lasso penalty",
        "40% of the clusters",
        "weighted median",
        "Fisher score (top = 2)",
        "equal total weight",
    ):
        assert expected in join_paragraphs(sections)
    assert "a score, not a probability" in opening[1]


def test_opening_states_that_uninformative_model_does_not_beat_chance(sample):
    *_, opening, sections = build_report(sample, "gnb", predictors=["radio"])
    assert "not clearly better than chance" in opening[1]
    assert "beats" not in opening[2]
    assert "Visiting" not in opening[3]
    assert "SHAP does not apply" in join_paragraphs(sections)


def test_report_handles_small_sample_with_one_predictor_and_no_design(make_sample, tmp_path):
    small = make_sample(rows=40, clusters=40)
    undesigned = replace(small, predictors=small.predictors[["visits"]], area=None, period=None, roles={})
    assessment, _, opening, sections = build_report(undesigned, "lgb")
    write_report(tmp_path, format_title(assessment), opening, sections, simulated=True)
    assert "On rows that it had not seen" in opening[1]
    assert " nan" not in " ".join([*opening, join_paragraphs(sections)])
    assert pd.read_csv(tmp_path / "figures/importance.csv")["variable"].tolist() == ["visits"]


def test_train_rejects_unmatched_boundaries_before_fitting(surveyrisk, tmp_path):
    shape = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [0, 1]]]}
    (tmp_path / "a.geojson").write_text(json.dumps({"features": [{"id": "x", "geometry": shape}]}))
    error = surveyrisk("train", "dataset=simulated_survey", "dataset.boundaries=a.geojson", fails=True)
    assert "is named in a.geojson" in error
    assert not (tmp_path / ".surveyrisk").exists()


def test_areas_section_labels_scores_as_scores(make_sample):
    counties = replace(make_sample(rows=300, clusters=300), area=pd.Categorical(np.arange(300).astype(str)))
    _, areas, opening, sections = build_report(counties, balance={"use": "class_ratio", "recalibrate": False})
    assert "the highest score is in" in opening[-1]
    assert f"({areas.table['predicted'][0]:.2f})" in opening[-1]
    assert "score" in get_items(sections)["area_table"].table
    assert areas.table["difference"].isna().all()


def test_area_table_moves_flag_shared_by_all_areas_to_caption(sample):
    one_cluster_per_area = replace(sample, area=pd.Categorical(sample.cluster.astype(str)))
    area_table = get_items(build_report(one_cluster_per_area)[3])["area_table"]
    assert "Each area has one cluster" in area_table.caption
    assert set(area_table.table["flag"]) == {""}


def test_area_table_has_the_flags_of_areas_csv_except_sample_size(sample):
    area_codes, cluster = sample.area.codes, sample.cluster
    outcomes = sample.outcomes.mul(area_codes != 0, axis=0)
    outcomes.loc[area_codes == 3] = 1
    row_mask = (area_codes != 1) & ((area_codes != 2) | (cluster == cluster[area_codes == 2][0]))
    _, areas, _, sections = build_report(replace(sample, outcomes=outcomes).take(row_mask))
    flags = get_items(sections)["area_table"].table.set_index("area")["flag"]
    assert flags[sample.area.categories[:4]].tolist() == [
        "no events",
        "no sample",
        "one cluster",
        "only events",
    ]
    assert "fewer than 25 people" in areas.table.set_index("area")["flag"][sample.area.categories[2]]


def test_selection_and_rules_sections_follow_after_and_need_final_pipeline(sample):
    assessment, areas, _, sections = build_report(sample, "dt", select={"use": "fisher", "top": 2})
    assert not {"Selected predictors", "Rules"} & {section.title for section in sections}
    pipeline = fit_all_rows(sample, assessment.candidate, "clusters", 0, TaskRunner(1)).pipeline
    with open_thread_pool(1) as pool:
        analysis = analyze_model(assessment, (), pipeline, pool)
        sections = iter_model_sections(analysis, areas, None, [Section("Before", [])], [Section("After", [])])
        titles = [section.title for section in sections]
    assert titles[0] == "Before"
    assert titles[-6:-1] == ["Areas", "After", "Selected predictors", "Rules", "Methods"]


@pytest.mark.parametrize(
    ("model", "search", "expected"),
    [
        ("lgb_xgb", "default", {"tried up to", "without a gain", "were averaged", "shrunk"}),
        ("lgb", "none", {"not searched", "shrunk"}),
        ("rf", {"use": "default", "early_stopping": None}, {"tried up to"}),
        ("logistic", "default", {"not searched"}),
    ],
)
def test_describe_search_names_only_what_applies_to_the_model(model, search, expected):
    text = describe_search(Candidate.from_options(model, search=search))
    phrases = {"tried up to", "without a gain", "were averaged", "shrunk", "not searched"}
    assert {phrase for phrase in phrases if phrase in text} == expected

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.weightstats import DescrStatsW

from surveyrisk.descriptive.prevalence import tabulate_prevalence
from surveyrisk.descriptive.table_one import tabulate_characteristics
from surveyrisk.report.sections.participants import build_participants_section


def test_describe_gives_all_rows_then_areas_periods_and_groups(surveyrisk, tmp_path):
    printed = surveyrisk("describe", "dataset=simulated_survey", "dataset.areas=3", "by=radio")
    table = pd.read_csv(tmp_path / "outputs/describe/prevalence.csv")
    assert list(table)[:7] == ["variable", "domain", "estimate", "se", "low", "high", "n"]
    assert table["domain"].tolist() == [
        *("all", "Area 1", "Area 2", "Area 3", "2010", "2014", "2018", "no", "yes", "(blank)")
    ]
    assert (table.groupby("by")["n"].sum() == 4000).all()
    np.testing.assert_allclose(table["coverage_low"], 1 - table["high"])
    assert "simulated" in printed
    assert "Rao-Scott" in (tmp_path / "outputs/describe/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("by", "message"), [("welth", "Did you mean 'wealth'"), ("true_risk", "too many")])
def test_describe_refuses_invalid_grouping_and_writes_nothing(surveyrisk, tmp_path, by, message):
    assert message in surveyrisk("describe", "dataset=simulated_survey", f"by={by}", fails=True)
    assert not (tmp_path / "outputs").exists()


def test_describe_imports_no_library_that_fits_models():
    code = "import sys, surveyrisk.commands.describe; print({'sklearn', 'lightgbm', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_table_1_lists_no_ids(surveyrisk, tmp_path, sample):
    rows = sample.predictors.assign(y=sample.y, child=[f"child-{row}" for row in sample.row])
    rows.to_csv("survey.csv", index=False)
    surveyrisk("describe", "dataset=table", "dataset.path=survey.csv", "dataset.outcome=y")
    for name in ("table1.csv", "report.html"):
        assert "child-" not in (tmp_path / "outputs/describe" / name).read_text(encoding="utf-8")


def test_groups_under_25_are_suppressed_and_those_under_50_marked(sample):
    group = pd.Categorical(np.repeat(["a", "b", "c", "d"], [24, 25, 49, 502]))
    sample = replace(sample, predictors=pd.DataFrame({"group": group}), extras=pd.DataFrame({"group": group}))
    table = tabulate_prevalence(sample, ["group"]).tail(4)
    assert table["flag"].tolist() == ["fewer than 25 people: suppressed", *["fewer than 50 people"] * 2, ""]
    assert table.select_dtypes(float).iloc[0].isna().all()
    shown = next(
        part.table
        for part in build_participants_section(sample, tabulate_characteristics(sample)).parts
        if getattr(part, "name", "") == "table_1"
    )
    assert shown.iloc[0][["With the event", "Without", "Prevalence (95% interval)"]].tolist() == ["*"] * 3
    assert shown["Prevalence (95% interval)"].str.startswith("[").tolist() == [False, True, True, False]


def test_a_further_outcome_is_estimated_where_it_is_known(sample):
    sample = replace(
        sample, outcomes=sample.outcomes.assign(late=np.where(sample.row < 400, sample.y, np.nan))
    )
    late = tabulate_prevalence(sample).query("variable == 'late'").iloc[0]
    assert (late["n"], late["estimate"]) == (
        400,
        pytest.approx(np.average(sample.y[:400], weights=sample.weight[:400])),
    )


def test_table_one_is_weighted(sample):
    table, events = (
        tabulate_characteristics(sample).set_index(["variable", "level"]),
        sample.take(sample.y == 1),
    )
    age = DescrStatsW(events.predictors["age"], events.weight / events.weight.mean(), ddof=1)
    assert table.loc[("age", ""), ["event", "event_sd"]].tolist() == pytest.approx([age.mean, age.std])
    poor = np.average(events.predictors["wealth"] == "poor", weights=events.weight)
    assert table.loc[("wealth", "poor"), "event"] == pytest.approx(poor)


def test_table_one_gives_rare_levels_one_row(sample):
    village = pd.Categorical([f"village {row % 200}" for row in sample.row])
    table = tabulate_characteristics(replace(sample, predictors=pd.DataFrame({"village": village})))
    assert (len(table), table["level"].iloc[-1], table["n"].sum()) == (30, "(171 other levels)", 600)


PUBLISHED = {
    "dhs_vaccines ZZKR62FL.DTA coverage": {
        "Vaccination card seen": "no_card",
        "Received BCG vaccination": "bcg",
        "Received DPT vaccination (3 doses)": "dpt3",
        "Received polio vaccination (3 doses)": "polio3",
        "Received measles vaccination": "measles",
        "Received all vaccinations": "all_basic",
    },
    "dhs_undernutrition ZZPR62FL.DTA estimate": {
        "Height-for-age (-2SD)": "stunting",
        "Weight-for-height (-2SD)": "wasting",
        "Weight-for-age (-2SD)": "underweight",
    },
    "dhs_contraception ZZIR62FL.DTA coverage": {
        "Currently using any method": "any",
        "Currently using a modern method": "modern",
    },
}


@pytest.mark.parametrize("source", PUBLISHED)
def test_describe_matches_dhss_published_rows(surveyrisk, reference, tmp_path, source):
    (recipe, file, figure), directory = source.split(), reference / "dhs_model"
    surveyrisk(
        "describe", f"dataset={recipe}", f"dataset.path={directory / file}", "by=residence", "output=out"
    )
    ours = pd.read_csv(tmp_path / "out/prevalence.csv").set_index(["variable", "domain"])
    published = pd.read_csv(directory / "published_sampling_errors.csv")
    published = published[published["indicator"].isin(PUBLISHED[source])]
    domains = published["domain"].str.lower().replace("total", "all")
    ours = ours.loc[list(zip(published["indicator"].map(PUBLISHED[source]), domains, strict=True))]
    assert len(ours) == 3 * len(PUBLISHED[source])
    np.testing.assert_allclose(ours[[figure, "se", "n"]].round(3), published[["value", "se", "n_unweighted"]])

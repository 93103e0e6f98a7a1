import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import yaml

from surveyrisk.cli.compose import compose_values
from surveyrisk.config.options import load_option, merge_dicts
from surveyrisk.config.table import TableDataset
from surveyrisk.data.files import read_table
from surveyrisk.data.survey.loader import load_frame, load_table
from surveyrisk.errors import InputError


def load_recipe(name, **settings):
    return TableDataset.parse_settings(merge_dicts(load_option("dataset", name), settings))


def estimate_prevalence(sample):
    return round(np.average(sample.y, weights=sample.weight), 4)


def make_children(**columns):
    design = {"v005": 1e6, "v021": [1, 2, 3, 4], "v023": np.nan, "v022": 1, "v024": 1, "v025": 2}
    return pd.DataFrame({**design, "b5": 1, "v008": 100, "b3": 85, "h1": 1, "h9": [0, 1, 2, 8], **columns})


def test_built_in_surveys_have_readable_labels_and_no_ids():
    guatemala, bangladesh = (
        load_table(load_recipe(name)) for name in ("guatemala_immunization", "bangladesh_contraception")
    )
    assert (len(guatemala), len(guatemala.cluster_stratum), guatemala.event) == (
        2159,
        161,
        "not fully immunised",
    )
    assert list(guatemala.predictors.momEd.cat.categories) == ["none", "primary", "secondary or more"]
    assert (list(bangladesh.predictors), len(bangladesh.area.categories)) == (["livch", "age", "urban"], 60)


@pytest.mark.parametrize("name", ["dhs_measles", "dhs_undernutrition", "dhs_contraception", "nis_measles"])
def test_command_line_composes_the_recipe_that_python_reads(name):
    composed = compose_values("describe", [f"dataset={name}", "dataset.path=a.dta"])["dataset"]
    assert TableDataset.parse_settings(composed) == load_recipe(name, path="a.dta")


def test_dhs_recipe_loads_a_survey_with_few_columns():
    sample = load_frame(make_children(), load_recipe("dhs_measles"))
    assert (list(sample.y), sample.roles["stratum"]) == ([1, 0, 0, 1], "v022")
    assert list(sample.outcomes.measles_card) == [1, 0, 0, 1]
    assert list(sample.predictors) == ["v024", "v025"]
    assert any("v106" in note for note in sample.note_texts)


def test_age_is_b19_where_it_is_filled():
    assert list(load_frame(make_children(b19=[12, 23, 11, 24]), load_recipe("dhs_measles")).row) == [0, 1]


def test_vaccine_that_was_not_asked_is_rejected():
    with pytest.raises(InputError, match="'h9' is missing in every row"):
        load_frame(make_children(h9=np.nan), load_recipe("dhs_measles"))


def test_womens_recipe_rejects_a_childrens_file():
    with pytest.raises(InputError, match="not a DHS women's file"):
        load_frame(make_children(bord=1, v502=1, v313=[0, 3, 3, 0]), load_recipe("dhs_contraception"))


def test_missing_answer_of_an_older_child_is_not_an_event():
    rows = make_children(b19=[12, 12, 12, 40], h9=[0, 1, None, None], h1=[1, 1, None, None])
    assert list(load_frame(rows, load_recipe("dhs_measles", population=None)).y) == [1, 0, 1]


def test_doses_are_counted_and_dropout_is_among_those_who_began():
    rows = make_children(h3=[0, 0, 1, 1], h5=[0, 1, 1, 1], h7=[0, 0, 0, 2])
    outcomes = load_frame(rows, load_recipe("dhs_vaccines", outcome="zero_dose")).outcomes
    assert list(outcomes.zero_dose) == [1, 0, 0, 0]
    np.testing.assert_array_equal(outcomes.dpt_dropout, [np.nan, 1, 1, 0])


def test_other_dose_is_rejected_as_a_predictor():
    with pytest.raises(InputError, match="'h2' leaks the outcome 'measles'"):
        load_frame(make_children(h2=1), load_recipe("dhs_measles", predictors=["h2"]))


def test_oedema_is_wasting_and_measurements_never_predict():
    rows = {
        "age": 12,
        "sex": list("mffm"),
        "weight": 9.5,
        "height": [75, 74, 66, 75],
        "edema": list("nnny"),
        "whz": 0,
    }
    sample = load_frame(pd.DataFrame(rows), load_recipe("anthropometry", anthropometry={"oedema": "edema"}))
    assert (list(sample.outcomes.stunting), list(sample.outcomes.wasting)) == ([0, 0, 1, 0], [0, 0, 0, 1])
    assert list(sample.predictors) == ["age", "sex"]


def test_manuals_mics_recipe_works(tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "recipes.md").read_text(encoding="utf-8")
    settings = yaml.safe_load(re.search(r"```yaml\n(# conf/dataset/mics.*?)```", manual, re.DOTALL)[1])
    rows = {
        "UF17": [1, 1, 1, 1, 2],
        "CAGE": 20,
        "HH1": range(5),
        "HH6": 1,
        "HH7": 1,
        "stratum": 1,
        "chweight": 1,
    }
    rows |= {"HAZ2": [-2.5, 0, 99.99, -7, 0], "WAZ2": 0, "WHZ2": 0, "melevel": [0, 9, 1, 1, 1]}
    pyreadstat.write_sav(
        pd.DataFrame(rows), tmp_path / "ch.sav", variable_value_labels={"melevel": {0: "None"}}
    )
    parent = load_option("dataset", settings.pop("defaults")[0])
    sample = load_table(
        TableDataset.parse_settings(merge_dicts(parent, settings, {"path": tmp_path / "ch.sav"}))
    )
    assert (list(sample.y), list(sample.predictors.melevel.isna())) == ([1, 0], [False, True])


@pytest.mark.parametrize(
    ("name", "file", "row_count", "expected"),
    [
        ("dhs_measles", "dhs_model/ZZKR62FL.DTA", 1020, 0.2163),
        ("dhs_undernutrition", "dhs_model/ZZPR62FL.DTA", 2559, 0.4330),
        ("dhs_undernutrition", "dhs_model/ZZKR62FL.DTA", 2070, 0.4370),
        ("dhs_contraception", "dhs_model/ZZIR62FL.DTA", 5380, 0.8381),
    ],
)
def test_dhs_recipes_give_the_published_estimates(reference, name, file, row_count, expected):
    sample = load_table(load_recipe(name, path=reference / file))
    assert (len(sample), estimate_prevalence(sample)) == (row_count, expected)


@pytest.mark.parametrize("name", ["dhs_measles", "dhs_undernutrition"])
def test_codes_and_an_export_with_labels_give_the_same_sample(reference, name):
    files = ("ZZKR62FL.DTA", "zzkr62fl_labels.csv.gz")
    coded, labelled = (load_table(load_recipe(name, path=reference / "dhs_model" / file)) for file in files)
    assert coded.fingerprint == labelled.fingerprint


def test_pooled_nis_periods_keep_each_years_coverage(reference):
    sample = load_table(load_recipe("nis_measles", path=reference / "nis_child" / "NISPUF*.csv.gz"))
    coverage = [
        round(1 - estimate_prevalence(sample.take(sample.period == year)), 4)
        for year in sample.period.categories
    ]
    assert (len(sample), len(sample.area.categories), coverage) == (
        60381,
        51,
        [0.9228, 0.9293, 0.9212, 0.9228],
    )


def test_whos_test_survey_gets_whos_z_scores(reference):
    columns = {"age": "agemons", "sex": "gender", "position": "measure", "oedema": "oedema"}
    path = reference / "who_growth" / "survey.dta"
    sample = load_table(load_recipe("anthropometry", path=path, anthropometry=columns, outcome="stunting"))
    expected = read_table(path.with_name("mysurvey_z_st.dta"), ["id", "_zlen", "_zwei", "_zwfl"]).set_index(
        "id"
    )
    scores = sample.extras[["who_haz", "who_waz", "who_whz"]]
    np.testing.assert_allclose(scores, expected.loc[sample.predictors.id], atol=0.0101)


def test_measles_doses_are_counted_over_both_lines():
    rows = make_children(h9=[0, 0, 1, 1], h9a=[0, 1, 0, 2])
    assert list(load_frame(rows, load_recipe("dhs_measles")).y) == [1, 0, 0, 0]
    older = load_recipe("dhs_vaccines", outcome="measles2", population=None)
    assert list(load_frame(rows.assign(b19=30), older).y) == [1, 1, 1, 0]


def test_card_outcomes_match_dhs(reference):
    sample = load_table(load_recipe("dhs_vaccines", path=reference / "dhs_model/ZZKR62FL.DTA"))
    coverage = 100 - 100 * np.average(
        sample.outcomes.filter(regex="(?<!no)_card"), axis=0, weights=sample.weight
    )
    assert coverage.round(1).tolist() == [70.2, 60.9, 60.8, 53.9, 51.8]


def test_each_dhs_indicator_needs_only_its_own_score():
    rows = make_children(hw70=[-250, 0, 9998, 0], hw71=[0, -250, 0, 0], hw72=[9998, 0, -250, 0])
    row_counts = {
        outcome: len(load_frame(rows, load_recipe("dhs_undernutrition", outcome=outcome)))
        for outcome in ("stunting", "underweight", "wasting", "ciaf")
    }
    assert row_counts == {"stunting": 3, "underweight": 4, "wasting": 3, "ciaf": 2}


@pytest.mark.parametrize(
    ("survey", "source", "strata"),
    [("BD7", "v022", [0, 0, 0, 0]), ("ZZ6", "v023", [0, 0, 0, 1]), ("BD4", "v024 x v025", [0, 0, 1, 2])],
)
def test_dhs_strata_follow_the_survey(survey, source, strata):
    rows = make_children(v000=survey, v023=[1, 1, 1, 2], v024=[1, 1, 2, 2], v025=[1, 1, 1, 2])
    sample = load_frame(rows, load_recipe("dhs_measles"))
    assert (sample.roles["stratum"], list(sample.stratum)) == (source, strata)


def test_dhs_survey_with_its_own_strata_needs_them_named():
    rows = make_children(v000="BD3", v025=[1, 1, 2, 2])
    with pytest.raises(InputError, match=r"survey BD3.*dataset\.stratum"):
        load_frame(rows, load_recipe("dhs_measles"))
    assert list(load_frame(rows, load_recipe("dhs_measles", stratum=["v024", "v025"])).stratum) == [
        1,
        1,
        0,
        0,
    ]


def test_dhs_strata_are_those_of_the_dhs_programs_list(reference):
    expected = pd.read_csv(reference / "dhs_model/strata_by_survey.csv", index_col="v000")["strata"].to_dict()
    strata = load_recipe("dhs_measles").survey_strata
    rules = strata.columns | {"own": strata.undocumented}
    assert {survey: rule for rule, surveys in rules.items() for survey in surveys} == expected


def test_nis_mmr_matches_cdc_under_other_years_names(reference):
    rows = pd.read_csv(reference / "nis_child/NISPUF14.csv.gz", low_memory=False)
    rows = rows.rename(columns={"PROVWT_D": "PROVWT"}).drop(columns="STRATUM")
    sample = load_frame(rows, load_recipe("nis_vaccines", outcome="mmr"))
    assert (round(1 - estimate_prevalence(sample), 4), sample.roles["stratum"]) == (0.9152, "ESTIAP14")

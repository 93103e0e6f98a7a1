import pytest

from surveyrisk.cli.compose import compose_settings
from surveyrisk.config.train import TrainSettings
from surveyrisk.errors import InputError

TABLE_ARGUMENTS = [
    "dataset=table",
    "dataset.path=survey.csv",
    "dataset.outcome=missed",
    "dataset.cluster=psu",
]


def test_role_column_is_a_predictor_only_when_listed(load_files):
    text = "y,region,age\n1,a,1\n0,b,2"
    assert list(load_files(text, area="region").predictors) == ["age"]
    assert list(load_files(text, area="region", predictors=["region"]).predictors) == ["region"]


def test_column_with_a_role_is_no_predictor(load_rows, rows):
    settings = compose_settings(
        TrainSettings, "train", [*TABLE_ARGUMENTS, "areas.population=Under5", "validation=predefined"]
    )
    sample = load_rows(rows.assign(under5=1, FOLD=0), cluster="psu").drop_predictors(settings.roles)
    assert list(sample.predictors) == ["district", "age", "income"]


@pytest.mark.parametrize("key", ["weight", "cluster", "predictors", "ignore", "outcome"])
def test_misspelled_column_is_rejected(make_csv, load_files, key):
    with pytest.raises(InputError, match=r"no column 'wieght'\. Did you mean 'weight'"):
        load_files(make_csv("weight", 1, 2), **{key: "wieght"})


def test_inputs_of_an_outcome_are_not_predictors(load_files):
    text, settings = (
        "doses,age\n1,1\n3,2",
        {"outcome": "doses < 3", "variables": {"twice": {"formula": "doses * 2"}}},
    )
    assert list(load_files(text, **settings).predictors) == ["age"]
    with pytest.raises(InputError, match="'twice' leaks the outcome"):
        load_files(text, predictors=["twice"], **settings)

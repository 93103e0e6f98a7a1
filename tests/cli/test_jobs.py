from pathlib import Path

import pytest
import yaml

from surveyrisk.config.options import list_options

TABLE = ["dataset=table", "dataset.path=a.csv", "dataset.outcome=y"]


def save_config(surveyrisk, *arguments):
    Path("config.yaml").write_text(text := surveyrisk(*arguments, "--cfg", "job"), encoding="utf-8")
    return yaml.safe_load(text)


def compose_from_config(surveyrisk, command, *arguments):
    return yaml.safe_load(surveyrisk(command, "--config", "config.yaml", *arguments, "--cfg", "job"))


@pytest.mark.parametrize(
    "arguments",
    [
        *(["compare", f"study={study}"] for study in sorted(list_options("study"))),
        ["train", "dataset=dhs_undernutrition", "dataset.path=a.dta", "model=blend", "impute=mice"],
        ["train", *TABLE, "dataset.name=C:\\${HOME} ü", "dataset.missing=[no,007]", "register=false"],
        ["evaluate", *TABLE],
        ["target"],
    ],
    ids=" ".join,
)
def test_config_reproduces_the_printed_settings(surveyrisk, arguments):
    expected = save_config(surveyrisk, *arguments)
    assert compose_from_config(surveyrisk, arguments[0]) == expected


def test_arguments_override_the_config_and_later_defaults_do_not(surveyrisk):
    save_config(surveyrisk, "train", "model=lgb", "select=fisher", "seed=3")
    expected = yaml.safe_load(
        surveyrisk("train", "model=rf", "select=fisher", "select.top=2", "seed=3", "--show")
    )
    Path("conf/search").mkdir(parents=True)
    Path("conf/search/default.yaml").write_text("trials: 99")
    assert compose_from_config(surveyrisk, "train", "model=rf", "select.top=2") == expected


def test_config_leaves_out_the_keys_that_change_no_result(surveyrisk):
    save_config(surveyrisk, "train", "output=first", "scheduler=mine", "dataset.prepared=cache", "workers=7")
    values = compose_from_config(surveyrisk, "train", "workers=2")
    assert [values["output"], values["scheduler"], values["dataset"]["prepared"]] == [None] * 3
    assert values["workers"] == 2


def test_hydra_options_name_the_config_and_a_part_of_it(surveyrisk):
    save_config(surveyrisk, "train", "validation.folds=7")
    printed = surveyrisk("train", "-cp", ".", "-cn", "config", "-c", "job", "--resolve", "-p", "validation")
    assert yaml.safe_load(printed)["folds"] == 7


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("command: compare", "train", "Use `surveyrisk compare`"),
        ("command: other", "train", "is a run of 'other'"),
        ("seed: 1", "compare study=outbreak", "cannot be combined with --config"),
        ("sede: 1", "train", "unknown key 'sede'"),
        ("seed: [", "train", "config.yaml"),
        ("- 1", "train", "config.yaml"),
    ],
)
def test_invalid_config_gives_a_one_line_error(surveyrisk, text, arguments, message):
    Path("config.yaml").write_text(text)
    error = surveyrisk(*arguments.split(), "--config", "config.yaml", fails=True)
    assert message in error
    assert "\n" not in error

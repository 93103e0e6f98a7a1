import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.cli.compose import compose_settings
from surveyrisk.config.candidate import Candidate
from surveyrisk.config.options import use_config_directories
from surveyrisk.config.train import TrainSettings
from surveyrisk.errors import format_argument

TABLE = ["dataset=table", "dataset.path=a.csv", "dataset.outcome=y"]


def compose_train(*arguments):
    return compose_settings(TrainSettings, "train", arguments)


@pytest.mark.parametrize(
    "text",
    [
        "age >= 12",
        "región == 'Norte, alto' and x != 1",
        "'a' == x or x == 'b'",
        "C:\\data\\",
        "${HOME}",
        "C:\\${HOME}",
        "007",
        "2027.10",
        "a=b",
        "a\\'b\\\\",
    ],
)
def test_compose_keeps_unquoted_text_as_typed(text):
    assert compose_train(*TABLE, f"dataset.name={text}").dataset.name == text


@pytest.mark.parametrize(
    "text", ["don't know", "water: piped, yard", "age [12,23]", "no. of visits", "âge", "`id`", "'; $(id) #"]
)
def test_compose_accepts_a_suggested_argument_pasted_into_a_shell(text):
    suggestions = [
        format_argument("dataset.missing", ["a", text]),
        format_argument(f"dataset.variables.{text}.kind", "category"),
    ]
    pasted = subprocess.check_output(f"printf '%s\\n' {' '.join(suggestions)}", shell=True, encoding="utf-8")
    assert pasted.splitlines() == shlex.split(" ".join(suggestions))
    dataset = compose_train(*TABLE, *pasted.splitlines()).dataset
    assert (dataset.missing, dataset.variables[text].kind) == (["a", text], "category")


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("train validation.column=fold", "validation=predefined"),
        ("train validation=holdout validation.folds=3", "validation=clusters or rows"),
        ("train dataset=us_measles dataset.path=. validation.repeats=3", "validation=clusters"),
        ("compare model=rf", "models="),
        ("compare study=contraception models=[rf,dt]", "its own candidates"),
    ],
)
def test_compose_rejects_a_key_that_has_no_effect(surveyrisk, arguments, remedy):
    assert remedy in surveyrisk(*arguments.split(), "--show", fails=True)


def test_compose_accepts_nested_values_in_a_list():
    lookup = "dataset.lookup=[{path:a.csv,key:psu,missing:{9:refused}}]"
    assert compose_train(*TABLE, lookup).dataset.lookup[0].missing == ["9", "refused"]


@given(st.text("aé ,>=()'\"\\${}:*#", min_size=1, max_size=8))
def test_compose_keeps_arbitrary_text_as_typed(text):
    assert compose_train(*TABLE, f"dataset.name=x{text}").dataset.name == f"x{text}"


def test_compose_accepts_hydra_quotes_and_lists():
    dataset = compose_train(*TABLE, "dataset.name='a, b'", "dataset.ignore=[año, my id,'x,y',7]").dataset
    assert (dataset.name, dataset.ignore) == ("a, b", ["año", "my id", "x,y", "7"])


@pytest.mark.parametrize("prefix", ["", "+"])
def test_compose_accepts_a_hyperparameter_that_the_model_file_lacks(prefix):
    assert compose_train("model=lgb", f"{prefix}model.params.max_bin=31").model.params["max_bin"] == 31


def test_default_candidate_is_the_same_with_and_without_hydra():
    assert compose_train().candidate == Candidate.from_options()


@pytest.mark.parametrize(
    "arguments",
    [["model=rf_dt"], ["model=rf+dt"], ["model=vote", "model.members=[rf,dt]"], ["model.members=[rf,dt]"]],
)
def test_compose_names_a_vote_after_its_members(arguments):
    model = compose_train(*arguments).model
    assert (model.name.replace("+", "_"), [member.kind for member in model.members]) == (
        "rf_dt",
        ["forest", "tree"],
    )


@pytest.mark.parametrize("directory", ["conf", "mine"])
def test_user_file_overrides_the_packaged_one_also_inside_a_vote(surveyrisk, directory):
    surveyrisk("copy", "file=model/lgb", f"output={directory}/model/lgb.yaml")
    file = Path(directory, "model/lgb.yaml")
    file.write_text(file.read_text().replace("rounds: 600", "rounds: 7"))
    with use_config_directories([Path("mine")]):
        assert compose_train("model=lgb").model.params["rounds"] == 7
        assert compose_train("model=lgb_xgb").model.members[0].params["rounds"] == 7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["modle=lgb"], "unknown key 'modle'. Did you mean 'model'?"),
        (["model=lbg"], "there is no model named 'lbg'"),
        (["dataset=guatemala"], "there is no dataset named 'guatemala'"),
        (["search.trails=3"], "unknown key 'search.trails'. Did you mean 'trials'?"),
        ([*TABLE, "dataset.clustr=c"], "unknown key 'dataset.clustr'. Did you mean 'cluster'?"),
        (["dataset=table"], "is needed"),
        (["threshold=2"], "threshold cannot be 2"),
        (["model=lgb", "model.params.rund=3"], "has no parameter 'rund'. Did you mean 'rounds'?"),
        (["model=ridge", "model.params.penlty=3"], "has no parameter 'penlty'. Did you mean 'penalty'?"),
        (["model=nb", "model.params.alpah=3"], "has no parameter 'alpah'. Did you mean 'alpha'?"),
        (["model=mlp", "model.params.unit=3"], "has no parameter 'unit'. Did you mean 'units'?"),
        (["model=dt", "model.params.max_dept=3"], "has no parameter 'max_dept'. Did you mean 'max_depth'?"),
        (["select=fisher", "select.tpo=2"], "unknown key 'select.tpo'"),
        (["prepare.bin.count=3"], "write +prepare.bin.count=."),
        (["dataset=table", "dataset.path=a.csv"], "dataset.outcome is needed. Add dataset.outcome=..."),
        (["scorecard=default"], "'train' does not take scorecard=."),
        (["dataset.filter=age", ">", "3"], "'>' is not key=value"),
    ],
)
def test_invalid_argument_gives_a_one_line_error(surveyrisk, arguments, message):
    error = surveyrisk("train", *arguments, fails=True)
    assert message in error
    assert "\n" not in error
    assert not list(Path().iterdir())


def test_unknown_key_is_reported_without_importing_numpy():
    code = "import atexit, sys; atexit.register(lambda: print('numpy' in sys.modules))\n"
    code += "from surveyrisk.cli import main; main()"
    process = subprocess.run(
        [sys.executable, "-c", code, "compare", "modle=lgb"], capture_output=True, text=True
    )
    assert (process.returncode, process.stdout.strip()) == (1, "False")


@pytest.mark.parametrize(
    ("group", "text", "message"),
    [
        (
            "dataset",
            "defaults: [tabel]",
            "names 'dataset/tabel', but there is no such file. Did you mean 'table'?",
        ),
        ("dataset", "name: ${absent}", "dataset.name: Interpolation key 'absent' not found"),
        ("model", "defaults: [lgbb]", "there is no model named 'lgbb'. Did you mean 'lgb'?"),
        ("model", "params: [", "model/mine.yaml is not valid YAML"),
    ],
)
def test_invalid_user_file_gives_a_one_line_error(surveyrisk, group, text, message):
    Path("conf", group).mkdir(parents=True)
    Path("conf", group, "mine.yaml").write_text(text)
    error = surveyrisk("train", f"{group}=mine", fails=True)
    assert message in error
    assert "\n" not in error

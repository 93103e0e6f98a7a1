import json
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from surveyrisk.commands.manifest import MANIFEST
from surveyrisk.commands.output import Output
from surveyrisk.errors import InputError
from surveyrisk.scratch import create_scratch_directory
from surveyrisk.training import cross_validation

TABLE = ["dataset=table", "dataset.path=survey.csv", "dataset.outcome=missed"]
TRAIN = ["train", *TABLE, "model=logistic", "validation.folds=2", "register=false", "output=res"]


def write_files(directory, *paths, text="new", command="train"):
    with Output(directory, command).stage() as staging:
        for path in paths:
            (staging / path).parent.mkdir(exist_ok=True)
            (staging / path).write_text(text)


def read_files(directory):
    files = (file for file in Path(directory).rglob("[!.]*") if file.is_file())
    return {file.relative_to(directory).as_posix(): file.read_bytes() for file in files}


@pytest.fixture
def survey_file(surveyrisk, sample):
    sample.predictors.assign(missed=sample.y).to_csv("survey.csv", index=False)


def test_new_results_replace_the_old_file_by_file(tmp_path):
    write_files(tmp_path, "areas.csv", "model/old", "figures/old.svg", "metrics.json", text="old")
    for path in ("notes.txt", "model/notes.txt", "figures/thesis.png"):
        (tmp_path / path).write_text("mine")
    write_files(tmp_path, "model/new", "metrics.json")
    expected = dict.fromkeys(["notes.txt", "model/notes.txt", "figures/thesis.png"], b"mine")
    assert read_files(tmp_path) == expected | {"model/new": b"new", "metrics.json": b"new"}


def test_failure_leaves_the_old_results_whole(tmp_path):
    write_files(tmp_path, "metrics.json", text="old")
    with pytest.raises(FileNotFoundError):
        write_files(tmp_path, "metrics.json", "no/such/directory")
    assert read_files(tmp_path) == {"metrics.json": b"old"}
    assert not [entry for entry in tmp_path.iterdir() if entry.is_dir()]


def test_edited_result_is_neither_removed_nor_replaced(tmp_path):
    write_files(tmp_path, "areas.csv", "metrics.json", text="old")
    (tmp_path / "areas.csv").write_text("annotated")
    write_files(tmp_path, "metrics.json")
    with pytest.raises(InputError, match=r"areas\.csv has changed"):
        write_files(tmp_path, "areas.csv")
    assert read_files(tmp_path) == {"areas.csv": b"annotated", "metrics.json": b"new"}


def test_manifest_cannot_name_a_file_outside_its_directory(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    (tmp_path / "res").mkdir()
    (tmp_path / "res" / MANIFEST).write_text(json.dumps(["../thesis.txt", str(tmp_path / "thesis.txt")]))
    write_files(tmp_path / "res", "metrics.json")
    assert (tmp_path / "thesis.txt").read_text() == "mine"


@pytest.mark.parametrize("content", ["", "{", '{"a": 1}', "[1]", "\0\0"])
def test_damaged_manifest_gives_one_line_with_a_remedy(surveyrisk, survey_file, content):
    Path("res").mkdir()
    Path("res", MANIFEST).write_text(content)
    (line,) = surveyrisk(*TRAIN, fails=True).splitlines()
    assert "is damaged. Choose another output=" in line


def test_commands_keep_the_users_files_the_model_and_the_inputs(surveyrisk, survey_file):
    Path("res/figures").mkdir(parents=True)
    Path("res/figures/roc.svg").write_text("mine")
    surveyrisk(*TRAIN)
    assert Path("res/figures/roc_2.svg").exists()
    surveyrisk("predict", "input=survey.csv", "model_uri=res/model", "output=res/risks.csv")
    surveyrisk("predict", "input=survey.csv", "model_uri=res/model", "output=res/risks.csv")
    before = read_files(".")
    predict = ["predict", "input=res/risks.csv", "model_uri=res/model"]
    refusals = {
        ("describe", *TABLE, "output=res"): "holds a trained model",
        ("evaluate", *TABLE, "model_uri=res/model", "output=res"): "is an input",
        (*predict, "output=survey.csv"): "was not written by `predict`",
        (*predict, "output=res/predictions.csv"): "was not written by `predict`",
        (*predict, "output=res/risks.csv"): "is an input",
        (*TRAIN, "dataset.path=res/predictions.csv", "dataset.outcome=outcome"): "is an input",
    }
    for arguments, expected in refusals.items():
        assert expected in surveyrisk(*arguments, fails=True)
    assert read_files(".") == before
    surveyrisk(*TRAIN)
    assert Path("res/figures/roc.svg").read_text() == "mine"
    assert len(pd.read_csv("res/risks.csv")) == 600


@pytest.mark.parametrize("path", ["res/report.html", "res/model/card.json", "res/model", "res"])
def test_conflict_is_refused_before_any_fit(surveyrisk, survey_file, monkeypatch, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("mine")
    monkeypatch.setattr(
        cross_validation, "cross_validate_candidates", lambda *_: pytest.fail("a fit was started")
    )
    assert "another output=" in surveyrisk(*TRAIN, fails=True)
    assert Path(path).read_text() == "mine"


def test_next_command_removes_a_killed_commands_files_but_not_a_running_ones(surveyrisk, survey_file):
    script = """
import os, signal
from pathlib import Path
from surveyrisk.commands.output import Output
with Output(Path("res"), "train").stage() as staging:
    (staging / "predictions.csv").write_text("row,risk")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    with create_scratch_directory(Path("res")) as in_use:
        assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
        assert list(Path().rglob("predictions.csv"))
        surveyrisk("copy", "file=model/lgb")
        assert not list(Path().rglob("predictions.csv"))
        assert in_use.exists()

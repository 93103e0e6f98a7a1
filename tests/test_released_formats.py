"""Stored artifacts of each format, all from simulated data, with the output that their release gave for them.

Never regenerate a fixture: add another for a new format.
"""

import json
import re
import tarfile
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from surveyrisk.models.saved import SavedModel
from surveyrisk.models.stored_kinds import KINDS
from surveyrisk.tracking.flavor import save_mlflow_model
from surveyrisk.tracking.ranker import resolve_ranker
from surveyrisk.tracking.serving import ServedModel

FIXTURES = Path(__file__).parent / "fixtures"
MODEL_DIRECTORIES = sorted(FIXTURES.glob("saved_models/format_*"))
FORMAT_1_CLASS_COUNT = 32


def list_stored_classes(node):
    """Yield the name of each surveyrisk class in a skops schema."""
    if isinstance(node, dict) and str(node.get("__module__")).startswith("surveyrisk."):
        yield node["__class__"]
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from list_stored_classes(child)


@pytest.fixture
def released_project(surveyrisk):
    """The working directory holds a project that was created elsewhere: its store, outputs and expected risks."""
    with tarfile.open(FIXTURES / "projects/format_1.tar.xz") as archive:
        archive.extractall(filter="data")


def test_released_outputs_and_registered_model_are_continued(released_project, surveyrisk):
    for path in ("figures/thesis.svg", "model/notes.txt"):
        Path("outputs/train", path).write_text("mine")
    keys = [
        "dataset=table",
        "dataset.path=simulated.csv",
        "dataset.cluster=psu",
        "dataset.weight=w",
        "model=logistic",
    ]
    keys += [
        "dataset.name=simulated_infants",
        "dataset.predictors=[height]",
        "validation.folds=2",
        "dataset.allow=[height]",
    ]
    assert "Registered simulated_infants-age_30 version 2" in surveyrisk(
        "train", *keys, "dataset.outcome=age<30"
    )
    assert "Registered simulated_infants-age_gt_30 version 1" in surveyrisk(
        "train", *keys, "dataset.outcome=age > 30"
    )
    assert not list(Path("outputs/train/figures").glob("*_2.*"))
    assert [
        Path("outputs/train", path).read_text() for path in ("figures/thesis.svg", "model/notes.txt")
    ] == ["mine"] * 2
    assert "simulated_hyphen-zero-dose" in surveyrisk("predict", "name=simulated_hyphen", "input=new.csv")


def test_fixtures_hold_every_class_of_format_1():
    classes = set()
    for file in FIXTURES.glob("saved_models/format_1*/pipeline.skops"):
        with ZipFile(file) as archive:
            classes |= set(list_stored_classes(json.loads(archive.read("schema.json"))))
    assert len(classes) == FORMAT_1_CLASS_COUNT


def test_fixtures_hold_every_kind_of_format_2():
    text = "".join(file.read_text() for file in FIXTURES.glob("saved_models/format_2*/pipeline.json"))
    assert set(re.findall(r'"kind": ?"(\w+)"', text)) >= set(KINDS)


@pytest.mark.filterwarnings("ignore:categories unseen in training")
@pytest.mark.parametrize("directory", MODEL_DIRECTORIES, ids=lambda directory: directory.name)
def test_released_model_gives_expected_risks(directory, tmp_path):
    rows = pd.read_csv(directory / "simulated_rows.csv")
    (model := SavedModel.load(directory)).save(tmp_path)
    for loaded in (model, SavedModel.load(tmp_path)):
        assert np.allclose(loaded.risk(rows), rows["risk"], rtol=0, atol=1e-6)


def test_released_and_current_mlflow_models_load_in_one_process(released_project, monkeypatch):
    import mlflow.pyfunc
    from mlflow.pyfunc import scoring_server

    # The released loader replaces this function for the whole process.
    monkeypatch.setattr(scoring_server, "parse_csv_input", scoring_server.parse_csv_input)
    risk = mlflow.pyfunc.load_model("outputs/train/model").predict(pd.read_csv("new.csv").drop(index=3))
    assert np.allclose(risk, SavedModel.load("outputs/train").risk(pd.read_csv("new.csv").drop(index=3)))
    save_mlflow_model(SavedModel.load("outputs/train"), Path("current"))
    assert isinstance(mlflow.pyfunc.load_model("current")._model_impl, ServedModel)


@pytest.mark.parametrize(
    "directory", sorted(FIXTURES.glob("rankers/*")), ids=lambda directory: directory.name
)
def test_released_ranker_gives_expected_scores(directory):
    expected = pd.read_csv(directory / "simulated_scores.csv", index_col="text")
    ranking = resolve_ranker(str(directory)).rank(list(expected), list(expected.index))
    assert np.allclose(ranking.score, expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    "name", ["simulated-missed", "simulated_hyphen-zero-dose", "simulated_infants-age_30"]
)
def test_released_champion_gives_expected_risks(released_project, surveyrisk, name):
    surveyrisk("predict", f"name={name}", "input=new.csv", "output=risks.csv")
    assert np.allclose(pd.read_csv("risks.csv")["risk"], pd.read_csv(f"expected/{name}.csv")["risk"])

import json
import os
import re
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import pandas as pd
import pytest
import yaml

from surveyrisk.data.prepared import load_prepared, save_sample
from surveyrisk.errors import InputError
from surveyrisk.tracking.store import connect_store

ROOT = Path(__file__).parents[1]
QUICK_PARAMS = {"dataset": "my_survey", "models": ["ridge"], "search": "none", "validation.folds": 2}


def run_command(*command):
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def run_dvc_repro(*targets):
    """Return the names of the stages that `dvc repro` ran."""
    return set(re.findall(r"Running stage '(.+)'", run_command("dvc", "repro", *targets)))


def update_yaml(file, **values):
    Path(file).write_text(yaml.safe_dump(yaml.safe_load(Path(file).read_text()) | values))


def read_stage_settings(surveyrisk):
    surveyrisk("stage", "configure")
    return {file.stem: file.read_text() for file in Path("prepared/settings").rglob("*.json")}


@pytest.fixture
def enter_clone(surveyrisk, sample, tmp_path, monkeypatch):
    """Commit a new project whose survey is in a DVC remote. Return a function that enters a fresh clone of it."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "dvc-site"))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.org")
    (tmp_path / "origin").mkdir()
    monkeypatch.chdir(tmp_path / "origin")
    surveyrisk("init")
    sample.predictors.assign(missed=sample.y).to_csv("data/my survey.csv", index=False)
    update_yaml("conf/dataset/my_survey.yaml", path="data/my survey.csv", outcome="missed")
    update_yaml("params.yaml", **QUICK_PARAMS)
    run_command("dvc", "add", "data/my survey.csv")
    run_command("dvc", "remote", "add", "--default", "store", str(tmp_path / "remote"))
    run_command("dvc", "push")
    run_command("git", "add", ".")
    run_command("git", "commit", "--message", "Start")

    def clone_project(name):
        run_command("git", "clone", tmp_path / "origin", tmp_path / name)
        monkeypatch.chdir(tmp_path / name)
        run_command("dvc", "pull", "data/my survey.csv.dvc")

    return clone_project


def test_load_prepared_returns_the_saved_sample(sample, tmp_path):
    unsampled = pd.DataFrame({"age": [1.0]}, index=["district 3"])
    sample = replace(sample.take(sample.area != "district 3"), unsampled=unsampled)
    save_sample(sample, tmp_path)
    loaded = load_prepared(tmp_path)
    assert loaded.fingerprint == sample.fingerprint
    assert all(
        repr(getattr(loaded, field.name)) == repr(getattr(sample, field.name)) for field in fields(sample)
    )
    with pytest.raises(InputError, match="without the column 'cases'"):
        load_prepared(tmp_path, ["cases"])


def test_fresh_clones_give_the_same_metrics_with_repro_and_with_a_queued_experiment(enter_clone):
    enter_clone("first")
    assert run_dvc_repro("train") == {"configure", "raw", "prepare", "train@ridge"}
    cached_fits = sorted(Path(".surveyrisk/work").iterdir())
    assert run_dvc_repro() == {"configure", "register"}
    assert sorted(Path(".surveyrisk/work").iterdir()) == cached_fits
    metrics = json.loads(Path("outputs/dvc/winner.json").read_text())
    assert list(metrics) == ["log_loss", "auroc", "auprc", "f2", "flagged"]
    assert json.loads(run_command("dvc", "plots", "show", "--json"))["data"].keys() == {
        f"outputs/dvc/{curve}/ridge.csv" for curve in ("roc", "precision_recall", "calibration")
    }
    assert run_command("git", "status", "--porcelain", "--untracked-files").splitlines() == ["?? dvc.lock"]

    enter_clone("second")
    run_command("dvc", "exp", "run", "--queue", "--name", "queued")
    run_command("dvc", "exp", "run", "--run-all")
    shown = json.loads(run_command("dvc", "exp", "show", "--json"))
    assert (
        shown[1]["experiments"][0]["revs"][0]["data"]["metrics"]["outputs/dvc/winner.json"]["data"] == metrics
    )
    client = connect_store()
    champion = client.get_model_version_by_alias("my_survey-missed", "champion")
    assert client.get_run(champion.run_id).data.tags["dvc.experiment"] == "queued"
    assert "report.html" in [artifact.path for artifact in client.list_artifacts(champion.run_id)]


def test_repository_pipeline_is_the_project_pipeline_with_the_hybrid_stage(surveyrisk):
    surveyrisk("init")
    pipeline = yaml.safe_load((ROOT / "dvc.yaml").read_text())
    assert pipeline["stages"].pop("hybrid")["cmd"] == "surveyrisk stage hybrid"
    assert pipeline == yaml.safe_load(Path("dvc.yaml").read_text())


def test_configure_changes_only_the_settings_that_depend_on_an_edited_model(surveyrisk):
    Path("params.yaml").write_text((ROOT / "params.yaml").read_text())
    original_settings = read_stage_settings(surveyrisk)
    surveyrisk("copy", "file=model/lgb")
    update_yaml("conf/model/lgb.yaml", params={"rounds": 17})
    changed = {
        name for name, text in read_stage_settings(surveyrisk).items() if text != original_settings[name]
    }
    assert changed == {"lgb", "lgb_xgb", "register"}


def test_configure_removes_the_curves_and_metrics_of_an_unlisted_model(surveyrisk):
    kept_paths = ["metrics/ridge.json", "roc/ridge.csv", "roc/mine.csv", "train/ridge/report.html"]
    kept_paths.append("train/rf/report.html")
    files = [Path("outputs/dvc", path) for path in (*kept_paths, "metrics/rf.json", "roc/rf.csv")]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    Path("params.yaml").write_text("models: [ridge]")
    surveyrisk("stage", "configure")
    assert [file.relative_to("outputs/dvc").as_posix() for file in files if file.exists()] == kept_paths


def test_every_stage_depends_on_the_installed_version(surveyrisk, monkeypatch):
    surveyrisk("init")
    original_settings = read_stage_settings(surveyrisk)
    monkeypatch.setattr("surveyrisk.cli.stages.version", lambda distribution: "99.0")
    assert read_stage_settings(surveyrisk)["version"] != original_settings["version"]
    stages = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
    assert stages.pop("configure")["always_changed"]
    assert all("prepared/settings/version.json" in stage["deps"] for stage in stages.values())


def test_configure_accepts_nested_and_dotted_params(surveyrisk):
    lookup = [{"path": "data/a, b.csv", "key": "psu"}]
    params = {"dataset": "dhs_measles", "dataset.path": "data/x.dta", "dataset.lookup": lookup}
    Path("params.yaml").write_text(yaml.safe_dump({"models": ["rf_dt"], "validation": {"folds": 3}} | params))
    settings = json.loads(read_stage_settings(surveyrisk)["rf_dt"])
    assert (settings["validation"]["folds"], settings["dataset"]["lookup"][0]["path"]) == (3, "data/a, b.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{models: [lgb], dataset.path: elsewhere.csv}", "DVC watches only data/"),
        ("{models: [lgb], dataset.path: data/../elsewhere.csv}", "DVC watches only data/"),
        ("{models: [lbg]}", "there is no model named 'lbg'"),
        ("{models: [lgb], model: xgb}", "List it under `models`"),
        ("{models: [lgb], hybrid: xgb}", "`hybrid` in params.yaml cannot be 'xgb'"),
        ("{models: lgb}", "must list at least one model"),
        ("", "must list at least one model"),
        ("models: [", "params.yaml is not valid YAML"),
    ],
)
def test_configure_rejects_invalid_params(surveyrisk, text, message):
    Path("params.yaml").write_text(text)
    assert message in surveyrisk("stage", "configure", fails=True)

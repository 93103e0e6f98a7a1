import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from surveyrisk.models.saved import SavedModel
from surveyrisk.notebook import train

ROOT = Path(__file__).parents[2]
METRICS = ["auroc", "auprc", "log_loss", "brier", "f2", "f1", "sensitivity", "specificity", "ppv", "accuracy"]
TABLE = [
    "dataset=table",
    "dataset.path=survey.csv",
    "dataset.outcome=missed",
    "dataset.weight=w",
    "dataset.cluster=psu",
]


@pytest.fixture
def survey(sample):
    return sample.predictors.assign(missed=sample.y.astype(int), w=sample.weight, psu=sample.cluster)


def test_train_validates_saves_and_registers_default_model(tmp_path):
    environment = {"PYTHONPATH": str(ROOT), "HOME": str(tmp_path)}
    command = [sys.executable, "-m", "src.train", "model=lgb_xgb", "output=out"]
    finished = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert "Warning" not in finished.stderr
    assert all(
        word in finished.stdout for word in ("2,159", "not fully immunised", "champion", "report.html")
    )
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert all(metrics[name]["low"] <= metrics[name]["value"] <= metrics[name]["high"] for name in METRICS)
    assert 0.6 < metrics["auroc"]["value"] < 0.66
    assert metrics["log_loss"]["difference"]["value"] == pytest.approx(
        metrics["log_loss"]["value"] - metrics["log_loss"]["baseline"]
    )
    predictions = pd.read_csv(tmp_path / "out/predictions.csv")
    assert list(predictions) == ["row", "fold", "outcome", "risk"]
    assert roc_auc_score(predictions.outcome, predictions.risk) == pytest.approx(metrics["auroc"]["value"])
    assert json.loads((tmp_path / "out/timings.json").read_text())["validation"] > 0
    assert list(SavedModel.load(tmp_path / "out/model").pipeline[-1].members) == ["lgb", "xgb"]
    assert not list(tmp_path.glob(".surveyrisk/work/*"))


def test_train_keeps_row_numbers_with_filter_missing_outcomes_and_predefined_folds(surveyrisk, survey):
    survey = survey.assign(fold=survey.psu % 4 - 1, missed=survey.missed.mask(survey.index < 9))
    survey.to_csv("mi año, 2.csv", index=False)
    arguments = [
        "dataset.path=mi año, 2.csv",
        "dataset.filter=age >= -1",
        "validation=predefined",
        "validation.column=fold",
    ]
    stdout = surveyrisk("train", *TABLE, *arguments, "model=logistic")
    predictions = pd.read_csv("outputs/train/predictions.csv")
    tested = survey.query("age >= -1 and missed.notna() and fold >= 0")
    assert (
        predictions[["row", "fold", "outcome"]].values.tolist()
        == tested.reset_index()[["index", "fold", "missed"]].values.tolist()
    )
    loss = json.loads(Path("outputs/train/metrics.json").read_text())["log_loss"]["value"]
    assert loss == pytest.approx(log_loss(tested.missed, predictions.risk, sample_weight=tested.w))
    assert f"left out: {(survey.age[:9] >= -1).sum()} rows" in stdout
    assert "fold" not in SavedModel.load(Path("outputs/train/model")).columns

    api_result = train(
        survey,
        outcome="missed",
        weight="w",
        cluster="psu",
        filter="age >= -1",
        model="logistic",
        validation="predefined",
    )
    pd.testing.assert_frame_equal(api_result.predictions, predictions, check_dtype=False)
    assert api_result.metrics.loc["log_loss", "value"] == pytest.approx(loss)
    rows = survey.query("age >= -1")
    assert api_result.model.risk(rows) == pytest.approx(SavedModel.load("outputs/train/model").risk(rows))


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({}, ["dataset.path=absent.csv"], "absent.csv"),
        ({}, ["dataset.weight=wt"], "'wt'"),
        ({"missed": 1}, [], "'missed'"),
        ({"missed": lambda rows: rows.index % 3}, [], "'missed'"),
        ({"missed": lambda rows: (rows.psu < 2).astype(int)}, [], "too few events or clusters"),
        ({"psu": lambda rows: rows.index % 3}, [], "too few events or clusters"),
        ({"w": lambda rows: rows.w.mask(rows.index == 4)}, [], "'w'"),
        ({"w": lambda rows: rows.w.mask(rows.index == 4, -1)}, [], "'w'"),
        ({}, ["select=fisher", "+select.tpo=2"], "unknown key 'tpo' for select=fisher"),
        ({}, ["model=lgb", "+model.params.num_leafs=3"], "num_leafs"),
        ({}, ["model=xgb", "+model.params.max_dept=3"], "max_dept"),
    ],
)
def test_train_reports_invalid_input_and_writes_nothing(surveyrisk, survey, change, arguments, message):
    survey.assign(**change).to_csv("survey.csv", index=False)
    error = surveyrisk("train", *TABLE, *arguments, fails=True)
    assert error.startswith("error: ")
    assert message in error
    assert len(error.splitlines()) <= 2
    assert [file.name for file in Path().iterdir()] == ["survey.csv"]


def test_compare_ranks_reports_a_failure_and_registers_the_winner(surveyrisk, survey):
    survey.to_csv("survey.csv", index=False)
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/broken.yaml").write_text("name: broken\nkind: tree\nparams: {max_depth: -3}\n")
    stdout = surveyrisk(
        "compare", *TABLE, "models=[broken,bnb,logistic,gnb_bnb]", "search=none", "metric=auroc"
    )
    board = pd.read_csv("outputs/compare/leaderboard.csv")
    assert list(board.columns[:11]) == ["model", *METRICS]
    assert board.auroc[:3].is_monotonic_decreasing
    assert (board.verdict[0], board.model[3], board.verdict[3]) == ("winner", "broken", "failed")
    assert "max_depth" in board.error[3]
    assert "Corrected for its having been picked" in stdout
    assert SavedModel.load(Path("outputs/compare/model")).card.name == board.model[0]
    with sqlite3.connect("mlflow.db") as store:
        assert store.execute("select count(*) from tags where key = 'mlflow.parentRunId'").fetchone() == (4,)
        assert store.execute("select alias from registered_model_aliases").fetchall() == [("champion",)]


def test_train_writes_the_same_tables_on_any_number_of_workers(surveyrisk, tmp_path):
    command = [
        "train",
        "dataset=simulated_survey",
        "dataset.rows=600",
        "dataset.areas=5",
        "validation.folds=2",
    ]
    tables = []
    for workers in (1, 4):
        surveyrisk(*command, "search.trials=2", f"workers={workers}", f"output={workers}_workers")
        directory = tmp_path / f"{workers}_workers"
        tables.append({file.name: file.read_bytes() for file in directory.rglob("*.csv")})
    assert {"predictions.csv", "areas.csv", "importance.csv"} <= tables[0].keys()
    assert tables[0] == tables[1]

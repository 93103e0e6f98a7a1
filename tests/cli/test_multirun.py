from pathlib import Path

import pytest
import yaml

from surveyrisk.tracking.store import connect_store
from surveyrisk.training.fit_cache import FitCache

QUICK = ["dataset=table", "dataset.path=survey.csv", "search=none", "validation.folds=2", "model=gnb"]


@pytest.fixture
def survey(surveyrisk, sample):
    sample.predictors[["age", "wealth"]].assign(missed=sample.y).to_csv("survey.csv", index=False)


def list_runs():
    client = connect_store()
    experiment_ids = [experiment.experiment_id for experiment in client.search_experiments()]
    return client.search_runs(experiment_ids, order_by=["attributes.end_time"])


def test_jobs_share_fits_and_a_parent_run_and_can_be_repeated(surveyrisk, survey, monkeypatch):
    written_keys, write = [], FitCache.write
    monkeypatch.setattr(
        FitCache, "write", lambda cache, key, value: (written_keys.append(key), write(cache, key, value))
    )
    sweep = ["dataset.outcome=absent,missed", "threshold=0.3,0.6", "seed=4", "output=sweep"]
    error = surveyrisk("train", "-m", *QUICK, *sweep, fails=True)

    assert "2 of 4 jobs failed: dataset.outcome=absent threshold=0.3, " in error
    assert sorted(file.parent.name for file in Path("sweep").glob("*/report.html")) == ["2", "3"]
    assert len(written_keys) == len(set(written_keys)) > 0
    *jobs, parent = list_runs()
    assert [(job.data.tags["mlflow.parentRunId"], job.data.params["threshold"]) for job in jobs] == [
        (parent.info.run_id, "0.3"),
        (parent.info.run_id, "0.6"),
    ]

    surveyrisk("train", "--config", f"runs:/{jobs[1].info.run_id}")
    for name in ("metrics.json", "predictions.csv"):
        assert Path("outputs/train", name).read_text() == Path("sweep/3", name).read_text()


def test_cfg_prints_a_document_for_each_job(surveyrisk):
    jobs = yaml.safe_load_all(surveyrisk("train", "-m", "model=lgb,xgb", "seed=0,1", "--cfg", "job"))
    assert [(job["model"]["name"], job["seed"]) for job in jobs] == [
        ("lgb", 0),
        ("lgb", 1),
        ("xgb", 0),
        ("xgb", 1),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train -m model=lgb,xbg", "there is no model named 'xbg'"),
        ("train -m output=a,b", "output= cannot be swept"),
        ("promote -m version=1,2", "does not take --multirun"),
        ("predict -m input=a.csv,b.csv", "does not take --multirun"),
        ("recalibrate -m dataset=simulated_survey method=intercept,slope", "Name the parent with model_uri="),
        ("train model=lgb,xgb", "add -m"),
        ("train seed=0,1", "add -m"),
        ("train -m seed=0,1 hydra.sweep.dir=x", "Use output="),
        ("train hydra/launcher=joblib", "would have no effect"),
    ],
)
def test_invalid_sweep_runs_no_job(surveyrisk, arguments, message):
    assert message in surveyrisk(*arguments.split(), fails=True)
    assert not list(Path().iterdir())

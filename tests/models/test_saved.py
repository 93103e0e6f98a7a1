import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import packages_distributions, requires
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.options import list_options
from surveyrisk.errors import InputError
from surveyrisk.models.saved import SavedModel
from surveyrisk.tracking.flavor import save_mlflow_model
from surveyrisk.training.cross_validation import fit_all_rows

CHOICES = [
    *(("model", name) for name in list_options("model") if name != "vote"),
    *((group, name) for group in ("impute", "prepare", "select", "features") for name in list_options(group)),
    ("balance", "undersample"),
]


def fit_model(sample, **choices):
    candidate = Candidate.from_options("logistic", search="none").with_changes(**choices)
    return SavedModel.from_fit(sample, candidate, fit_all_rows(sample, candidate, "clusters", 0), 0.2)


@pytest.fixture(scope="module")
def model(sample):
    return fit_model(sample, model="lgb_xgb")


@pytest.fixture(scope="module")
def model_directory(model, tmp_path_factory):
    save_mlflow_model(model, model_directory := tmp_path_factory.mktemp("saved") / "model")
    return model_directory


@pytest.mark.parametrize(("group", "name"), sorted(CHOICES))
def test_every_learner_and_step_gives_the_same_risks_after_saving(make_sample, tmp_path, group, name):
    sample = make_sample(rows=300)
    model = fit_model(sample, **{group: name})
    model.save(tmp_path)
    loaded = SavedModel.load(tmp_path)
    assert np.array_equal(
        loaded.risk(sample.predictors), model.pipeline.predict_proba(sample.predictors)[:, 1]
    )
    assert loaded.candidate == model.candidate
    assert loaded.keeps_rows == (name in ("mice", "hdbscan", "hdbscan_urf"))


def test_risk_ignores_column_order_extra_columns_and_dtypes(model, sample):
    rows = sample.predictors
    retyped = rows.astype({"visits": "Int64", "wealth": object, "age": str}).assign(id=1).iloc[:, ::-1]
    assert np.array_equal(model.risk(retyped.set_axis(rows.index + 7)), model.risk(rows))
    assert model.risk(rows.iloc[:0]).shape == (0,)


def test_risk_scores_an_unseen_category_as_missing_and_warns(model, sample):
    rows = sample.predictors.head(3)
    with pytest.warns(UserWarning, match=r"wealth \(3 rows\)"):
        unseen = model.risk(rows.assign(wealth="royal"))
    assert np.array_equal(unseen, model.risk(rows.assign(wealth=None)))


def test_risk_names_an_absent_predictor(model, sample):
    with pytest.raises(InputError, match="visits"):
        model.risk(sample.predictors.drop(columns="visits"))


def test_load_rejects_a_newer_format(model_directory, tmp_path):
    copied_directory = shutil.copytree(model_directory, tmp_path / "model")
    (copied_directory / "card.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(InputError, match=r"format 3.*Upgrade"):
        SavedModel.load(copied_directory)


def test_stored_file_cannot_name_a_class(model_directory, tmp_path):
    copied_directory = shutil.copytree(model_directory, tmp_path / "model")
    card, content = (
        json.loads((copied_directory / "card.json").read_text()),
        b'{"kind": "os:system", "state": {}}',
    )
    card["checksums"]["pipeline.json"] = hashlib.sha256(content).hexdigest()
    (copied_directory / "pipeline.json").write_bytes(content)
    (copied_directory / "card.json").write_text(json.dumps(card))
    with pytest.raises(InputError, match="unknown kind 'os:system'"):
        SavedModel.load(copied_directory)
    node = {"__loader__": "ObjectNode", "__module__": "os", "__class__": "system"}
    with ZipFile(copied_directory / "pipeline.skops", "w") as archive:
        archive.writestr("schema.json", json.dumps(node))
    (copied_directory / "card.json").write_text(json.dumps(card | {"format": 1}))
    with pytest.raises(InputError, match=r"os\.system, which no surveyrisk model needs"):
        SavedModel.load(copied_directory)


def test_saved_directory_holds_no_local_path(model_directory):
    stored = b"".join(file.read_bytes() for file in model_directory.rglob("*") if file.is_file())
    assert all(
        os.fsencode(path) not in stored for path in (model_directory, Path(__file__).parents[2], sys.prefix)
    )


def list_required_distributions(requirements):
    """Return the installed distributions that `requirements` name, and their dependencies."""
    names, pending = set(), list(map(Requirement, requirements))
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        if name not in names and (not requirement.marker or requirement.marker.evaluate({"extra": ""})):
            names.add(name)
            pending += map(Requirement, requires(name) or [])
    return names


def test_every_class_loads_from_the_models_own_code_and_requirements(model_directory, tmp_path):
    required = list_required_distributions((model_directory / "requirements.txt").read_text().splitlines())
    blocked = [
        module
        for module, distributions in packages_distributions().items()
        if module != "surveyrisk" and required.isdisjoint(map(canonicalize_name, distributions))
    ]
    assert {"hdbscan", "hydra", "optuna"} <= set(blocked)
    script = f"""
import sys
sys.path.insert(0, {str(model_directory / "code/surveyrisk.zip")!r})
class ImportBlocker:
    def find_spec(name, path, target=None):
        if name in {[*blocked, "mlflow"]}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, ImportBlocker)
import numpy as np, pandas as pd
from surveyrisk.models import saved
assert ".zip" in saved.__file__
for directory in sys.argv[1:]:
    rows = pd.read_csv(directory + "/simulated_rows.csv")
    assert np.allclose(saved.SavedModel.load(directory).risk(rows), rows["risk"])
"""
    directories = sorted(Path(__file__).parents[1].glob("fixtures/saved_models/*"))
    subprocess.run([sys.executable, "-W", "ignore", "-c", script, *directories], cwd=tmp_path, check=True)


def test_mlflow_scores_raw_rows_in_process_and_as_served(model, model_directory, sample):
    import mlflow.pyfunc
    from mlflow.pyfunc.scoring_server import invocations

    loaded = mlflow.pyfunc.load_model(str(model_directory))
    schema = loaded.metadata.get_input_schema()
    assert schema.input_names() == list(sample.predictors)
    rows = sample.predictors.head(40).astype({"visits": "Int64"}).assign(id=range(40)).iloc[:, ::-1]
    expected = model.risk(sample.predictors.head(40))
    assert np.array_equal(loaded.predict(rows), expected)
    bodies = {
        "application/json": f'{{"dataframe_records": {rows.to_json(orient="records", double_precision=15)}}}',
        "text/csv": rows.to_csv(index=False),
    }
    for content_type, body in bodies.items():
        assert np.allclose(
            json.loads(invocations(body, content_type, loaded, schema).response)["predictions"], expected
        )
    with pytest.raises(mlflow.MlflowException, match="visits"):
        invocations(rows.drop(columns="visits").to_csv(index=False), "text/csv", loaded, schema)


def test_served_model_never_takes_the_answer_none_for_a_missing_value(sample, tmp_path):
    import mlflow.pyfunc
    from mlflow.pyfunc.scoring_server import invocations

    rows = sample.predictors.assign(
        wealth=sample.predictors["wealth"].cat.rename_categories({"poor": "None"})
    )
    model = fit_model(replace(sample, predictors=rows))
    save_mlflow_model(model, tmp_path / "model")
    loaded = mlflow.pyfunc.load_model(str(tmp_path / "model"))
    schema = loaded.metadata.get_input_schema()
    with pytest.raises(mlflow.MlflowException, match="Send JSON"):
        invocations(rows.to_csv(index=False), "text/csv", loaded, schema)
    body = f'{{"dataframe_records": {rows.to_json(orient="records", double_precision=15)}}}'
    result = invocations(body, "application/json", loaded, schema)
    assert np.allclose(json.loads(result.response)["predictions"], model.risk(rows))


def test_serving_rejects_other_units_and_gives_an_empty_row_no_risk(model_directory, sample):
    import mlflow.pyfunc
    from mlflow.pyfunc.scoring_server import invocations

    loaded, rows = (
        mlflow.pyfunc.load_model(str(model_directory)),
        sample.predictors.head(20).copy(),
    )
    schema = loaded.metadata.get_input_schema()
    with pytest.raises(mlflow.MlflowException, match="'age' runs from"):
        invocations(rows.assign(age=rows["age"] * 1000).to_csv(index=False), "text/csv", loaded, schema)
    rows.loc[0] = None
    with pytest.warns(UserWarning, match="no risk"):
        response = invocations(rows.to_csv(index=False), "text/csv", loaded, schema).response
    assert [risk is None for risk in json.loads(response)["predictions"]] == [True] + [False] * 19


@pytest.mark.parametrize(
    "name", ["card.json", "pipeline.json", "arrays.npz", "boosters/0.txt", "boosters/1.ubj"]
)
@pytest.mark.parametrize("start", [0, 0.3, 0.6, 0.95])
def test_damaged_file_gives_one_line_with_a_remedy(model_directory, tmp_path, name, start):
    copied_directory = shutil.copytree(model_directory, tmp_path / "model")
    content = bytearray((copied_directory / name).read_bytes())
    offset = int(start * len(content))
    content[offset : offset + 200] = bytes(200)
    (copied_directory / name).write_bytes(content)
    with pytest.raises(InputError, match=r"^the model in .* is damaged .* train again\.$"):
        SavedModel.load(copied_directory)

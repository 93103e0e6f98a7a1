import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from surveyrisk.cli import main
from surveyrisk.config.candidate import Candidate
from surveyrisk.data.readers import reader
from surveyrisk.models.saved import SavedModel
from surveyrisk.training.cross_validation import fit_all_rows

HEADER = "id,radio,visits,wealth,age,note\n"


@pytest.fixture(scope="module")
def saved(sample, tmp_path_factory):
    candidate = Candidate.from_options("logistic", search="none")
    model = SavedModel.from_fit(sample, candidate, fit_all_rows(sample, candidate, "clusters", 0), 0.2)
    model.save(directory := tmp_path_factory.mktemp("model"))
    return directory


@pytest.fixture
def predict(surveyrisk, saved):
    def run_predict(text, *keys, fails=False):
        Path("in.csv").write_text(text, encoding="utf-8")
        return surveyrisk(
            "predict", "input=in.csv", "output=out.csv", f"model_uri={saved}", *keys, fails=fails
        )

    return run_predict


def read_cells(file):
    return pd.read_csv(file, dtype=str, keep_default_na=False)


def test_predict_preserves_row_order_and_cells(predict, saved):
    predict(HEADER + '007,yes,3,poor,-1.50,"a, b"\n12345678901234567890,,,rich,0.5,NA\n')
    assert read_cells("out.csv").drop(columns="risk").equals(read_cells("in.csv"))
    assert np.allclose(pd.read_csv("out.csv")["risk"], SavedModel.load(saved).risk(pd.read_csv("in.csv")))
    assert sorted(file.name for file in Path().glob("[!.]*")) == ["in.csv", "out.csv"]


def test_predict_escapes_formulas(predict):
    predict(HEADER + "1,yes,3,poor,1,=1+1\n")
    assert read_cells("out.csv")["note"].tolist() == ["'=1+1"]


def test_predict_keeps_existing_risk_column(predict):
    assert "input_risk" in predict(HEADER.replace("note", "risk") + "1,yes,3,poor,1,high\n")
    assert read_cells("out.csv")["input_risk"].tolist() == ["high"]
    assert 0 < pd.read_csv("out.csv")["risk"][0] < 1


def test_predict_in_chunks_gives_same_risks_and_one_warning(surveyrisk, saved, sample, monkeypatch, capsys):
    rows = sample.predictors.astype({"wealth": object})
    rows.loc[::100, "wealth"] = "royal"
    rows.to_parquet("in.parquet")
    monkeypatch.setattr(reader, "BATCH_CELLS", 500)
    main(["predict", "input=in.parquet", f"model_uri={saved}"])
    assert capsys.readouterr().err.endswith("scored as unknown: wealth (6 rows).\n")
    assert np.allclose(
        pd.read_csv("outputs/predict/risks.csv")["risk"], SavedModel.load(saved).score(rows).risk
    )


def test_failed_write_keeps_previous_output(predict):
    predict(HEADER + "1,yes,3,poor,1,\n")
    earlier = Path("out.csv").read_text()
    text, limits = HEADER + "1,yes,3,poor,1,\n" * 1000, resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(text) + 100, limits[1]))
    try:
        error = predict(text, fails=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "too large" in error
    assert {file.name: file.read_text() for file in Path().glob("[!.]*")} == {
        "in.csv": text,
        "out.csv": earlier,
    }


@pytest.mark.parametrize(
    ("text", "keys", "named"),
    [
        ("radio,wealth,age\nyes,poor,1\n", [], "visits"),
        (HEADER + "1,yes,many,poor,1,\n", [], "many"),
        (HEADER, [], "no rows"),
        (HEADER + "1,yes,3,poor,1,\n", ["output=./in.csv"], "is an input"),
        (HEADER + "1,yes,3,poor,1,\n", ["output=out.xlsx"], ".csv"),
        (HEADER + "1,yes,3,poor,1,\n", ["model_uri=nowhere"], "no surveyrisk model"),
    ],
)
def test_predict_reports_invalid_input_and_keeps_previous_output(predict, text, keys, named):
    predict(HEADER + "2,no,3,rich,1,\n")
    earlier = Path("out.csv").read_text()
    assert named in predict(text, *keys, fails=True)
    assert {file.name: file.read_text() for file in Path().glob("[!.]*")} == {
        "in.csv": text,
        "out.csv": earlier,
    }


def test_predict_marks_out_of_range_rows_in_a_later_chunk(surveyrisk, saved, sample, monkeypatch):
    rows = sample.predictors.copy()
    rows.loc[500, "visits"], rows.loc[501, "visits"], rows.loc[502] = 25, 999, None
    rows.to_parquet("in.parquet")
    monkeypatch.setattr(reader, "BATCH_CELLS", 500)
    surveyrisk("predict", "input=in.parquet", "output=out.csv", f"model_uri={saved}")
    scored = pd.read_csv("out.csv")
    assert scored["risk_warning"].dropna().to_dict() == {
        500: "visits is outside the training range",
        501: "visits is a special code, taken as missing",
        502: "no predictor has a known value, so there is no risk",
    }
    assert list(scored.index[scored["risk"].isna()]) == [502]
    assert scored["risk"][501] == pytest.approx(
        SavedModel.load(saved).risk(rows.loc[[501]].assign(visits=None))[0]
    )


def test_other_units_are_refused_unless_accepted(predict, sample):
    text = sample.predictors.assign(visits=sample.predictors["visits"] * 1000).to_csv(index=False)
    assert "'accept=[visits]'" in predict(text, fails=True)
    assert not Path("out.csv").exists()
    assert "Wrote 600 rows" in predict(text, "accept=[visits]")


def test_value_labels_of_the_new_file_are_honoured(surveyrisk, saved, sample):
    rows = (
        sample.predictors.head(3)
        .astype({"wealth": str, "radio": object})
        .assign(visits=[2, 7, np.nan], radio="no")
    )
    pyreadstat.write_dta(rows, "in.dta", variable_value_labels={"visits": {7: "don't know"}})
    surveyrisk("predict", "input=in.dta", "output=out.csv", f"model_uri={saved}")
    expected = SavedModel.load(saved).risk(rows.assign(visits=[2, np.nan, np.nan]))
    assert np.allclose(pd.read_csv("out.csv")["risk"], expected)


def test_explain_adds_the_reasons_of_the_python_api(predict, saved):
    printed = predict(
        "reason_1,radio,visits,wealth,age\nmine,yes,3,poor,2.5\n,no,2,rich,0\nx,,,,\n", "explain=true"
    )
    cells, reasons = read_cells("out.csv"), ["reason_1", "reason_2", "reason_3"]
    assert list(cells)[-5:] == ["risk", *reasons, "risk_warning"]
    assert cells["input_reason_1"][0] == "mine"
    assert cells["reason_1"][0].startswith("age is 2.5: associated with a risk ")
    assert cells["reason_1"][1].startswith("wealth is rich") and cells["reason_1"][1].endswith("lower")
    assert cells[reasons][:2].equals(
        SavedModel.load(saved).explain(pd.read_csv("in.csv")[:2])[reasons].astype(str)
    )
    assert cells[reasons].iloc[2].tolist() == ["", "", ""]
    assert "not causes" in printed


def test_predict_from_a_directory_imports_no_library_that_it_does_not_use(saved, tmp_path):
    (tmp_path / "in.csv").write_text(HEADER + "1,yes,3,poor,0.5,\n")
    script = "import sys; from surveyrisk.cli import main; main(); print(*sys.modules)"
    command = [sys.executable, "-c", script, "predict", "input=in.csv", f"model_uri={saved}"]
    modules = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
    unused = {"mlflow", "optuna", "matplotlib", "sqlalchemy", "lightgbm", "xgboost", "jinja2", "sklearn.svm"}
    assert unused.isdisjoint(modules)

import subprocess
from pathlib import Path

import pytest

from surveyrisk.data.readers.registry import READERS

PRIVATE_FILES = [
    "data/survey.txt",
    "data/2020/BDKR7RFL.DTA",
    "outputs/train/model/pipeline.json",
    "prepared/sample/design.arrow",
    ".surveyrisk/models/1/card.json",
    "mlruns/1/report.html",
]


def list_unignored(paths):
    ignored = subprocess.run(
        ["git", "check-ignore", *paths], capture_output=True, text=True
    ).stdout.splitlines()
    return [path for path in paths if path not in ignored]


def read_files():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def test_init_ignores_row_data_but_not_its_checksums(surveyrisk):
    surveyrisk("init")
    surveys = [f"survey{extension}" for extension in READERS if extension != ".txt"]
    tracked = ["data/2020/survey.xlsx.dvc", "dvc.lock", "params.yaml", "conf/dataset/my_survey.yaml"]
    assert list_unignored([*PRIVATE_FILES, *surveys, "ZZKR62FL.DTA", "mlflow.db", *tracked]) == tracked


def test_init_changes_no_existing_file_and_still_ignores_row_data(surveyrisk):
    for name in (".gitignore", "params.yaml"):
        Path(name).write_text("/mlruns/\n")
    output = surveyrisk("init")
    assert [Path(name).read_text() for name in (".gitignore", "params.yaml")] == ["/mlruns/\n"] * 2
    assert "Kept  params.yaml" in output
    assert "add these lines to .gitignore: /outputs/ /prepared/ /.surveyrisk* /mlflow.db* *." in output
    assert list_unignored(PRIVATE_FILES) == []


def test_second_init_writes_nothing(surveyrisk):
    surveyrisk("init")
    files = read_files()
    assert "Wrote" not in surveyrisk("init")
    assert read_files() == files


def test_init_inside_a_git_repository_creates_no_other(surveyrisk, monkeypatch):
    subprocess.run(["git", "init", "--quiet"], check=True)
    Path("analysis").mkdir()
    monkeypatch.chdir("analysis")
    surveyrisk("init")
    assert (Path(".dvc/config").exists(), Path(".git").exists()) == (True, False)


def test_init_without_git_configures_dvc_without_it(surveyrisk, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "git is not installed" in surveyrisk("init")
    assert "no_scm = true" in Path(".dvc/config").read_text()


@pytest.mark.parametrize("argument", ["output=elsewhere", "seed=1"])
def test_init_rejects_keys(surveyrisk, argument):
    assert "would have no effect" in surveyrisk("init", argument, fails=True)
    assert not list(Path().iterdir())

import re
import shlex
from pathlib import Path

import pytest
import yaml
from papers import runs
from papers.page import GENERATED_TABLE, merge_columns, rewrite_page
from papers.tables import TABLES

from surveyrisk.config.options import list_options

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/studies.md").read_text(encoding="utf-8")
COMMANDS = yaml.safe_load((ROOT / runs.PARAMS_FILE).read_text())["runs"]


def test_page_has_every_table_and_the_tables_use_every_run():
    assert [match[2] for match in GENERATED_TABLE.finditer(PAGE)] == re.findall(
        r"<!-- generated: (\w+)", PAGE
    )
    assert sorted(match[2] for match in GENERATED_TABLE.finditer(PAGE)) == sorted(TABLES)
    assert {run for table in TABLES.values() for run in table} == COMMANDS.keys()


def test_every_study_has_a_run_that_needs_no_file():
    assert [name for name in [*list_options("study"), "target"] if "/" in COMMANDS[name]] == []


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "ranker"])
def test_run_has_valid_settings(surveyrisk, name):
    assert (
        yaml.safe_load(surveyrisk(*shlex.split(COMMANDS[name].format(output="out"))[1:], "--show"))["output"]
        == "out"
    )


def test_merge_columns_replaces_the_generated_cells_and_keeps_the_other_columns():
    table = "| | Paper | Ours |\n|---|---|---|\n| AUC | 0.80 | 0.1 |\n| Obsolete | | 0.2 |\n"
    columns = {"Ours": {"Rows": "5", "AUC": "0.6"}, "New": {"AUC": "0.7"}}
    expected = "| | Paper | Ours | New |\n|---|---|---|---|\n| Rows | | 5 | |\n| AUC | 0.80 | 0.6 | 0.7 |\n"
    assert merge_columns(table, columns) == merge_columns(expected, columns) == expected


def test_run_is_skipped_until_its_input_exists_and_then_depends_on_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("papers/data").mkdir(parents=True)
    runs.PARAMS_FILE.write_text("runs: {ranker: 'cp -r papers/data {output}'}")
    runs.write_settings()
    assert runs.run_study("ranker") == 0
    assert [file.name for file in (runs.OUTPUT_DIRECTORY / "ranker").iterdir()] == [runs.SKIPPED_FILE]
    assert rewrite_page(PAGE, runs.OUTPUT_DIRECTORY) == PAGE

    settings_texts = set()
    for content in ("first", "second"):
        Path("papers/data/survey.csv").write_text(content)
        runs.write_settings()
        settings_texts.add((runs.SETTINGS_DIRECTORY / "ranker.json").read_text())
    assert len(settings_texts) == 2
    assert runs.run_study("ranker") == 0
    assert (runs.OUTPUT_DIRECTORY / "ranker/data/survey.csv").read_text() == "second"

from pathlib import Path

import pytest

from surveyrisk.config.options import load_option, merge_dicts, use_config_directories
from surveyrisk.errors import InputError


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_option(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_config_directory_overrides_conf_which_overrides_packaged_files():
    write_option("conf/search/default.yaml", "trials: 1")
    write_option("mine/search/default.yaml", "trials: 2")
    with use_config_directories([Path("mine")]):
        assert load_option("search", "default") == {"trials": 2}
    assert load_option("search", "default") == {"trials": 1}


@pytest.mark.parametrize(("defaults", "expected"), [("[rf]", 7), ("[rf, _self_]", 7), ("[_self_, rf]", 150)])
def test_load_option_applies_self_at_its_position_in_defaults(defaults, expected):
    write_option("conf/model/mine.yaml", f"defaults: {defaults}\nparams: {{rounds: 7}}")
    params = load_option("model", "mine")["params"]
    assert (params["rounds"], params["num_leaves"]) == (expected, 256)


def test_load_option_returns_an_independent_copy():
    load_option("model", "rf")["params"].clear()
    assert load_option("model", "rf")["params"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("defaults: [mine]", r"includes itself through `defaults` \(mine -> mine\)"),
        ("defaults: [{search: none}]", "List names of model options"),
        ("- rf", "holds a list"),
        ("params: [", "model/mine.yaml is not valid YAML"),
    ],
)
def test_load_option_rejects_an_invalid_file(text, message):
    write_option("conf/model/mine.yaml", text)
    with pytest.raises(InputError, match=message):
        load_option("model", "mine")


def test_merge_dicts_merges_mappings_and_replaces_lists():
    assert merge_dicts({"a": {"b": 1, "c": [1]}}, {"a": {"c": [2]}}) == {"a": {"b": 1, "c": [2]}}

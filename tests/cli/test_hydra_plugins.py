from pathlib import Path

import pytest

from surveyrisk.cli import hydra_plugins
from surveyrisk.cli.compose import compose_values
from surveyrisk.config.options import list_options, load_option


@pytest.fixture
def write_model(tmp_path, monkeypatch):
    """Return a function that writes the file of `model=mine` in an empty working directory."""
    monkeypatch.chdir(tmp_path)
    Path("conf/model").mkdir(parents=True)
    return Path("conf/model/mine.yaml").write_text


@pytest.mark.parametrize("group", hydra_plugins.SHARED_GROUPS)
def test_hydra_gets_shared_options_from_load_option(monkeypatch, group):
    name = min(list_options(group))
    monkeypatch.setattr(hydra_plugins, "load_option", lambda *option: {"loaded": "/".join(option)})
    assert compose_values("compare", [f"{group}={name}"])[group] == {"loaded": f"{group}/{name}"}


@pytest.mark.parametrize("defaults", ["[rf, _self_]", "[_self_, rf]", "[lgb, _self_, extra_trees]"])
def test_load_option_merges_defaults_as_hydra_does(write_model, monkeypatch, defaults):
    write_model(f"defaults: {defaults}\nname: mine\nparams: {{rounds: 7, lambda_l1: 1e-3}}\n")
    monkeypatch.setattr(hydra_plugins, "SHARED_GROUPS", ())
    assert load_option("model", "mine") == compose_values("train", ["model=mine"])["model"]


def test_interpolation_in_a_model_file_is_resolved(write_model):
    write_model("name: mine\nkind: linear\nparams:\n  penalty: ${seed}\n")
    assert compose_values("train", ["model=mine", "seed=3"])["model"]["params"] == {"penalty": 3}


def test_model_file_with_a_package_directive_sets_other_keys(write_model):
    write_model("# @package _global_\nmodel: {name: mine, kind: linear}\nthreshold: 0.4\n")
    values = compose_values("train", ["model=mine"])
    assert (values["model"]["name"], values["threshold"]) == ("mine", 0.4)

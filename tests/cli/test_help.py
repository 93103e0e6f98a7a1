import subprocess
import sys
from pathlib import Path

import pytest

from surveyrisk.cli.help import COMMANDS, format_help
from surveyrisk.cli.keys import list_command_keys


def test_help_lists_commands_options_and_keys(surveyrisk):
    assert "predict" in surveyrisk("--help")
    text = surveyrisk("train", "--help")
    expected = ("model=lgb_xgb |", "forward", "threshold=0.2", "\n  knowledge=bangladesh", "select.top=5")
    assert [fragment for fragment in expected if fragment not in text] == []


def test_help_lists_each_key_once(surveyrisk):
    text = surveyrisk("evaluate", "--help")
    assert [text.count(f"\n  {key}=") for key in ("threshold", "report.subgroups", "areas.worst")] == [
        1,
        1,
        1,
    ]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_the_description_of_each_key(command):
    text = " ".join(format_help(command).split())
    assert [key.name for key in list_command_keys(command) if key.description not in text] == []


def test_help_omits_keys_that_the_command_rejects():
    assert "seed=" not in format_help("predict")


def test_help_shows_the_options_and_defaults_of_user_files(surveyrisk):
    surveyrisk("copy", "file=model/lgb", "output=conf/model/mine.yaml")
    surveyrisk("copy", "file=command/train")
    file = Path("conf/command/train.yaml")
    file.write_text(file.read_text().replace("register: true", "register: false"))
    text = surveyrisk("train", "--help")
    assert "| mine" in text
    assert "register=false" in text


def test_help_imports_no_slow_library():
    code = (
        "import sys; from surveyrisk.cli import main; main(['compare', '--help']); main(['target', '--help']); "
        "print(sorted({'numpy', 'pandas', 'hydra', 'omegaconf'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1] == "[]"

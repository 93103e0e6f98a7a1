from pathlib import Path

from surveyrisk.cli.reference import format_reference, read_option_summary
from surveyrisk.config.options import PACKAGED_CONFIG

PAGE = Path(__file__).parents[2] / "docs/reference/configuration.md"


def test_committed_page_is_current():
    remedy = "Run: python -m surveyrisk.cli.reference > docs/reference/configuration.md"
    assert PAGE.read_text(encoding="utf-8") == format_reference(), remedy


def test_format_reference_ignores_user_files(surveyrisk):
    expected = format_reference()
    surveyrisk("copy", "file=model/lgb", "output=conf/model/mine.yaml")
    assert format_reference() == expected


def test_every_packaged_option_has_a_summary():
    files = PACKAGED_CONFIG.glob("*/*.yaml")
    assert [file for file in files if not read_option_summary(file.parent.name, file.stem)] == []

import gzip
import zipfile

import pandas as pd
import pyreadstat
import pytest

from surveyrisk.config.table import ReadOptions
from surveyrisk.data import files
from surveyrisk.data.files import open_table, read_table
from surveyrisk.data.readers import archives, reader
from surveyrisk.errors import InputError

CLEAN = "area,dose,place\n01001,1.5,Côte\n,2.25,NA\n"
EXPECTED = pd.DataFrame({"area": ["01001", None], "dose": [1.5, 2.25], "place": ["Côte", "NA"]})


def read_chunks(path):
    with open_table(path) as file:
        return list(file.iter_chunks())


def read_expected_columns(path, **options):
    return read_table(path, list(EXPECTED), text=["area"], numbers=["dose"], reading=ReadOptions(**options))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "Survey of 2020,,\n,,\n" + CLEAN + ",,\n\n",
        "Survey of 2020\n\n" + CLEAN.replace("\n,", "\n \n,,\n,"),
        CLEAN.replace("area,dose", " AREA , Dose"),
    ],
)
def test_read_table_parses_csv_dialects_of_spreadsheets(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    pd.testing.assert_frame_equal(read_expected_columns(tmp_path / "a.csv"), EXPECTED)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.parquet", EXPECTED.to_parquet),
        ("a.xlsx", lambda path: EXPECTED.to_excel(path, index=False, startrow=2)),
        ("a.DTA", lambda path: pyreadstat.write_dta(EXPECTED, path)),
        ("a.sav", lambda path: pyreadstat.write_sav(EXPECTED, path)),
        ("a.xpt", lambda path: pyreadstat.write_xport(EXPECTED, path)),
        ("a.csv.gz", lambda path: path.write_bytes(gzip.compress(CLEAN.encode()))),
    ],
)
def test_read_table_returns_same_table_for_every_format_and_from_zip(tmp_path, name, write):
    write(tmp_path / name)
    pd.testing.assert_frame_equal(read_expected_columns(tmp_path / name), EXPECTED)
    if not name.endswith(".gz"):
        with zipfile.ZipFile(tmp_path / "a.ZIP", "w") as archive:
            archive.write(tmp_path / name, f"directory/{name}")
            archive.writestr("README.txt", "About this survey")
        pd.testing.assert_frame_equal(read_expected_columns(tmp_path / "a.ZIP"), EXPECTED)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_read_table_requires_encoding_option_unless_utf8(tmp_path, encoding):
    (tmp_path / "a.csv").write_text(CLEAN, encoding=encoding)
    with pytest.raises(InputError, match="encoding="):
        read_expected_columns(tmp_path / "a.csv")
    pd.testing.assert_frame_equal(read_expected_columns(tmp_path / "a.csv", encoding=encoding), EXPECTED)


def test_read_table_requires_thousands_option_for_ambiguous_number(tmp_path):
    (tmp_path / "a.csv").write_text("area;dose;place\n1;1,5;a\n2;1.234;b")
    with pytest.raises(InputError, match="thousands"):
        read_expected_columns(tmp_path / "a.csv")
    assert list(read_expected_columns(tmp_path / "a.csv", thousands=".").dose) == [1.5, 1234]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "area,dose,place", "no rows"),
        ("a.csv", CLEAN + "1,2,3,4", "4 cells in the row '1,2,3,4'"),
        ("a.csv", "area,dose,dose,place\n1,2,3,4", "2 columns named 'dose'"),
        ("a.dta", CLEAN, "cannot read a.dta"),
        ("a.pdf", CLEAN, "cannot tell the format"),
    ],
)
def test_read_table_rejects_malformed_file_with_its_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_expected_columns(tmp_path / name)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_read_table_rejects_file_over_size_limit(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(archives if limit == "MAX_BYTES" else files, limit, 1)
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    with pytest.raises(InputError, match="than"):
        read_expected_columns(tmp_path / "a.csv")


def test_read_table_keeps_row_that_is_empty_only_in_requested_columns(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN + ",,\n", encoding="utf-8")
    assert len(read_table(tmp_path / "a.csv", ["area"])) == 2


def test_chunks_preserve_every_cell(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("id, X\n01001, 1.50\nNA,\n")
    assert read_chunks(tmp_path / "a.csv")[0].rows.to_dict("list") == {
        "id": ["01001", "NA"],
        " X": [" 1.50", ""],
    }
    monkeypatch.setattr(reader, "BATCH_CELLS", 2)
    pyreadstat.write_dta(pd.DataFrame({"x": [1, 2, 3, 4]}), tmp_path / "a.dta")
    assert [(chunk.start, list(chunk.rows.x)) for chunk in read_chunks(tmp_path / "a.dta")] == [
        (0, [1, 2]),
        (2, [3, 4]),
    ]


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("haven_hadley.sas7bdat", "workshop", ["R", "SAS", "R", "SAS"]),
        ("haven_hadley.sas7bdat", "gender", ["Female", "Female", "Female", None]),
        ("haven_tagged-na-int.dta", "x", [1, 2, 3, 4, 5, None, None, None]),
        ("haven_umlauts.sav", "var1", ["the ä umlaut", "the ü umlaut"]),
        ("pandas_stata1_encoding.dta", "kreis1849", ["Düsseldorf"]),
        ("pyreadstat_hebrews.sav", "ותק_ב", [33, 34]),
        ("pyreadstat_missing_test.sas7bdat", "var1", [None]),
        ("pyreadstat_sample_missing.sav", "mylabl", ["Male", "Female", "Male", "Female", "Male", None, None]),
        ("pyreadstat_simple_alltypes.sav", "z", [None, None, 1.234, None]),
    ],
)
def test_read_table_keeps_labels_and_missing_values_of_other_tools_files(reference, name, column, expected):
    cells = read_table(reference / "stat_formats" / name)[column][: len(expected)]
    assert [None if pd.isna(cell) else cell for cell in cells] == expected


def test_read_table_reads_all_of_dhs_file_with_repeated_labels(reference):
    path = reference / "dhs_model" / "ZZMR61FL.DTA"
    metadata = pyreadstat.read_dta(path, metadataonly=True)[1]
    assert read_table(path).shape == (metadata.number_rows, metadata.number_columns)

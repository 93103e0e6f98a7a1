import pandas as pd
import pytest

from surveyrisk.config.target import DocumentSettings
from surveyrisk.errors import InputError
from surveyrisk.targeting.documents import read_documents


@pytest.fixture
def read_csv_text(tmp_path):
    def read_csv_text(text, labels=None, **settings):
        (tmp_path / "reports.csv").write_text(text)
        if labels:
            (tmp_path / "labels.csv").write_text(labels)
        return read_documents(DocumentSettings(path=tmp_path / "reports.csv", **settings))

    return read_csv_text


def test_read_documents_joins_adjacent_labels_file(read_csv_text):
    table = read_csv_text(
        "key,date,text\nb,2020-02-01,rash\na,2020-01-01,\n",
        "key,iso3,disease\nb,TCD,Measles\nb,NER,Measles\nz,MLI,Polio\n",
    )
    assert table[["id", "areas", "diseases"]].to_numpy().tolist() == [
        ["a", (), ()],
        ["b", ("TCD", "NER"), ("Measles",)],
    ]


def test_read_documents_merges_duplicate_reports(read_csv_text):
    table = read_csv_text("date,text,area\n2020-01-01,rash,North; East\n2020-01-01,rash,West\n")
    assert table["areas"].tolist() == [("North", "East", "West")]


@pytest.mark.parametrize(
    "date", ["2020-01-31", "31/01/2020", "1/31/2020", "31.01.2020", "31 Jan 2020", "2020-01-31T23:30-05:00"]
)
def test_read_documents_parses_unambiguous_date(read_csv_text, date):
    assert read_csv_text(f"date,text,area\n{date},rash,North\n")["date"][0] == pd.Timestamp("2020-01-31")


def test_read_documents_requires_format_for_ambiguous_date(read_csv_text):
    text = "date,text,area\n01/02/2020,rash,North\n"
    with pytest.raises(InputError, match="day or the month first"):
        read_csv_text(text)
    assert read_csv_text(text, date_format="%d/%m/%Y")["date"][0] == pd.Timestamp("2020-02-01")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,text,area\nsoon,rash,North\n", "'soon' in row 1"),
        ("date,text,place\n2020-01-01,rash,North\n", "documents.area="),
        ("date,body,area\n2020-01-01,rash,North\n", "documents.text="),
        (
            "id,date,text,area\n1,2020-01-01,rash,North\n1,2020-01-01,cough,North\n",
            "two texts with the id '1'",
        ),
    ],
)
def test_read_documents_rejects_invalid_table(read_csv_text, text, message):
    with pytest.raises(InputError, match=message):
        read_csv_text(text)


def test_document_settings_expand_year_to_first_and_last_day():
    settings = DocumentSettings(start=2019, end=2020)
    assert (str(settings.start), str(settings.end)) == ("2019-01-01", "2020-12-31")

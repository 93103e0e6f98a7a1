import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.report.writers.csv import write_csv


def write_and_read_cells(frame):
    file = io.BytesIO()
    write_csv(frame, file)
    return list(csv.reader(io.StringIO(file.getvalue().decode(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "＝A1", "-1+cmd|x"])
@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_write_csv_escapes_formulas_in_cells_and_headers(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text], dtype=dtype), "n": 1})
    assert write_and_read_cells(frame) == [[f"'{text}", "n"], [f"'{text}", "1"]]


@pytest.mark.parametrize("text", ["-5", "+1.5e3", "-1,5", "-3%", "01001", "-", "a=b", "ঢাকা", 'a "b", c\nd'])
def test_write_csv_leaves_other_text_unchanged(text):
    assert write_and_read_cells(pd.DataFrame({"text": [text], "n": 1}))[1] == [text, "1"]


def test_write_csv_writes_missing_values_as_empty_cells():
    frame = pd.DataFrame(
        {"a": [np.nan], "b": [None], "c": pd.Categorical([None]), "d": pd.array([None], "Int64")}
    )
    assert write_and_read_cells(frame)[1] == [""] * 4


def test_write_csv_in_chunks_equals_single_write(tmp_path):
    frame = pd.DataFrame({"name": ["a", "b, c", "=d", "e"], "risk": [0.1, -0.2, 0.3, 1e-9]})
    with (tmp_path / "chunks.csv").open("wb") as file:
        write_csv(frame[:1], file)
        write_csv(frame[1:], file, header=False)
    write_csv(frame, tmp_path / "whole.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "chunks.csv"), pd.read_csv(tmp_path / "whole.csv"))


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_write_csv_round_trips_floats(numbers):
    assert [float(row[0]) for row in write_and_read_cells(pd.DataFrame({"x": numbers}))[1:]] == numbers


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_write_csv_round_trips_text_apart_from_escape_prefix(text):
    written = write_and_read_cells(pd.DataFrame({"text": [text], "n": 1}))[1][0]
    assert written in (text, f"'{text}")
    assert len(written) < 2 or written[0] not in "=@"

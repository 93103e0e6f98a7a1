import pytest

from surveyrisk.data.notes import NoteKind
from surveyrisk.errors import InputError


@pytest.mark.parametrize(("cell", "problem"), [("", "missing"), ("-1", "negative")])
def test_invalid_weight_error_names_its_row(make_csv, load_files, cell, problem):
    with pytest.raises(InputError, match=f"'w' is {problem} in 1 row .first: row 2 of r1.csv"):
        load_files(make_csv("w", 1, cell, 1), weight="w")


def test_cluster_numbers_may_recur_across_strata_and_periods(load_files):
    text = "y,s,c\n1,1,1\n0,1,2\n1,2,1"
    assert list(load_files(text, text, stratum="s", cluster="c").cluster_stratum) == [0, 0, 1, 2, 2, 3]
    assert list(load_files(text, text, stratum="s", cluster="c", panel=True).cluster) == [0, 1, 2, 0, 1, 2]


def test_cluster_numbers_that_recur_across_areas_get_a_note(load_files):
    sample = load_files("y,state,psu\n1,a,1\n0,b,1", cluster="psu", area="state")
    assert any("dataset.stratum=state" in note for note in sample.note_texts)


def test_weights_are_rescaled_within_each_period(make_csv, load_files):
    sample = load_files(make_csv("w", 1e6, 3e6), make_csv("w", 1, 1), weight="w")
    assert list(sample.weight) == [0.5, 1.5, 1, 1]
    assert list(sample.period) == ["r1", "r1", "r2", "r2"]


@pytest.mark.parametrize(
    "periods",
    [
        ["9", "10"],
        ["wave 2", "wave 10"],
        ["Q4 2019", "Q1 2020"],
        ["Mar 2020", "Apr 2020"],
        ["30/01/2020", "02/02/2020"],
    ],
)
def test_periods_are_sorted_chronologically(make_csv, load_files, periods):
    assert list(load_files(make_csv("t", *periods[::-1]), period="t").period.categories) == periods


def test_notes_on_weights_and_clusters_are_design_notes(make_csv, load_files):
    sample = load_files(make_csv("w", 1, 2), make_csv("w", 1, 2), weight="w")
    assert [note.kind for note in sample.notes] == [NoteKind.DESIGN, NoteKind.DESIGN]

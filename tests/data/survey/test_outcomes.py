import numpy as np
import pandas as pd
import pytest

from surveyrisk.errors import InputError


@pytest.mark.parametrize("answers", ["Yes,no,YES", "Y,N,y", "TRUE,FALSE,True", "1,0,1.0", "yes,0, 1"])
def test_yes_is_the_event_in_any_spelling(load_files, answers):
    assert list(load_files("y\n" + answers.replace(",", "\n")).y) == [1, 0, 1]


@pytest.mark.parametrize(("answers", "positive"), [("1,2,1", 1), ("Ill,well,ILL", "ill"), ("N,Y,no", False)])
def test_positive_names_the_event(load_files, answers, positive):
    assert list(load_files("y\n" + answers.replace(",", "\n"), positive=positive).y) == [1, 0, 1]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ("1,2,1", "dataset.positive"),
        ("ill,well", "dataset.positive"),
        ("1,1", "only the value 1"),
        ("0,1,2", "3 values"),
        ("yes,no,maybe", "maybe"),
        ("0,1,1,0,maybe", "maybe"),
    ],
)
def test_ambiguous_outcome_is_rejected(load_files, answers, message):
    with pytest.raises(InputError, match=message):
        load_files("y\n" + answers.replace(",", "\n"))


def test_labelled_yes_is_the_event_whatever_its_code(load_files):
    sample = load_files(({"y": [1, 2, 9, 2]}, {"y": {1: "Yes", 2: "No", 9: "Missing"}}))
    assert list(sample.y) == [1, 0, 0]


def test_every_outcome_has_its_own_denominator(surveyrisk, children):
    children.loc[:99, "height"] = np.nan
    children.to_csv("survey.csv", index=False)
    tables = []
    for outcome in ("ciaf", "underweight"):
        surveyrisk(
            "describe",
            "dataset=anthropometry",
            "dataset.path=survey.csv",
            f"dataset.outcome={outcome}",
            "by=sex",
        )
        tables.append(
            pd.read_csv("outputs/describe/prevalence.csv", index_col=["variable", "domain"]).sort_index()
        )
    assert tables[0].equals(tables[1])
    assert (
        tables[0].loc[("underweight", "all"), "n"] > len(children) - 5 > tables[0].loc[("ciaf", "all"), "n"]
    )

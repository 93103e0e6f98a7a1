import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.data.periods import sort_periods

TABLE_ARGUMENTS = [
    "dataset=table",
    "dataset.path=survey.csv",
    "dataset.outcome=missed",
    "dataset.period=month",
]


@pytest.mark.parametrize(
    "periods",
    [
        ["9", "10", "11"],
        ["wave 2", "Wave 10"],
        ["2019.25", "2019.5", "2020"],
        ["Q4 2019", "Q1 2020", "Q2 2020"],
        ["2025H1", "2025H2", "2026"],
        ["2024-W9", "2024-W10", "2025-W1"],
        ["2015-16", "2019-21"],
        ["DHS 2014", "MICS 2019", "DHS 2022"],
        ["Nov-23", "Dec-23", "Jan-24"],
        ["March 2020", "Apr 2020", "Sept 2020"],
        ["30/01/2020", "02/02/2020"],
        ["01/30/2020", "02/02/2020"],
        ["11/2023", "1/2024"],
        ["112023", "12024"],
        ["202311", "202401"],
        ["2020-01-31 09:00", "2020-01-31 10:00"],
        ["baseline", "midline", "endline"],
        ["pre", "post"],
    ],
    ids=" ".join,
)
def test_sort_periods_orders_chronologically(periods):
    assert sort_periods(periods[::-1]) == sort_periods(sorted(periods)) == periods


@pytest.mark.parametrize(
    "periods",
    [
        ["01/02/2020", "02/01/2020"],
        ["janv. 2024", "févr. 2024"],
        ["ene-24", "abr-24"],
        ["Mär 2024", "Mai 2024", "Okt 2024"],
        ["Nov", "Dec", "Jan"],
        ["23-Nov", "24-Jan"],
        ["25/11", "02/12"],
        ["11", "12", "1", "2"],
        ["10", "11", "1"],
        ["W49", "W50", "W1"],
        ["Q3", "Q4", "Q1"],
        ["2019.9", "2019.11"],
        ["98", "99", "00"],
        ["Spring 2020", "Fall 2020"],
        ["Q4-23", "Q1-24"],
        ["dry", "rainy"],
        ["BDKR61FL", "BDKR7RFL"],
    ],
    ids=" ".join,
)
def test_sort_periods_returns_none_for_ambiguous_labels(periods):
    assert sort_periods(periods) is None


@given(
    st.lists(st.dates(pd.Timestamp("1990").date(), pd.Timestamp("2040").date()), min_size=2, max_size=6),
    st.sampled_from(
        ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d", "%b-%y", "%m/%y", "%B %Y", "%Y%m", "%d%m%Y"]
    ),
)
def test_sort_periods_never_misorders_dates(dates, date_format):
    expected = list(dict.fromkeys(date.strftime(date_format) for date in sorted(dates)))
    assert sort_periods(sorted(expected)) in (expected, None)


def test_ambiguous_periods_fail_only_commands_that_need_their_order(surveyrisk, sample):
    months = sample.period.rename_categories(["déc-23", "janv-24", "févr-24"])
    rows = sample.predictors.assign(missed=sample.y, month=months, district=sample.area)
    rows.to_csv("survey.csv", index=False)
    assert "month: janv-24" in surveyrisk("describe", *TABLE_ARGUMENTS)
    for key in ("validation=forward", "dataset.area=district"):
        assert "dataset.variables.month.codes" in surveyrisk("train", *TABLE_ARGUMENTS, key, fails=True)
    output = surveyrisk(
        "describe", *TABLE_ARGUMENTS, "dataset.variables.month.codes=[déc-23,janv-24,févr-24]"
    )
    assert output.index("month: janv-24") < output.index("month: févr-24")

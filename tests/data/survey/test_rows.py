import pytest

from surveyrisk.errors import InputError


def test_rows_stay_aligned_after_a_filter_and_missing_outcomes(load_files):
    text = "y,w,psu,age\n1,1,a,5\n0,2,b,20\n,3,b,20\n1,4,c,30\n0,0,c,30\n0,,d,1"
    sample = load_files(text, weight="w", cluster="psu", filter="age >= 12")
    assert (list(sample.row), list(sample.weight), list(sample.cluster)) == ([1, 3], [2, 4], [1, 2])
    assert [count for _, count in sample.flow] == [6, 4, 3, 2]
    assert len(sample.cluster_stratum) == 3, "cluster a has no row left, but it was sampled"


def test_filter_compares_dates_by_day(make_csv, load_files):
    file = make_csv("visit", "2020-06-30", "2020-07-01 09:30:00", "2021-01-02", "")
    assert list(load_files(file, filter="'2020-07-01' <= visit <= '2021-01-02'").row) == [1, 2]
    with pytest.raises(InputError, match="'01/07/2020' is no date"):
        load_files(make_csv("visit", "01/07/2020", "2020-07-02"), filter="visit > '2020-01-01'")

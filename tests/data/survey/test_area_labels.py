import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.table import TableDataset
from surveyrisk.data.survey.loader import load_table
from surveyrisk.errors import InputError


def load_periods(directory, *frames, **settings):
    paths = [directory / f"{2010 + index}.csv" for index in range(len(frames))]
    for frame, path in zip(frames, paths, strict=True):
        frame.to_csv(path, index=False)
    return load_table(
        TableDataset.parse_settings({"path": paths, "outcome": "missed", "cluster": "psu"} | settings)
    )


def test_ambiguous_area_labels_are_rejected_unless_nested(load_rows, rows):
    rows["province"] = np.where(rows["psu"] < 30, "North", "South")
    rows["district"] = rows["district"].replace({"District A": "Obi", "District F": "Obi"})
    with pytest.raises(InputError, match=r"(?s)'Obi' lies in.*dataset.area=\[province,district\]"):
        load_rows(rows, area="district")
    nested = load_rows(rows, area=["province", "district"])
    assert (nested.area[0], nested.area[-1], len(nested.area.categories)) == ("North / Obi", "South / Obi", 6)
    assert not {"province", "district"} & set(nested.predictors)
    assert len(load_rows(rows, area="district", same_areas=True).area.categories) == 5


@pytest.mark.parametrize("parent", ["ADM1_EN", "provincia", "region_code"])
def test_districts_numbered_within_provinces_are_not_merged(load_rows, rows, parent):
    rows = rows.assign(**{parent: rows["psu"] // 30}, district=rows["psu"] // 10 % 3)
    with pytest.raises(InputError, match="two areas may share"):
        load_rows(rows, area="district", cluster="psu")
    assert len(load_rows(rows.assign(district=rows["psu"] // 10), area=parent).area.categories) == 2


def test_area_in_an_urban_and_a_rural_stratum_is_one_area(load_rows, rows):
    rows["stratum"] = np.where(rows["psu"] < 4, 1, 2 + rows["psu"] // 30)
    assert len(load_rows(rows, area="district", stratum="stratum").area.categories) == 6


def test_pooled_periods_with_other_areas_need_a_mapping(load_rows, rows, tmp_path):
    later = rows.assign(
        district=rows["district"].replace("District A", "Districte A").mask(rows["psu"] >= 55, "New")
    )
    with pytest.raises(InputError, match=r"(?s)different areas.*area_mapping=\[District A=Districte A\]"):
        load_periods(tmp_path, rows, later, area="district")
    with pytest.raises(InputError, match="'New' is not in 2010"):
        load_periods(tmp_path, rows, later, area="district", area_mapping=["District A=Districte A"])
    mapping = {"Districte A": "District A", "New": "District F"}
    sample = load_periods(tmp_path, rows, later, area="district", area_mapping=mapping)
    assert pd.Series(sample.area).value_counts().to_dict() == dict.fromkeys(rows["district"], 200)
    with pytest.raises(InputError, match="different areas"):
        load_rows(
            pd.concat([rows.assign(year=1), later.assign(year=2)]),
            area="district",
            period="year",
            cluster="psu",
        )


def test_pooled_area_codes_without_labels_require_same_areas(rows, tmp_path):
    coded = rows.assign(district=rows["psu"] // 10)
    with pytest.raises(InputError, match="codes without labels"):
        load_periods(tmp_path, coded, coded, area="district")
    assert len(load_periods(tmp_path, coded, coded, area="district", same_areas=True).area.categories) == 6

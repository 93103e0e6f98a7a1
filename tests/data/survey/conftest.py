import numpy as np
import pandas as pd
import pyreadstat
import pytest

from surveyrisk.config.options import load_option, merge_dicts
from surveyrisk.config.table import TableDataset
from surveyrisk.data.survey.loader import load_frame, load_table

ROW_COUNT = 600


@pytest.fixture
def rows():
    """A simulated survey of 60 clusters in 6 districts."""
    rng, psu = np.random.default_rng(0), np.arange(ROW_COUNT) // 10
    age = rng.integers(6, 60, ROW_COUNT)
    return pd.DataFrame(
        {
            "psu": psu,
            "district": [f"District {letter}" for letter in np.array(list("ABCDEF"))[psu // 10]],
            "age": age,
            "income": rng.normal(50, 10, ROW_COUNT).round(1),
            "missed": (rng.random(ROW_COUNT) < age / 70).astype(int),
        }
    )


@pytest.fixture
def children():
    """Simulated ages, sexes, heights and weights."""
    rng = np.random.default_rng(0)
    age, sex = rng.uniform(6, 59, ROW_COUNT).round(1), rng.integers(1, 3, ROW_COUNT)
    height = (63 + 0.75 * age + rng.normal(0, 4, ROW_COUNT)).round(1)
    weight = (3.7 + 0.23 * (height - 52) + rng.normal(0, 1.1, ROW_COUNT)).round(1)
    return pd.DataFrame({"age": age, "sex": sex, "height": height, "weight": weight})


@pytest.fixture
def load_rows():
    """Load a DataFrame with a packaged recipe; for the `table` recipe, the outcome is `missed`."""

    def load_rows(rows, recipe="table", **settings):
        defaults = {"path": [], "outcome": "missed"} if recipe == "table" else {"path": []}
        return load_frame(
            rows, TableDataset.parse_settings(merge_dicts(load_option("dataset", recipe), defaults, settings))
        )

    return load_rows


@pytest.fixture
def load_files(tmp_path):
    """Load CSV texts, or (columns, value labels) pairs as Stata files, as the periods r1, r2, ... of one dataset."""

    def load_files(*files, keep=(), **settings):
        paths = []
        for number, file in enumerate(files, 1):
            if isinstance(file, str):
                paths.append(tmp_path / f"r{number}.csv")
                paths[-1].write_text(file, encoding="utf-8")
            else:
                paths.append(tmp_path / f"r{number}.dta")
                pyreadstat.write_dta(pd.DataFrame(file[0]), paths[-1], variable_value_labels=file[1])
        return load_table(TableDataset.parse_settings({"path": paths, "outcome": "y", **settings}), keep)

    return load_files


@pytest.fixture
def make_csv():
    """Make the text of a CSV file with an alternating outcome `y` and one other column."""
    return lambda name, *cells: "\n".join(
        [f"y,{name}", *(f"{row % 2},{cell}" for row, cell in enumerate(cells))]
    )


@pytest.fixture
def list_values():
    """List a column's values with None for missing ones, since NaN equals nothing."""
    return lambda series: [None if pd.isna(value) else value for value in series]

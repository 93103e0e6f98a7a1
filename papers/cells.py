"""Reading a run's CSV files, and formatting their values as table cells."""

from pathlib import Path

import pandas as pd

type Column = dict[str, str]
"""Formatted cells by row label."""
type Columns = dict[str, Column]
"""Columns by header."""


def read_table(directory: Path, stem: str) -> pd.DataFrame:
    """Return the CSV file `stem` of a run, indexed by its first column."""
    return pd.read_csv(directory / f"{stem}.csv", index_col=0)


def format_interval(row: pd.Series, name: str, sign: str = "") -> str:
    """Return the estimate `name` of `row` with its interval. With `sign="+"` all three are signed."""
    return f"{row[name]:{sign}.3f} ({row[f'{name}_low']:{sign}.3f} to {row[f'{name}_high']:{sign}.3f})"


def format_range(values: pd.Series, spec: str = ".3f") -> str:
    return f"{values.min():{spec}} to {values.max():{spec}}"

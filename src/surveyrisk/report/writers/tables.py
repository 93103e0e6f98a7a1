"""Format tables for display: readable headers, rounded numbers, and intervals beside their estimates."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from surveyrisk.evaluation.scores import METRIC_LABELS, Estimate

HEADERS = METRIC_LABELS | {"n": "n", "p": "p", "se": "SE", "sd": "SD", "df": "df", "hmm": "HMM", "npv": "NPV"}
MISSING_TEXT = "–"


class Column(NamedTuple):
    header: str
    cells: list[str]
    numeric: bool


def format_columns(table: pd.DataFrame, percent: Collection[str] = ()) -> list[Column]:
    """Return the columns of `table` as text. The columns named in `percent` are formatted as percentages.

    `low` and `high` (or `X_low` and `X_high`) become one column, in the format of their estimate.
    """
    columns, previous_name = [], ""
    for name, values in table.items():
        name = str(name)
        prefix = name.removesuffix("low")
        if name.endswith("high") and _has_interval(table, name.removesuffix("high")):
            continue
        if name.endswith("low") and _has_interval(table, prefix):
            estimate_name = prefix[:-1] if prefix else previous_name
            bounds = _format_numbers(
                pd.concat([values, table[f"{prefix}high"]]), estimate_name in percent or name in percent
            )
            pairs = zip(bounds[: len(table)], bounds[len(table) :], strict=True)
            cells = [MISSING_TEXT if MISSING_TEXT in pair else " to ".join(pair) for pair in pairs]
            header = (
                "95% interval"
                if estimate_name == previous_name
                else f"{_format_header(estimate_name)}, 95% interval"
            )
            columns.append(Column(header, cells, True))
        elif values.dtype.kind in "iuf":
            columns.append(
                Column(_format_header(name), _format_numeric_column(name, values, name in percent), True)
            )
        elif any(cells := [_format_cell(value) for value in values]) or table.empty:
            columns.append(Column(_format_header(name), cells, False))
        previous_name = name
    return columns


def expand_estimates(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with each column `X` of `Estimate` objects expanded to the numbers `X`, `X_low` and `X_high`."""
    parts = []
    for name, values in table.items():
        if values.dtype == object and any(isinstance(value, Estimate) for value in values):
            numbers = [value if isinstance(value, Estimate) else [np.nan] * 3 for value in values]
            parts.append(pd.DataFrame(numbers, table.index, [name, f"{name}_low", f"{name}_high"]))
        else:
            parts.append(values)
    return pd.concat(parts, axis=1) if parts else table


def _has_interval(table: pd.DataFrame, prefix: str) -> bool:
    """Return whether `table` has the numeric columns `{prefix}low` and `{prefix}high`."""
    names = [f"{prefix}low", f"{prefix}high"]
    return prefix[-1:] in ("", "_") and all(
        name in table and table[name].dtype.kind in "iuf" for name in names
    )


def _format_header(name: str) -> str:
    if name in HEADERS or not name.islower():
        return HEADERS.get(name, name)
    return name.replace("_", " ").capitalize()


def _format_numeric_column(name: str, values: pd.Series, percent: bool) -> list[str]:
    if name == "p":
        return [MISSING_TEXT if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}" for p in values]
    return _format_numbers(values, percent, grouped=name not in ("period", "year", "round", "area"))


def _format_numbers(values: pd.Series, percent: bool, grouped: bool = True) -> list[str]:
    """Return `values` with a common number of decimals, chosen by magnitude. `grouped` separates thousands."""
    numbers = values.to_numpy(float, na_value=np.nan)
    magnitudes = np.abs(numbers[np.isfinite(numbers)])
    typical = np.percentile(magnitudes, 75) if len(magnitudes) else 0
    max_digits = 1 if percent else int(np.searchsorted([-100, -10, -1, -0.01], -typical))
    scaled = magnitudes * (100 if percent else 1)
    digits = next(
        (count for count in range(max_digits) if np.allclose(scaled, scaled.round(count), 1e-12, 0)),
        max_digits,
    )
    format_spec = f"z.{digits}%" if percent else f"z{',' * grouped}.{digits}f"
    return [
        MISSING_TEXT if np.isnan(number) else format(number, format_spec).replace("-", "−")
        for number in numbers
    ]


def _format_cell(value: object) -> str:
    if isinstance(value, Estimate):
        return value.to_text().replace("-", "−")
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return f"{value:.4g}" if isinstance(value, float) else str(value)

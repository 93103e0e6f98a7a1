"""Detection of special codes such as 99 or -999, which are isolated from a numeric column's measurements."""

import re

import numpy as np
import pandas as pd

from surveyrisk.data.privacy import MIN_ROW_COUNT
from surveyrisk.data.readers.cells import format_cell

SPECIAL_CODE = re.compile(r"-?(9+[6-9]|9{2,}\.9+|8{2,}|7{2,}|[789])")
MIN_ORDINARY_COUNT = 10
MIN_SPIKE_COUNT = 3
"""A code in this many rows need not stand out from the gaps of a long tail."""
MIN_LONG_CODE = 996
"""From here on, a frequent code needs only a small gap: it is too long to be a percentage or an age."""
MAX_CODE_COUNT = 10
MIN_IDENTIFIER = 1e6


def is_special_code(number: float) -> bool:
    """Return whether `number` has the form of a missing value code, such as 98, 999.9 or -7."""
    return bool(SPECIAL_CODE.fullmatch(format_cell(float(number))))


def find_isolated_codes(numbers: np.ndarray) -> list[float]:
    """Return the special codes that lie beyond the other values, by more than half of those values' range.

    A smaller gap suffices for a frequent code of three or more digits.
    A negative code is isolated whenever no other value is negative. A few other values among the codes, such as 95
    for 'other' or a mistyped 100, are returned with them.
    """
    observed = numbers[~np.isnan(numbers)]
    distinct = pd.unique(observed[observed % 1 == 0]) if len(observed) > MIN_ORDINARY_COUNT else np.empty(0)
    extremes = [
        *np.sort(distinct)[-MAX_CODE_COUNT:],
        *np.sort(distinct)[:MAX_CODE_COUNT],
        observed.max(initial=0),
    ]
    if not any(map(is_special_code, extremes)):
        return []
    values, counts = np.unique(observed, return_counts=True)
    lower_count = _count_isolated(-values[::-1], counts[::-1], is_lower_tail=True) if values[0] < 0 else 0
    upper_count = _count_isolated(values[lower_count:], counts[lower_count:], is_lower_tail=False)
    return [*values[:lower_count].tolist(), *values[len(values) - upper_count :].tolist()]


def find_identifier_bound(numbers: np.ndarray) -> float | None:
    """Return a round number that separates a few identifiers, such as phone numbers typed into the wrong column,
    from measurements at least a thousand times smaller; None if there are none."""
    is_large = numbers >= MIN_IDENTIFIER
    others = np.abs(numbers[numbers < MIN_IDENTIFIER]) if 0 < is_large.sum() < MIN_ROW_COUNT else np.empty(0)
    if len(others) < MIN_ROW_COUNT or numbers[is_large].min() < 1000 * max(others.max(), 1):
        return None
    return float(10 ** np.ceil(np.log10(10 * max(others.max(), 1))))


def _count_isolated(values: np.ndarray, counts: np.ndarray, is_lower_tail: bool) -> int:
    """Return how many of the last of the ascending distinct `values` are isolated codes."""
    isolated_count = 0
    for index in range(len(values) - 1, max(len(values) - 1 - MAX_CODE_COUNT, 0), -1):
        code, ordinary = values[index], values[:index]
        if code <= 0 or counts[:index].sum() < MIN_ORDINARY_COUNT:
            break
        code_row_count = counts[index:][list(map(is_special_code, values[index:]))].sum()
        is_near_code = any(is_special_code(value) and code >= 0.9 * value for value in values[index:])
        if not is_near_code or 2 * code_row_count <= counts[index:].sum():
            continue
        gap, is_spike = code - ordinary[-1], code_row_count >= MIN_SPIKE_COUNT
        if is_lower_tail and ordinary[-1] <= 0:
            is_isolated = True
        elif code < 10:  # 9 beside answers of 0 to 3, but not in the tail of a count.
            is_isolated = is_spike and gap >= max(4, np.ptp(ordinary)) and not (ordinary % 1).any()
        else:
            is_isolated = gap > max(np.ptp(ordinary) / 2, 5) and (
                is_spike or gap > 3 * np.diff(ordinary[-6:]).max(initial=0)
            )
            # Such as 9996 and 9998 in half of the rows, above birth weights that reach 8500.
            is_frequent = code_row_count >= max(
                MIN_ROW_COUNT, counts[:index][ordinary > code - 3 * gap].sum()
            )
            is_isolated |= is_frequent and code >= MIN_LONG_CODE and gap >= 0.05 * code
        if is_isolated:
            isolated_count = len(values) - index
    return isolated_count

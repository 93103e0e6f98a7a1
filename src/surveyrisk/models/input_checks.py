"""Checks that new rows are in the units and codes that a model was trained on.

Rows are summarised by additive counts, so a file that is scored in chunks is checked as a whole.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from surveyrisk.data.coding.special_codes import is_special_code
from surveyrisk.data.privacy import RARE
from surveyrisk.data.readers.cells import format_cell
from surveyrisk.errors import InputError, abbreviate_list, format_argument

MAX_CODE_COUNT = 5
"""A number with at most this many small integer values is a set of codes."""
MAX_CLOSED_LEVEL_COUNT = 12
"""A category with more levels, such as a district, is expected to gain new ones."""
MIN_MISMATCH_COUNT = 5
"""The number of rows that must show a mismatch before it is an error."""
RANGE_MARGIN = 0.1
"""The proportion of the training range by which a value may exceed it without a warning."""


class Profile(BaseModel, frozen=True):
    """One predictor in the training rows. Its numbers are rounded, so that none is an individual's value."""

    low: float | None = None
    median: float | None = None
    high: float | None = None
    proportions: dict[str, float] = {}
    """The proportion of each level of a category, or of each code of a number that is a set of codes."""


@dataclass(frozen=True)
class Summary:
    """One predictor in new rows."""

    counts: Counter[str] = field(default_factory=Counter)
    """The number of values that are not missing (`known`), and of those under each mask of `summarize_column`."""
    level_counts: Counter[str] = field(default_factory=Counter)
    low: float = np.inf
    high: float = -np.inf

    def __add__(self, other: Self) -> Summary:
        counts, level_counts = self.counts + other.counts, self.level_counts + other.level_counts
        return Summary(counts, level_counts, min(self.low, other.low), max(self.high, other.high))


def create_profile(column: pd.Series) -> Profile:
    """Return the profile of a predictor in the training rows."""
    if column.dtype == "category":
        return Profile(proportions=_compute_proportions(column.value_counts(sort=False)))
    known = column.dropna()
    if known.empty:
        return Profile()
    low, median, high = known.min(), known.median(), known.max()
    is_coded = max(-low, high) < 100 and known.nunique() <= MAX_CODE_COUNT and not (known % 1).any()
    digits = 1 - int(np.floor(np.log10(high - low or abs(high) or 1)))
    return Profile(
        low=round(np.floor(low * 10.0**digits) / 10.0**digits, digits),
        median=float(f"{median:.2g}"),
        high=round(np.ceil(high * 10.0**digits) / 10.0**digits, digits),
        proportions=_compute_proportions(known.value_counts().sort_index()) if is_coded else {},
    )


def estimate_profile(
    levels: list[str] | None = None, cuts: list[float] | None = None, shares: Sequence[float] = ()
) -> Profile:
    """Return a profile with a wide range from a predictor's stored levels or deciles, which is all that format 1 has.

    The parameters are the fields of `card.Distribution`.
    """
    if levels:
        return Profile(proportions=dict(zip(levels, shares, strict=False)))
    if not cuts or len(cuts) < 3:
        return Profile()
    margin = 3 * (cuts[-1] - cuts[0])
    return Profile(low=cuts[0] - margin, median=cuts[len(cuts) // 2], high=cuts[-1] + margin)


def screen_numbers(values: np.ndarray, profile: Profile) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the values outside the training range: special codes such as 999, and the others."""
    if profile.low is None or profile.high is None:
        return np.zeros(len(values), bool), np.zeros(len(values), bool)
    span = profile.high - profile.low
    excess = np.maximum(profile.low - values, values - profile.high)
    is_outside = excess > RANGE_MARGIN * span
    distant = np.unique(values[(excess > span / 2) | (is_outside & (values < 0) & (profile.low >= 0))])
    codes = [
        value for value in distant if is_special_code(value) and (profile.proportions or not 0 < value < 10)
    ]
    is_code = np.isin(values, codes)
    return is_code, is_outside & ~is_code


def summarize_column(column: pd.Series, profile: Profile) -> Summary:
    """Return the summary of a coded predictor whose special codes are already missing."""
    known = column.dropna()
    counts = Counter(known=len(known))
    levels = known.value_counts().loc[lambda count: count > 0] if profile.proportions else pd.Series()
    level_counts = Counter({format_cell(level): int(count) for level, count in levels.head(1000).items()})
    if profile.low is None or profile.median is None or profile.high is None or known.empty:
        return Summary(counts, level_counts)
    values, span, median = known.to_numpy(float), profile.high - profile.low, profile.median
    excess = np.maximum(profile.low - values, values - profile.high)
    is_rescaled = (
        (values >= 2 * median) | (values <= median / 2) if profile.low >= 0 and median > 0 else excess > span
    )
    masks = {
        "far": (excess > 10 * span) | ((values > 0) & (values < profile.low / 10)),
        "rescaled": (excess > 0) & is_rescaled,
        "tiny": (values >= 0) & (values <= median / 5),
        "below_median": values < median,
        "above_median": values > median,
    }
    counts.update({name: int(mask.sum()) for name, mask in masks.items()})
    return Summary(counts, level_counts, values.min(), values.max())


def check_summaries(
    summaries: Mapping[str, Summary], profiles: Mapping[str, Profile], accept: Collection[str]
) -> None:
    """Raise InputError if a predictor that is not in `accept` is clearly in other units or codes."""
    for name, summary in summaries.items():
        profile = profiles[name]
        if name in accept or not summary.counts["known"]:
            continue
        if _has_other_codes(summary, profile):
            expected = [level for level in profile.proportions if level != RARE]
            unseen = [level for level, _ in summary.level_counts.most_common() if level not in expected]
            problem = (
                f"has {_format_levels(unseen)}, but training had {_format_levels(expected)}. "
                "It seems to use other codes"
            )
        elif _has_other_units(summary, profile):
            problem = (
                f"runs from {summary.low:g} to {summary.high:g}, but from {profile.low:g} to {profile.high:g} in "
                "training. It seems to be in other units"
            )
        else:
            continue
        raise InputError(
            f"predictor '{name}' {problem}.\nConvert it or, if it is right as it is, add "
            f"{format_argument('accept', [*accept, name])}."
        )


def _has_other_codes(summary: Summary, profile: Profile) -> bool:
    if not profile.proportions:
        return False
    row_count, proportions = summary.counts["known"], profile.proportions
    known_level_counts = {level: summary.level_counts[level] for level in proportions if level != RARE}
    unknown_count = row_count - sum(known_level_counts.values())
    excess = unknown_count / row_count - proportions.get(RARE, 0)
    is_numeric_level = [
        level.lstrip("-").isdecimal() for level in summary.level_counts if level not in known_level_counts
    ]
    is_closed = len(proportions) <= MAX_CLOSED_LEVEL_COUNT
    if is_closed and all(is_numeric_level) and RARE not in proportions:
        # With 1 and 2 for 1 and 0, the new code may be rare, but a code that was common is absent.
        lacks_common_code = any(
            not count and proportions[level] * row_count >= MIN_MISMATCH_COUNT
            for level, count in known_level_counts.items()
        )
        return (lacks_common_code and unknown_count >= 3) or (
            excess >= 0.2 and unknown_count >= MIN_MISMATCH_COUNT
        )
    has_other_kind = all(is_numeric_level) != all(map(str.isdecimal, known_level_counts))
    return (is_closed or has_other_kind) and excess > 0.5 and unknown_count >= MIN_MISMATCH_COUNT


def _has_other_units(summary: Summary, profile: Profile) -> bool:
    counts, row_count = summary.counts, summary.counts["known"]
    is_one_sided = min(counts["below_median"], counts["above_median"]) < 0.05 * row_count
    return (
        counts["far"] >= min(row_count, max(MIN_MISMATCH_COUNT, 0.2 * row_count))
        or (counts["rescaled"] >= max(MIN_MISMATCH_COUNT, row_count / 2) and is_one_sided)
        or (counts["tiny"] == row_count >= 20 and summary.low < summary.high and not profile.proportions)
    )


def _compute_proportions(counts: pd.Series) -> dict[str, float]:
    return {format_cell(level): round(count / counts.sum(), 4) for level, count in counts.items() if count}


def _format_levels(levels: list[str]) -> str:
    return abbreviate_list([f"'{level[:40]}'" for level in levels], 8)

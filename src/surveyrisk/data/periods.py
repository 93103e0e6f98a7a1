"""The chronological order of period labels. A wrong order would train on the future, so it is never guessed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import groupby, pairwise
from typing import Any

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTH_NUMBERS = {name: number for number, month in enumerate(MONTHS, 1) for name in (month, month[:3])} | {
    "sept": 9
}
STUDY_PHASES = (
    ("baseline", "midline", "endline"),
    ("baseline", "followup"),
    ("pre", "post"),
    ("before", "during", "after"),
    ("first", "second", "third", "fourth", "fifth"),
)
DATE_FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%y %m %d", "%d %m %y", "%m %d %y", "%m %y", "%y %m"),
    *("%Y month%m %d", "%d month%m %Y", "month%m %d %Y", "%d month%m %y", "month%m %y"),
)
COMPACT_FORMATS = {6: ("%Y%m", "%m%Y"), 8: ("%Y%m%d", "%d%m%Y", "%m%d%Y")}
CYCLE_LENGTHS = {
    "": (12, 52, 53, 100),
    **dict.fromkeys(("q", "t", "quarter"), (4,)),
    **dict.fromkeys(("m", "month", "mois", "mes"), (12,)),
    **dict.fromkeys(("w", "wk", "week", "epiweek", "ew", "s", "se", "semaine", "semana"), (52, 53)),
}
"""By the letters of a label, the lengths of the cycles that its number may count."""
YEAR = re.compile(r"(?<!\d)(1[3-9]|20)\d\d(?!\d)")
"""From 1300, so that Persian years count too."""


def sort_periods(labels: Sequence[str]) -> list[str] | None:
    """Return `labels` from the earliest, or None if they allow no order or more than one."""
    if len(labels) < 2:
        return list(labels)
    if interpretations := list(_parse_dates(labels)):
        # Two numbers may also be a day and a month, which can contradict an order but cannot establish one.
        interpretations += _parse_formats(
            [f"{_normalize_label(label)} 2000" for label in labels], ["%d %m %Y", "%m %d %Y"]
        )
        orders = {tuple(_sort_by_keys(labels, keys) or ()) for keys in interpretations}
        return (list(orders.pop()) or None) if len(orders) == 1 else None
    if all(YEAR.search(label) for label in labels):
        if all(re.fullmatch(r"\d{4}(\.\d+)?", label) for label in labels):
            # These are decimal years, or years and months.
            by_value = _sort_by_keys(labels, list(map(float, labels)))
            may_be_months = all(int(label[5:] or 0) <= 12 for label in labels)
            return by_value if not may_be_months or by_value == _sort_by_year(labels) else None
        return _sort_by_year(labels)
    return _sort_by_keys(labels, _parse_phases(labels) or _parse_counters(labels))


def describe_unknown_order(labels: Sequence[str], remedy: str) -> str:
    """Return the message for labels that `sort_periods` could not order. `remedy` names the key that states it."""
    return (
        f"cannot tell the order in time of periods such as '{labels[0]}' and '{labels[-1]}'.\n"
        f"Write them year first (2025, 2025Q1, 2025-03), or list them from the earliest in {remedy}."
    )


def _sort_by_keys(labels: Sequence[str], keys: Sequence[Any] | None) -> list[str] | None:
    """Return `labels` sorted by `keys`, or None if `keys` is None or has ties."""
    if keys is None or len(set(keys)) < len(labels):
        return None
    return [label for _, label in sorted(zip(keys, labels, strict=True))]


def _normalize_label(label: str) -> str:
    """Return the label's words and numbers, with an English month written as `month3`."""
    tokens = re.findall(r"\d+|[^\W\d_]+", label.casefold())
    return " ".join(f"month{MONTH_NUMBERS[token]}" if token in MONTH_NUMBERS else token for token in tokens)


def _parse_dates(labels: Sequence[str]) -> Iterator[list[datetime]]:
    """Yield the dates under each format that fits every label."""
    if not all(label.isdecimal() for label in labels):
        yield from _parse_formats(list(map(_normalize_label, labels)), DATE_FORMATS)
    elif (width := max(map(len, labels))) > 4:
        width += width % 2  # A spreadsheet drops the leading zero.
        yield from _parse_formats([label.zfill(width) for label in labels], COMPACT_FORMATS.get(width, ()))


def _parse_formats(texts: Sequence[str], formats: Sequence[str]) -> Iterator[list[datetime]]:
    for date_format in formats:
        with suppress(ValueError):
            dates = [datetime.strptime(text, date_format) for text in texts]
            if all(1900 <= date.year <= 2100 for date in dates):
                yield dates


def _sort_by_year(labels: Sequence[str]) -> list[str] | None:
    """Return `labels` sorted by their year and then by their other numbers, or None if that is ambiguous."""

    def get_year(label: str) -> str:
        return next(YEAR.finditer(label))[0]

    ordered = []
    for year, year_labels in groupby(sorted(labels, key=get_year), get_year):
        same_year = list(year_labels)
        texts = [_normalize_label(label.replace(year, " ", 1)) for label in same_year]
        keys = [tuple(map(int, re.findall(r"\d+", text))) for text in texts]
        is_year_first = all(re.match(rf"\D*{year}", label) for label in same_year)
        has_order = _have_same_pattern(texts) and (is_year_first or len(keys[0]) == 1)
        sorted_labels = (
            same_year if len(same_year) == 1 else _sort_by_keys(same_year, keys if has_order else None)
        )
        if sorted_labels is None:
            return None
        ordered += sorted_labels
    return ordered


def _parse_phases(labels: Sequence[str]) -> list[int] | None:
    """Return each label's index in the first of STUDY_PHASES that contains them all, or None."""
    words = [_normalize_label(label).replace(" ", "") for label in labels]
    return next(
        (list(map(phases.index, words)) for phases in STUDY_PHASES if set(words) <= set(phases)), None
    )


def _parse_counters(labels: Sequence[str]) -> list[float] | None:
    """Return the one number that differs between labels such as 'wave 1' and 'wave 2'."""
    pattern = r"(?:^-)?\d+(?:\.\d+)?"
    if not _have_same_pattern([re.sub(pattern, "0", label) for label in labels]):
        return None
    columns = zip(*(map(float, re.findall(pattern, label)) for label in labels), strict=True)
    varying = [list(column) for column in columns if len(set(column)) > 1]
    if len(varying) != 1:
        return None
    unit = re.sub(r"[\W\d_]", "", labels[0].casefold())
    return None if _may_wrap(sorted(varying[0]), unit) else varying[0]


def _may_wrap(numbers: Sequence[float], unit: str) -> bool:
    """Return whether the ascending `numbers` span less time around the end of a year or century, as 11, 12, 1 do."""
    cycle = next((length for length in CYCLE_LENGTHS.get(unit, ()) if numbers[-1] <= length), None)
    largest_gap = max(later - earlier for earlier, later in pairwise(numbers))
    return cycle is not None and cycle - largest_gap < numbers[-1] - numbers[0]


def _have_same_pattern(texts: Sequence[str]) -> bool:
    """Return whether `texts` differ only in their numbers, letter case and spaces."""
    return len({re.sub(r"\d+", "0", text.casefold()).replace(" ", "") for text in texts}) == 1

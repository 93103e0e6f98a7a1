"""The contents of a report: sections of paragraphs, tables and figures."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class ReportItem:
    """A table of aggregates (never a row per person), shown as it is or as the figure drawn from it."""

    name: str
    """The stem of its files, unique in a report."""
    caption: str
    table: pd.DataFrame
    draw: Callable[[Figure, pd.DataFrame], object] | None = None
    """A plot function, which draws `table` on an empty figure. None shows the table itself."""
    percent: Collection[str] = ()
    """The columns of proportions that the page shows as percentages. The CSV keeps them as fractions."""


type SectionParts = list[str | ReportItem]


@dataclass(frozen=True)
class Section:
    """A titled part of a report."""

    title: str
    parts: Sequence[str | ReportItem]
    """Paragraphs of plain text and report items, in reading order."""

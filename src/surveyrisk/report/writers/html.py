"""Write report.html, and a file for each of its figures and tables."""

import base64
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import jinja2

from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots.style import HALF_WIDTH, render_figure
from surveyrisk.report.writers.csv import write_csv
from surveyrisk.report.writers.tables import Column, expand_estimates, format_columns

MAX_TABLE_ROWS = 400
"""The page truncates a longer table. Its CSV file has every row."""
MAX_FIGURE_TABLE_ROWS = 60
"""The page omits a longer table under its figure."""


def write_report(
    output_directory: Path,
    title: str,
    lead: Sequence[str],
    sections: Iterable[Section],
    simulated: bool,
    reserved_stems: Collection[str] = (),
) -> None:
    """Write a self-contained report.html, and figures/NAME.csv for each item, with NAME.svg if it has a plot.

    `lead` is the opening paragraphs. No NAME is among `reserved_stems`.
    """
    figure_directory = output_directory / "figures"
    figure_directory.mkdir(parents=True, exist_ok=True)
    counters = {"Figure": count(1), "Table": count(1)}
    used_stems = {stem.casefold() for stem in reserved_stems}

    def write_item(item: ReportItem) -> dict[str, Any]:
        stem = _reserve_stem(item.name, used_stems)
        kind = "Figure" if item.draw else "Table"
        write_csv(expand_estimates(item.table), figure_directory / f"{stem}.csv")
        show_table = not item.draw or len(item.table) <= MAX_FIGURE_TABLE_ROWS
        return {
            "label": f"{kind} {next(counters[kind])}",
            "caption": item.caption,
            "stem": stem,
            "table": _format_table(item) if show_table else None,
            "image": _write_figure(item, figure_directory / f"{stem}.svg") if item.draw else None,
        }

    contents = [
        (section.title, [part if isinstance(part, str) else write_item(part) for part in section.parts])
        for section in sections
        if section.parts
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    page = environment.get_template("page.html").render(
        title=title, lead=lead, sections=contents, simulated=simulated
    )
    (output_directory / "report.html").write_text(page, encoding="utf-8")


def _reserve_stem(name: str, used_stems: set[str]) -> str:
    """Return a file stem for `name` that is not in `used_stems`, and add it to them.

    `name` may contain a user's label, which must neither escape the directory nor overwrite another file.
    """
    stem = safe_name = "".join(
        character if character.isalnum() or character == "-" else "_" for character in name
    )[:60]
    suffixes = count(2)
    while stem.casefold() in used_stems:
        stem = f"{safe_name}_{next(suffixes)}"
    used_stems.add(stem.casefold())
    return stem


def _write_figure(item: ReportItem, path: Path) -> dict[str, Any]:
    """Write the SVG of `item` to `path`, and return the template's variables for it."""
    svg, width = render_figure(item)
    path.write_text(svg, encoding="utf-8")
    return {"data": base64.b64encode(svg.encode()).decode(), "half": width <= HALF_WIDTH}


def _format_table(item: ReportItem) -> dict[str, Any]:
    """Return the template's variables for the table of `item`."""
    columns = format_columns(item.table.head(MAX_TABLE_ROWS), item.percent)
    kinds = list(map(_choose_css_class, columns))
    rows = list(zip(*(column.cells for column in columns), strict=True))
    return {
        "headers": [column.header for column in columns],
        "kinds": kinds,
        "rows": rows,
        "total": len(item.table),
    }


def _choose_css_class(column: Column) -> str:
    """Return the CSS class that controls wrapping: 'number' and 'word' never wrap; 'phrase' and 'prose' do."""
    if column.numeric:
        return "number"
    max_length = max(
        (len(cell) for cell in column.cells if re.search(r"[^\W\d]{3}", cell) or len(cell) > 36), default=0
    )
    return "word" if max_length <= 14 else "phrase" if max_length <= 50 else "prose"

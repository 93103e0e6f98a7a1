"""Rewrite a page's result tables from the studies' outputs: `python -m papers.page OUTPUT_DIRECTORY PAGE`.

A table follows the line `<!-- generated: NAME -->`, where NAME is a key of `TABLES`. A column that no finished run
gives keeps its cells: the papers' own figures, and those of a run that was skipped for want of its data.
"""

import re
import sys
from pathlib import Path

from papers.cells import Columns
from papers.runs import SKIPPED_FILE
from papers.tables import TABLES

GENERATED_TABLE = re.compile(r"^(<!-- generated: (\w+) -->\n\n)((?:\|.*\n)+)", re.MULTILINE)


def rewrite_page(page: str, output_directory: Path) -> str:
    """Return `page` with its generated tables filled from the runs in `output_directory`."""

    def rewrite_table(match: re.Match[str]) -> str:
        marker, name, table = match.groups()
        columns: Columns = {}
        for run, tabulate in TABLES[name].items():
            if is_finished(output_directory / run):
                columns |= tabulate(output_directory / run)
        return marker + (merge_columns(table, columns) if columns else table)

    return GENERATED_TABLE.sub(rewrite_table, page)


def is_finished(run_directory: Path) -> bool:
    return run_directory.is_dir() and not (run_directory / SKIPPED_FILE).exists()


def merge_columns(table: str, columns: Columns) -> str:
    """Return the Markdown `table` with the rows and cells of `columns`, and its other columns as they are."""
    (corner, *headers), _, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()
    )
    merged = {
        header: {row[0]: row[index] for row in rows} for index, header in enumerate(headers, 1)
    } | columns
    labels = dict.fromkeys(label for column in columns.values() for label in column)
    header_line, *lines = (
        "|" + "".join(f" {cell} |" if cell else " |" for cell in cells) + "\n"
        for cells in [
            [corner, *merged],
            *([label, *(column.get(label, "") for column in merged.values())] for label in labels),
        ]
    )
    return header_line + "|---" * (len(merged) + 1) + "|\n" + "".join(lines)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    output_directory, page_file = map(Path, sys.argv[1:])
    page = rewrite_page(page_file.read_text(encoding="utf-8"), output_directory)
    page_file.write_text(page, encoding="utf-8", newline="\n")
    print(f"Rewrote the tables of {page_file}.")
    runs = dict.fromkeys(run for table in TABLES.values() for run in table)
    if skipped_runs := [run for run in runs if not is_finished(output_directory / run)]:
        print(f"These did not run, and keep their figures: {', '.join(skipped_runs)}.")

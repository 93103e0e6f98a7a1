"""`surveyrisk describe`: who is in the study, weighted prevalence and Table 1."""

from dataclasses import dataclass

import pandas as pd

from surveyrisk.commands.output import get_output
from surveyrisk.config.describe import DescribeSettings
from surveyrisk.data.checks import drop_identifiers
from surveyrisk.data.load import load_sample
from surveyrisk.data.sample import Sample
from surveyrisk.descriptive.prevalence import tabulate_prevalence
from surveyrisk.descriptive.table_one import tabulate_characteristics
from surveyrisk.report.items import Section
from surveyrisk.report.sections.participants import (
    SMALL_SAMPLE_NOTE,
    build_participants_section,
    describe_design,
    tabulate_flow,
    tabulate_missing,
)
from surveyrisk.report.sections.prevalence import (
    build_prevalence_section,
    describe_prevalence,
    format_prevalence,
)
from surveyrisk.report.writers.csv import write_csv
from surveyrisk.report.writers.html import write_report
from surveyrisk.stats.design import CAUTION_THRESHOLD

MAX_PRINTED_ROWS = 30
TABLE_FILES = {
    "prevalence": "prevalence.csv",
    "table_one": "table1.csv",
    "flow": "flow.csv",
    "missing": "blanks.csv",
}
"""By field of Description."""


@dataclass(frozen=True, eq=False)
class Description:
    sample: Sample
    """The rows whose main outcome is known."""
    prevalence: pd.DataFrame
    table_one: pd.DataFrame
    flow: pd.DataFrame
    missing: pd.DataFrame


def run(settings: DescribeSettings) -> None:
    output = get_output("describe", settings)
    output.check(["report.html", *TABLE_FILES.values()])
    description = describe_sample(
        load_sample(settings.dataset, settings.by, every_outcome=True, for_model=False), settings
    )
    sample, prevalence = description.sample, description.prevalence
    paragraph = describe_prevalence(prevalence, sample)
    sections = [
        build_participants_section(sample, description.table_one),
        build_prevalence_section(prevalence, sample),
        Section("Notes", sample.note_texts),
    ]
    with output.stage() as directory:
        for name, file_name in TABLE_FILES.items():
            write_csv(getattr(description, name), directory / file_name)
        title = f"{sample.name}: {sample.event}"
        write_report(directory, title, [paragraph], sections, sample.simulated, output.list_reserved_stems())

    print(*(f"{row_count:>10,}  {step}" for step, row_count in sample.flow), sep="\n")
    print(
        "",
        describe_design(sample),
        *(f"note: {note}" for note in sample.note_texts),
        "",
        paragraph,
        "",
        sep="\n",
    )
    _print_prevalence(prevalence, sample.roles.get("area"))
    print(f"Report: {output.directory / 'report.html'}")
    print(f"Tables: {', '.join(TABLE_FILES.values())} in {output.directory}")


def describe_sample(all_rows: Sample, settings: DescribeSettings) -> Description:
    """Return the descriptive tables. `all_rows` includes those on which only another outcome is known."""
    sample = drop_identifiers(all_rows.select_outcome(all_rows.outcome), settings.dataset.allow)
    return Description(
        sample,
        tabulate_prevalence(all_rows, settings.by),
        tabulate_characteristics(sample),
        tabulate_flow(sample),
        tabulate_missing(sample),
    )


def _print_prevalence(table: pd.DataFrame, area_column: str | None) -> None:
    """Print every outcome overall, and the first by group. Areas come last, since they may be many."""
    table = table[(table["by"] == "") | (table["variable"] == table["variable"].iloc[0])]
    table = table.sort_values("by", key=lambda by: (by != "") * 1 + (by == area_column), kind="stable")
    head = table.head(MAX_PRINTED_ROWS)
    names = head["event"].where(head["by"] == "", "  " + head["by"] + ": " + head["domain"].astype(str))
    cells = format_prevalence(head)[["n", "Prevalence", "Coverage", "SE", "Design effect"]]
    print(cells.set_axis(list(names)).to_string())
    if len(table) > len(head):
        print(f"... and {len(table) - len(head):,} more in prevalence.csv")
    print(f"{SMALL_SAMPLE_NOTE}\n" if (head["n"] < CAUTION_THRESHOLD).any() else "")

"""`surveyrisk predict`: a file's rows with their risks, a chunk at a time."""

import io
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from surveyrisk.commands.output import Output
from surveyrisk.config.predict import PredictSettings
from surveyrisk.data.files import TableFile, open_table
from surveyrisk.data.readers.table import Table
from surveyrisk.errors import InputError
from surveyrisk.models.explanation.reasons import REASON_COLUMNS
from surveyrisk.models.input_checks import Summary, check_summaries
from surveyrisk.models.saved import SavedModel, ScoredRows, describe_warnings
from surveyrisk.report.writers.csv import write_csv
from surveyrisk.tracking.lookup import find_model

RISK, WARNING = "risk", "risk_warning"
DEFAULT_WORKER_COUNT = 3
"""While the model scores one chunk, the next is coded and the last is written out."""


@dataclass
class Totals:
    row_count: int = 0
    unseen_counts: Counter[str] = field(default_factory=Counter)
    warning_counts: Counter[str] = field(default_factory=Counter)
    summaries: dict[str, Summary] = field(default_factory=lambda: defaultdict(Summary))

    def add(self, scored: ScoredRows) -> None:
        self.row_count += len(scored.risk)
        self.unseen_counts += scored.unseen_counts
        self.warning_counts += scored.warning_counts
        for name, summary in scored.summaries.items():
            self.summaries[name] += summary


def run(settings: PredictSettings) -> None:
    path = (settings.output or Path("outputs/predict/risks.csv")).expanduser()
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise InputError(f"output={path} must be a file that ends in .csv, such as output=risks.csv.")
    output = Output(path.parent, "predict", [settings.input.expanduser()])
    output.check([path.name])
    model, lines, *_ = find_model(settings.model_uri, settings.name)
    card, worker_count = model.card, settings.workers or DEFAULT_WORKER_COUNT
    model.check_predictor_names("accept", settings.accept)
    added_columns = [RISK, *REASON_COLUMNS] if settings.explain else [RISK]
    with open_table(settings.input, settings, model.columns) as file, output.stage() as staging:
        write = partial(_write_risks, model, file, staging / path.name, worker_count)
        # Only a file with a marked row gets the column of warnings, so the first such row starts it again.
        if (totals := write(added_columns)).warning_counts:
            totals = write(added_columns := [*added_columns, WARNING])
        check_summaries(totals.summaries, model.profiles, settings.accept)

    meaning, count = (
        "a score, not a probability, for" if card.gives_scores else "the probability of",
        totals.row_count,
    )
    print(*lines, *(f"note: {note}" for note in file.source.notes), sep="\n")
    print(
        f"Wrote {count:,} row{'s' * (count > 1)} to {path}. `risk` is {meaning} '{card.event}' among {card.population}."
    )
    if settings.explain:
        print(
            "The reasons compare each row with a typical one. They are associations in this model, and not causes."
        )
    if card.simulated:
        print("The model was trained on simulated data.")
    if card.development and not card.development.beats_prevalence:
        print(
            "The model did not clearly beat the bare prevalence, so it is of no use for picking individuals."
        )
    names = _rename_clashes(file.headers.names, added_columns)
    for old, new in zip(file.headers.names, names, strict=True):
        if new != old:
            print(f"The input's own `{old.strip()}` column is kept as `{new}`.")
    for message in describe_warnings(totals.unseen_counts, totals.warning_counts):
        print(f"warning: {message}", file=sys.stderr)
    if totals.warning_counts:
        print(f"The column `{WARNING}` marks those rows.", file=sys.stderr)


def _write_risks(
    model: SavedModel, file: TableFile, path: Path, worker_count: int, added_columns: list[str]
) -> Totals:
    """Write the rows of `file` with the columns `added_columns`. Without WARNING, stop at the first marked row."""
    totals, score = (
        Totals(),
        partial(_score_chunk, model, _rename_clashes(file.headers.names, added_columns), added_columns),
    )
    with path.open("wb") as stream, ThreadPoolExecutor(worker_count) as pool:
        for text, scored in pool.map(score, file.iter_chunks(), buffersize=worker_count):
            stream.write(text)
            totals.add(scored)
            if scored.warning_masks and WARNING not in added_columns:
                break
    return totals


def _score_chunk(
    model: SavedModel, names: list[str], added_columns: list[str], table: Table
) -> tuple[bytes, ScoredRows]:
    scored = model.score(table)
    rows = table.rows.set_axis(names, axis=1).assign(**{RISK: scored.risk})
    if REASON_COLUMNS[0] in added_columns:
        rows[REASON_COLUMNS] = model.explainer.list_reasons(scored.predictors, scored.risk).set_axis(
            rows.index
        )
    if WARNING in added_columns:
        warnings = np.full(len(rows), "", object)
        for mark, row_mask in scored.warning_masks.items():
            warnings[row_mask] = [f"{earlier}; {mark}".removeprefix("; ") for earlier in warnings[row_mask]]
        rows[WARNING] = warnings
    write_csv(rows, text := io.BytesIO(), header=not table.start)
    return text.getvalue(), scored


def _rename_clashes(names: list[str], added_columns: list[str]) -> list[str]:
    def find_free_name(name: str) -> str:
        return find_free_name(f"input_{name}") if name in (*added_columns, *names) else name

    return [find_free_name(name.strip()) if name.strip() in added_columns else name for name in names]

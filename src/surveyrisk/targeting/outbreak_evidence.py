"""Outbreak reports as evidence: choose the date window, fit a ranker, and rank the reports."""

import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec

import pandas as pd

from surveyrisk.config.target import DocumentSettings, TargetSettings
from surveyrisk.errors import InputError, format_argument, format_names
from surveyrisk.targeting.ranking.evidence import Evidence, match_document_areas, select_queries
from surveyrisk.targeting.ranking.ranker import LexicalRanker, Ranker, TrainedRanker
from surveyrisk.targeting.ranking.ranking_svm import TooFewLabelsError

DEFAULT_WINDOW = pd.DateOffset(years=3)
NO_JAX_NOTE = (
    "The semantic network needs JAX and was left out. Install the `text` extra: uv sync --extra text"
)


def gather_evidence(
    documents: pd.DataFrame,
    names: Mapping[str, str],
    vaccines: Sequence[str],
    settings: TargetSettings,
    ranker: Ranker | None = None,
) -> tuple[Evidence, list[str]]:
    """Return the evidence, and notes on what was left out.

    `names` maps each spelling of an area to the area. Without `ranker`, one is fitted to `documents`.
    """
    queries = select_queries(vaccines, settings.queries)
    if not queries:
        raise InputError(
            f"no disease is listed for the vaccines {', '.join(vaccines)}. Add one, as in "
            f"{format_argument('queries.measles', vaccines[:1])}."
        )
    notes = []
    if without_query := [
        name for name in vaccines if not any(name in targets for targets in queries.values())
    ]:
        notes.append(
            f"No disease is searched for {', '.join(without_query)}. "
            f"Add one: {format_argument('queries.DISEASE', without_query[:1])}."
        )

    start, end = _get_window(documents["date"], settings.documents)
    window = f"{start:%Y-%m-%d} to {end:%Y-%m-%d}"
    has_text, is_in_window = documents["text"].str.strip() != "", documents["date"].between(start, end)
    current = documents[has_text & is_in_window].reset_index(drop=True)
    if current.empty:
        raise InputError(
            f"no report with a text is dated {window}; they run from {documents['date'].min():%Y-%m-%d} to "
            f"{documents['date'].max():%Y-%m-%d}. Set documents.start= and documents.end=."
        )
    if empty_count := (is_in_window & ~has_text).sum():
        notes.append(f"Reports in the window left out for having no text: {empty_count:,}.")
    document_areas, unknown_areas = match_document_areas(current["areas"], names)
    if document_areas.empty:
        hint = "" if settings.coverage.path else " Name the areas' own data with dataset= or coverage.path=."
        raise InputError(
            f"none of the reports' areas ({format_names(unknown_areas, 5) or 'all missing'}) is among those ranked "
            f"({format_names(list(names), 5)}).\nName the reports' column of areas with documents.area=.{hint}"
        )
    if unknown_areas:
        notes.append(
            f"Places in the reports that are not among the ranked areas: {format_names(unknown_areas, 5)}."
        )
    if unlocated_count := (current["areas"].map(len) == 0).sum():
        notes.append(
            f"Reports in the window that name no area, and so are evidence for none: {unlocated_count:,}."
        )

    is_held_out = False
    if ranker is None:
        past_documents = documents[has_text & (documents["date"] <= end)]
        ranker, is_held_out = _fit_ranker(past_documents, start, settings, notes)
    ranking = ranker.rank(list(queries), list(current["text"]))
    return Evidence(current, document_areas, queries, ranker, ranking, window, is_held_out), notes


def _get_window(dates: pd.Series, settings: DocumentSettings) -> tuple[pd.Timestamp, pd.Timestamp]:
    end = pd.Timestamp(settings.end or dates.max())
    return pd.Timestamp(settings.start or end - DEFAULT_WINDOW + pd.Timedelta(days=1)), end


def _fit_ranker(
    documents: pd.DataFrame, start: pd.Timestamp, settings: TargetSettings, notes: list[str]
) -> tuple[Ranker, bool]:
    """Return a ranker, and whether the window's labels were held out from it.

    It is trained on the labelled reports before `start` if they are enough, else on all, else on none.
    """
    labelled, ranker_settings = documents[documents["diseases"].map(len) > 0], settings.ranker
    if len(labelled):
        if ranker_settings.network and not (find_spec("jax") and find_spec("optax")):
            ranker_settings = ranker_settings.model_copy(update={"network": None})
            notes.append(NO_JAX_NOTE)
        print("Training the ranker of reports ...", file=sys.stderr)
        earlier = labelled[labelled["date"] < start]
        # A few old reports must not keep the bulk of the labels from the ranker.
        for rows in [earlier, labelled] if 3 * len(earlier) >= len(labelled) else [labelled]:
            try:
                ranker = TrainedRanker.fit(
                    list(rows["text"]), list(rows["diseases"]), ranker_settings, settings.seed
                )
                return ranker, rows is earlier
            except TooFewLabelsError as error:
                reason = error
        notes.append(f"The ranker was not trained: {reason}.")
    return LexicalRanker.fit(list(documents["text"]), ranker_settings), True

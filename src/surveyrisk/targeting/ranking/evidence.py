"""Aggregate ranked reports into evidence about areas."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten

import numpy as np
import pandas as pd
from scipy import sparse

from surveyrisk.data.readers.cells import normalize_value
from surveyrisk.stats.metrics import MetricAccumulator
from surveyrisk.targeting.ranking.matcher import match_names
from surveyrisk.targeting.ranking.ranker import Ranker, Ranking, TrainedRanker
from surveyrisk.targeting.ranking.tokens import tokenize_text

EXCERPT_LENGTH = 160


@dataclass(frozen=True, eq=False)
class Evidence:
    """The ranked reports of one date window, and the areas that they cover."""

    documents: pd.DataFrame
    """The documents in the date window, indexed from 0 like the ranking."""
    document_areas: pd.Series
    """Each ranked area that a document covers, indexed by the document."""
    queries: dict[str, list[str]]
    """The vaccines against each query's disease."""
    ranker: Ranker
    ranking: Ranking
    window: str
    held_out: bool
    """Whether the ranker is known not to have learnt from these documents' labels."""

    @cached_property
    def high(self) -> pd.DataFrame:
        """A row for each high report and area that it covers, the latest first."""
        score = self.ranking.score.where(self.ranking.high).dropna(how="all")
        documents = self.documents.loc[score.index]
        diseases = [list(row.dropna().index) for _, row in score.iterrows()]
        columns = {
            "date": documents["date"].dt.strftime("%Y-%m-%d"),
            "id": documents["id"],
            "disease": pd.Series(map("; ".join, diseases), score.index, str),
            "score": score.max(axis=1),
            "excerpt": pd.Series(
                map(_extract_excerpt, documents["text"], diseases, strict=True), score.index, str
            ),
            "link": documents["link"],
        }
        return self.document_areas.to_frame("area").join(pd.DataFrame(columns), how="inner").iloc[::-1]

    def build_incidence_matrix(self, areas: pd.Index) -> sparse.csr_array:
        """Return the incidence matrix of high reports (rows) and `areas` (columns)."""
        report, reports = pd.factorize(self.high.index)
        cells = (report, areas.get_indexer(self.high["area"]))
        return sparse.csr_array((np.ones(len(report)), cells), (len(reports), len(areas)))

    def summarize_areas(self, areas: pd.Index) -> pd.DataFrame:
        """Return each area's `documents`, `high_reports` and `evidence`. Without documents, `high_reports` is NaN."""
        documents = self.document_areas.value_counts().reindex(areas, fill_value=0)
        high = self.high["area"].value_counts().reindex(areas, fill_value=0)
        diseases = self.high.assign(disease=self.high["disease"].str.split("; ")).explode("disease")
        disease_counts = diseases.groupby("area")["disease"].agg(
            lambda names: "; ".join(f"{name} ({count})" for name, count in names.value_counts().items())
        )
        default_text = np.where(documents > 0, "none found", "no documents")
        summaries = disease_counts.reindex(areas).astype(object).fillna(pd.Series(default_text, areas))
        return pd.DataFrame(
            {"documents": documents, "high_reports": high.where(documents > 0), "evidence": summaries}
        )

    def tabulate_ranks(self) -> pd.DataFrame:
        """Return the rank, score and class of every document for every query, the best first."""
        tables = [
            self.documents[["id", "date"]]
            .assign(query=query, score=score, **{"class": np.where(self.ranking.high[query], "high", "low")})
            .sort_values("score", ascending=False, kind="stable")
            .assign(rank=range(1, len(score) + 1), date=lambda table: table["date"].dt.strftime("%Y-%m-%d"))
            for query, score in self.ranking.score.items()
        ]
        return pd.concat(tables)[["query", "rank", "id", "date", "score", "class"]]

    def summarize_queries(self) -> pd.DataFrame:
        """Return each query's count of high reports, with precision, recall and F1 if held-out documents have
        labels.
        """
        labelled = self.documents["diseases"].map(len).to_numpy() > 0
        labels = [[tokenize_text(name) for name in names] for names in self.documents["diseases"][labelled]]
        rows = []
        for query, vaccines in self.queries.items():
            high = self.ranking.high[query].to_numpy()
            row = {"query": query, "vaccines": "; ".join(vaccines), "high_reports": high.sum()}
            if isinstance(self.ranker, TrainedRanker):
                row["trained_as"] = "; ".join(self.ranker.match_diseases(query)) or "(unseen)"
            if self.held_out and labels:
                y = np.array([match_names(tokenize_text(query), names).any() for names in labels], float)
                values = MetricAccumulator(y, high[labelled].astype(float), np.ones(len(y))).compute_values()
                row |= {"labelled": y.sum(), "precision": values["ppv"], "recall": values["sensitivity"]}
                row["f1"] = values["f1"]
            rows.append(row)
        return pd.DataFrame(rows)


def _extract_excerpt(text: str, diseases: Sequence[str]) -> str:
    """Return the words around the first mention of one of `diseases`, or else the start of `text`."""
    text = " ".join(text.split())
    mention = re.search("|".join(map(re.escape, diseases)), text, re.IGNORECASE)
    start = text.rfind(" ", 0, max(mention.start() - EXCERPT_LENGTH // 2, 0)) + 1 if mention else 0
    return "… " * (start > 0) + shorten(text[start:], EXCERPT_LENGTH, placeholder=" …")


def select_queries(vaccines: Sequence[str], diseases: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Return the `vaccines` against each disease, omitting diseases with none.

    `diseases` maps a disease to the names of its vaccines. A dose number after a name is ignored.
    """

    def has_any_name(vaccine: str, names: Sequence[str]) -> bool:
        patterns = (re.escape("_".join(re.findall(r"[^\W_]+", name.casefold()))) for name in names)
        normalized = "_".join(re.findall(r"[^\W_]+", vaccine.casefold()))
        return any(re.search(rf"(^|_){pattern}\d*($|_)", normalized) for pattern in patterns)

    queries = {
        disease: [vaccine for vaccine in vaccines if has_any_name(vaccine, names)]
        for disease, names in diseases.items()
    }
    return {disease: matches for disease, matches in queries.items() if matches}


def match_document_areas(covered: pd.Series, names: Mapping[str, str]) -> tuple[pd.Series, list[str]]:
    """Return the matched areas, indexed by document, and the locations that match no area.

    `covered` holds each document's locations, and `names` maps each spelling to its area.
    """
    areas = {normalize_value(spelling): area for spelling, area in names.items()}

    def split_locations(location: str) -> list[str]:
        """Return `location` split at commas, unless the comma is part of an area's name."""
        parts = [part.strip() for part in location.split(",")]
        return (
            parts
            if normalize_value(location) not in areas
            and any(normalize_value(part) in areas for part in parts)
            else [location]
        )

    locations = covered.explode().dropna().map(split_locations).explode()
    matched = locations.map(lambda location: areas.get(normalize_value(location)))
    distinct = ~matched.reset_index().duplicated().to_numpy()
    return matched[distinct].dropna(), sorted(set(locations[matched.isna()]))

"""Rank reports by how much they are about a disease, and class them as high or low."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from surveyrisk.config.ranker import RankerSettings
from surveyrisk.errors import InputError
from surveyrisk.targeting.ranking.lexical import Lexicon, TermCounts, count_mentions
from surveyrisk.targeting.ranking.matcher import Matcher
from surveyrisk.targeting.ranking.ranking_svm import RankingSvm, TooFewLabelsError
from surveyrisk.targeting.ranking.tokens import Words, find_similar_terms, tokenize_text

DISEASE_SPECIFIC_FEATURES = ("classifier", "cosine")
"""The features that are uninformative for a disease with no training report."""
MIN_LABELLED_REPORTS = 30
HIGH_SCORE_THRESHOLD = 0.2
"""A trained ranker's score above which a report is high: where F1 peaked on WHO's reports of 2003-2015."""
MIN_MENTION_COUNT = 0.5
"""The position-weighted count of a disease's name from which the lexical ranker classes a report as high."""


@dataclass(frozen=True)
class Ranking:
    """A row for each report and a column for each query."""

    score: pd.DataFrame
    """From 0 to 1; the higher, the more the report is about the query."""
    high: pd.DataFrame


@dataclass(frozen=True)
class TrainedRanker:
    """A ranker that is trained on labelled reports."""

    matcher: Matcher
    seen_svm: RankingSvm
    """For queries that name a trained disease."""
    unseen_svm: RankingSvm
    """For queries that name no trained disease."""
    half_weight_position: float
    """See `TermCounts.from_texts`."""

    @classmethod
    def fit(
        cls, texts: Sequence[str], labels: Sequence[Collection[str]], settings: RankerSettings, seed: int
    ) -> Self:
        """Return a ranker trained on `texts` in date order. `labels` holds the diseases that each is about.

        The SVMs are trained only on out-of-fold features. The folds are contiguous in time, because updates on one
        outbreak are near duplicates. Raise TooFewLabels if the labels are insufficient.
        """
        label_words = [[tokenize_text(name) for name in names] for names in labels]
        diseases = [
            list(name) for name in sorted({tuple(name) for names in label_words for name in names if name})
        ]
        relevant = np.array([[disease in names for disease in diseases] for names in label_words])
        usable = np.flatnonzero(relevant.any(axis=-1)).tolist()
        if len(usable) < max(MIN_LABELLED_REPORTS, settings.folds) or len(diseases) < 2:
            raise TooFewLabelsError(
                f"training needs at least {MIN_LABELLED_REPORTS} labelled reports, of two or more diseases"
            )
        tokenized, relevant = [tokenize_text(texts[row]) for row in usable], relevant[usable]
        counts = TermCounts.from_texts(tokenized, settings.fade)

        def fit_matcher(row_indices: np.ndarray) -> Matcher:
            train_texts = [tokenized[row] for row in row_indices]
            return Matcher.fit(
                diseases, train_texts, counts.take(row_indices), relevant[row_indices], settings.network, seed
            )

        all_indices = np.arange(len(tokenized))
        all_disease_folds, seen_disease_folds = [], []
        for test_indices in np.array_split(all_indices, settings.folds):
            matcher = fit_matcher(np.setdiff1d(all_indices, test_indices))
            scores = matcher.compute_features(
                diseases, [tokenized[row] for row in test_indices], counts.take(test_indices)
            )
            is_seen = np.array([disease in matcher.diseases for disease in diseases])
            all_disease_folds.append((scores, relevant[test_indices]))
            seen_disease_folds.append(
                (
                    {feature: scores[feature][:, is_seen] for feature in scores},
                    relevant[test_indices][:, is_seen],
                )
            )
        general_features = [feature for feature in scores if feature not in DISEASE_SPECIFIC_FEATURES]
        seen = RankingSvm.fit(seen_disease_folds, list(scores), seed)
        return cls(
            fit_matcher(all_indices),
            seen,
            RankingSvm.fit(all_disease_folds, general_features, seed),
            settings.fade,
        )

    def match_diseases(self, query: str) -> list[str]:
        """Return the names of the trained diseases that `query` matches after spelling correction."""
        mask = self.matcher.match_diseases(self.matcher.correct_spelling(tokenize_text(query)))
        return [" ".join(name) for name in compress(self.matcher.diseases, mask)]

    def rank(self, queries: Sequence[str], texts: Sequence[str]) -> Ranking:
        """Return the score and class of each of `texts` for each of `queries`."""
        query_words = [self.matcher.correct_spelling(query) for query in _tokenize_queries(queries)]
        tokenized = [tokenize_text(text) for text in texts]
        counts = TermCounts.from_texts(tokenized, self.half_weight_position)
        scores = self.matcher.compute_features(query_words, tokenized, counts)
        is_seen = [bool(self.match_diseases(query)) for query in queries]
        log_odds = np.where(
            is_seen, self.seen_svm.compute_log_odds(scores), self.unseen_svm.compute_log_odds(scores)
        )
        score = pd.DataFrame(
            expit(log_odds) * _match_type_letters(query_words, counts), columns=list(queries)
        )
        return Ranking(score, score > HIGH_SCORE_THRESHOLD)

    @property
    def method(self) -> str:
        """A description of the ranker, for the report."""
        network = "the semantic network's cosine, " if self.matcher.network else ""
        return (
            f"a ranking SVM over {network}soft cosine, BM25 and a classifier per disease, trained on "
            f"{self.matcher.lexicon.document_count:,} labelled reports of {len(self.matcher.diseases)} diseases"
        )


@dataclass(frozen=True)
class LexicalRanker:
    """A ranker that needs no labels."""

    lexicon: Lexicon
    half_weight_position: float
    """See `TermCounts.from_texts`."""
    method: ClassVar[str] = (
        "their words alone, with nothing trained: those that name the disease early or often are high, and "
        "the mean of BM25 and soft cosine orders each class"
    )

    @classmethod
    def fit(cls, texts: Sequence[str], settings: RankerSettings) -> Self:
        """Return a ranker with the term statistics of `texts`."""
        return cls(
            Lexicon.from_counts(
                TermCounts.from_texts([tokenize_text(text) for text in texts], settings.fade)
            ),
            settings.fade,
        )

    def rank(self, queries: Sequence[str], texts: Sequence[str]) -> Ranking:
        """Return the score and class of each of `texts` for each of `queries`."""
        query_counts = TermCounts.from_texts(_tokenize_queries(queries))
        counts = TermCounts.from_texts([tokenize_text(text) for text in texts], self.half_weight_position)
        similarity = (
            self.lexicon.compute_bm25(query_counts, counts)
            + self.lexicon.compute_soft_cosine(query_counts, counts)
        ) / 2
        high = count_mentions(query_counts, counts) >= MIN_MENTION_COUNT
        score = (high + similarity) / 2
        return Ranking(*(pd.DataFrame(values, columns=list(queries)) for values in (score, high)))


Ranker = TrainedRanker | LexicalRanker


def _match_type_letters(queries: Sequence[Words], counts: TermCounts) -> np.ndarray:
    """Return whether each report has each query's type letter. No feature separates hepatitis B from E."""
    matches = np.ones((counts.matrix.shape[0], len(queries)), bool)
    for column, query in enumerate(queries):
        for word, letter in pairwise(query):
            if re.fullmatch("[a-z]", letter):
                typed_terms = [term for term in counts.terms if term.endswith(f" {letter}")]
                matches[:, column] &= (
                    counts.select_terms(find_similar_terms(f"{word} {letter}", typed_terms)).getnnz(axis=1)
                    > 0
                )
    return matches


def _tokenize_queries(queries: Sequence[str]) -> list[Words]:
    """Return the words of each query. Raise InputError if one has none."""
    for query in queries:
        if not tokenize_text(query):
            raise InputError(f"the query '{query}' has no word in it. Name a disease.")
    return [tokenize_text(query) for query in queries]

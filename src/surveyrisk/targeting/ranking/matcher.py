"""The features of a query and a report, which the ranking SVM combines into one score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.svm import LinearSVC

from surveyrisk.config.ranker import NetworkSettings
from surveyrisk.targeting.ranking.lexical import Lexicon, TermCounts
from surveyrisk.targeting.ranking.network import Network, train_network
from surveyrisk.targeting.ranking.tokens import Words, find_similar_terms

Scores = dict[str, np.ndarray]
"""Each feature's score of each report (rows) for each query (columns)."""

MIN_PREFIX_LENGTH = 5
"""Shorter words must match exactly: 'polio' matches 'poliomyelitis', but the 'b' of 'hepatitis b' only 'b'."""


@dataclass(frozen=True)
class Matcher:
    lexicon: Lexicon
    diseases: list[Words]
    """The names of the diseases that it was trained on."""
    classifiers: np.ndarray
    """For each disease, a linear SVM's weight of each term in the lexicon, then its intercept."""
    network: Network | None

    @classmethod
    def fit(
        cls,
        diseases: Sequence[Words],
        texts: Sequence[Words],
        counts: TermCounts,
        relevant: np.ndarray,
        network_settings: NetworkSettings | None,
        seed: int,
    ) -> Self:
        """Return a matcher for the `diseases` that have a report. `relevant` is a boolean (texts x diseases)
        matrix.
        """
        seen = np.flatnonzero(relevant.any(axis=0)).tolist()
        diseases, relevant = [diseases[column] for column in seen], relevant[:, seen]
        lexicon = Lexicon.from_counts(counts)
        X = lexicon.vectorize_texts(counts)
        classifiers = np.zeros((len(seen), X.shape[1] + 1), np.float32)
        for row, y in zip(classifiers, relevant.T, strict=True):
            if X.shape[1] and not y.all():
                svm = LinearSVC(class_weight="balanced", tol=1e-2, random_state=seed).fit(X, y)
                row[:] = np.append(svm.coef_, svm.intercept_)
        network = (
            train_network(diseases, texts, relevant, network_settings, seed) if network_settings else None
        )
        return cls(lexicon, diseases, classifiers, network)

    def correct_spelling(self, query: Words) -> Words:
        """Return `query` with each word that is not in the lexicon replaced by a similar word from a disease's
        name.
        """
        disease_words = sorted({word for name in self.diseases for word in name})
        return [
            word
            if word in self.lexicon.document_frequencies
            else [*find_similar_terms(word, disease_words), word][0]
            for word in query
        ]

    def match_diseases(self, query: Words) -> np.ndarray:
        """Return a mask of the trained diseases that `query` names."""
        return match_names(query, self.diseases)

    def compute_features(
        self, queries: Sequence[Words], texts: Sequence[Words], counts: TermCounts
    ) -> Scores:
        """Return each feature as (texts x queries).

        The `rival_` features are the best scores of the other diseases, because most reports have one subject.
        """
        query_counts = TermCounts.from_texts(queries)
        disease_masks = np.array([self.match_diseases(query) for query in queries])
        decisions = (
            self.lexicon.vectorize_texts(counts) @ self.classifiers[:, :-1].T + self.classifiers[:, -1]
        )
        scores = {
            "bm25": self.lexicon.compute_bm25(query_counts, counts),
            "soft_cosine": self.lexicon.compute_soft_cosine(query_counts, counts),
            "classifier": _compute_max_scores(decisions, disease_masks),
            "rival_classifier": _compute_max_scores(decisions, ~disease_masks),
        }
        if self.network:
            cosine = self.network.compute_cosines([*queries, *self.diseases], texts)
            scores["cosine"] = cosine[:, : len(queries)]
            scores["rival_cosine"] = _compute_max_scores(cosine[:, len(queries) :], ~disease_masks)
        return scores


def match_names(query: Words, names: Sequence[Words]) -> np.ndarray:
    """Return a mask of the `names` that `query` matches: the one that it equals, else those with all its words."""

    def contains_word(name: Words, word: str) -> bool:
        return word in name or (
            len(word) >= MIN_PREFIX_LENGTH and any(part.startswith(word) for part in name)
        )

    if query in names:
        return np.array([name == query for name in names])
    return np.array([all(contains_word(name, word) for word in query) for name in names], bool)


def _compute_max_scores(by_disease: np.ndarray, disease_masks: np.ndarray) -> np.ndarray:
    """Return each report's maximum score over each query's diseases, or -1 (no match) if the query has none."""
    no_match = np.full(len(by_disease), -1.0)
    return np.column_stack(
        [by_disease[:, mask].max(axis=1) if mask.any() else no_match for mask in disease_masks]
    )

"""Lexical similarity of a query and a report: BM25, soft cosine and phrase counts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from surveyrisk.targeting.ranking.tokens import Words, build_vocabulary, hash_trigrams

BM25_K1, BM25_B = 1.5, 0.75
BUCKET_COUNT = 2**18


@dataclass(frozen=True)
class TermCounts:
    """A document-term matrix. A term is a word or a bigram."""

    terms: list[str]
    matrix: sparse.csr_matrix

    @classmethod
    def from_texts(cls, texts: Sequence[Words], half_weight_position: float = np.inf) -> Self:
        """Return the term counts of `texts`.

        A report names its subject first, so a term at index i counts 1 / (1 + i / `half_weight_position`).
        """
        text_counts = [_count_terms(text, half_weight_position) for text in texts]
        vocabulary = build_vocabulary(text_counts)
        columns = [vocabulary[term] for term_counts in text_counts for term in term_counts]
        values = [value for term_counts in text_counts for value in term_counts.values()]
        row_offsets = np.cumsum([0, *map(len, text_counts)])
        return cls(
            list(vocabulary), sparse.csr_matrix((values, columns, row_offsets), (len(texts), len(vocabulary)))
        )

    def take(self, row_indices: np.ndarray) -> Self:
        """Return the counts of these texts, without the terms that none of them contains."""
        matrix = self.matrix[row_indices]
        used = np.flatnonzero(matrix.getnnz(axis=0))
        return type(self)([self.terms[column] for column in used], matrix[:, used])

    def select_terms(self, terms: Sequence[str]) -> sparse.csr_matrix:
        """Return the matrix with `terms` as its columns. An unknown term gets zeros."""
        vocabulary = {term: column for column, term in enumerate(self.terms)}
        padded = sparse.hstack([self.matrix, sparse.csr_matrix((self.matrix.shape[0], 1))], format="csr")
        return padded[:, [vocabulary.get(term, len(vocabulary)) for term in terms]]

    @property
    def unigram_mask(self) -> np.ndarray:
        """1 for each term that is a single word, and 0 for each bigram."""
        return np.array([" " not in term for term in self.terms], float)


@dataclass(frozen=True)
class Lexicon:
    """Term statistics of the training corpus. They are stored, so that a report's score depends on no other report."""

    document_frequencies: dict[str, int]
    """The number of reports that contain each term."""
    document_count: int
    mean_length: float

    @classmethod
    def from_counts(cls, texts: TermCounts) -> Self:
        """Return the statistics of `texts`.

        Terms in only one report are omitted: they are the majority, and about as rare as unknown terms.
        """
        counts = zip(texts.terms, texts.matrix.getnnz(axis=0).tolist(), strict=True)
        frequencies = {term: count for term, count in counts if count > 1}
        return cls(
            frequencies, texts.matrix.shape[0], float((texts.matrix @ texts.unigram_mask).mean()) or 1.0
        )

    def compute_idf(self, terms: Iterable[str]) -> np.ndarray:
        """Return BM25's inverse document frequency of each term."""
        frequencies = np.array([self.document_frequencies.get(term, 0) for term in terms])
        return np.log1p((self.document_count - frequencies + 0.5) / (frequencies + 0.5))

    def compute_bm25(self, queries: TermCounts, texts: TermCounts) -> np.ndarray:
        """Return Robertson and Zaragoza's BM25 on single words, as a proportion of the query's maximum score."""
        term_counts = texts.select_terms(queries.terms).toarray()
        length = (texts.matrix @ texts.unigram_mask)[:, None] / self.mean_length
        saturated = term_counts / (term_counts + BM25_K1 * (1 - BM25_B + BM25_B * length))
        query_weights = queries.matrix.toarray() * self.compute_idf(queries.terms) * queries.unigram_mask
        return saturated @ (query_weights / query_weights.sum(axis=1, keepdims=True)).T

    def compute_soft_cosine(self, queries: TermCounts, texts: TermCounts) -> np.ndarray:
        """Return the soft cosine of Sidorov et al. (2014), with the cosine of letter trigrams as the term
        similarity.

        With that similarity it equals the plain cosine of the summed trigram vectors, so no term-by-term matrix is
        needed.
        """
        query_vectors, text_vectors = (
            normalize(self._compute_tf_idf(counts) @ hash_trigrams(counts.terms, BUCKET_COUNT))
            for counts in (queries, texts)
        )
        return (text_vectors @ query_vectors.T).toarray()

    def vectorize_texts(self, texts: TermCounts) -> sparse.csr_matrix:
        """Return the TF-IDF matrix of `texts`, with the lexicon's terms as columns."""
        return TermCounts(texts.terms, self._compute_tf_idf(texts)).select_terms(
            list(self.document_frequencies)
        )

    def _compute_tf_idf(self, texts: TermCounts) -> sparse.csr_matrix:
        return normalize((2 * texts.matrix).log1p() @ sparse.diags(self.compute_idf(texts.terms)))


def count_mentions(queries: TermCounts, texts: TermCounts) -> np.ndarray:
    """Return how often each text contains each query as a phrase: the count of the query's least frequent term."""
    term_counts = texts.select_terms(queries.terms).toarray()
    return np.column_stack([term_counts[:, query.indices].min(axis=1) for query in queries.matrix])


def _count_terms(text: Words, half_weight_position: float) -> dict[str, float]:
    counts: dict[str, float] = defaultdict(float)
    for terms in (text, map(" ".join, pairwise(text))):
        for position, term in enumerate(terms):
            counts[term] += 1 / (1 + position / half_weight_position)
    return counts

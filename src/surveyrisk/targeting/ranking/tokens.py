"""Tokenise text, and hash words as letter trigrams."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

Words = list[str]


def tokenize_text(text: str) -> Words:
    """Return the words of `text` in lower case, without accents. Numbers are omitted; 'h5n1' is a word."""
    normalized = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    # The second range holds the vowel signs of Indic scripts, at which \w alone would cut a word.
    return [word for word in re.findall(r"[\w\u0900-\u0963\u0970-\u0dff]+", normalized) if not word.isdigit()]


def find_similar_terms(term: str, known: Iterable[str]) -> list[str]:
    """Return the terms in `known` that `term` may be a misspelling of, the most similar first."""
    # One wrong letter in four gives a similarity ratio of 0.75.
    return get_close_matches(term, known, cutoff=0.75 if len(term) == 4 else 0.8)


def build_vocabulary(texts: Iterable[Iterable[str]]) -> dict[str, int]:
    """Return each distinct word's index in alphabetical order."""
    return {word: index for index, word in enumerate(sorted({word for text in texts for word in text}))}


def hash_trigrams(terms: Sequence[str], bucket_count: int) -> sparse.csr_matrix:
    """Return a row of unit length per term: 'flu' has the buckets of '#fl', 'flu' and 'lu#'."""
    hasher = HashingVectorizer(
        analyzer=_list_trigrams, n_features=bucket_count, alternate_sign=False, dtype=np.float32
    )
    return hasher.transform(terms) if terms else sparse.csr_matrix((0, bucket_count), dtype=np.float32)


def _list_trigrams(term: str) -> list[str]:
    return [f"#{term}#"[start : start + 3] for start in range(len(term))]

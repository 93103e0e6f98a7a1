"""Joachims's (2002) pairwise ranking SVM, with Platt's scaling to tell high reports from low."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from surveyrisk.errors import InputError
from surveyrisk.targeting.ranking.matcher import Scores

LabelledScores = tuple[Scores, np.ndarray]
"""Scores of reports that the matcher never saw, and whether each report is about each query."""

PAIRS_PER_REPORT = 100
"""Pairs drawn per relevant report."""
MAX_REPORTS_PER_QUERY = 10
"""At most this many relevant reports count per query and fold, so that common diseases do not dominate."""


class TooFewLabelsError(InputError):
    """The labelled reports cannot train a ranker; the message says what they need."""


@dataclass(frozen=True)
class RankingSvm:
    weights: dict[str, float]
    intercept: float

    @classmethod
    def fit(cls, folds: Sequence[LabelledScores], features: Sequence[str], seed: int) -> Self:
        """Return an SVM fitted to the differences in `features` between relevant and irrelevant reports of a query."""
        rng = np.random.default_rng(seed)
        queries = [
            (np.column_stack([scores[feature][:, query] for feature in features]), relevant[:, query])
            for scores, relevant in folds
            for query in range(relevant.shape[1])
        ]
        usable_queries = [
            (X, y, PAIRS_PER_REPORT * min(y.sum(), MAX_REPORTS_PER_QUERY))
            for X, y in queries
            if 0 < y.sum() < len(y)
        ]
        if not usable_queries:
            raise TooFewLabelsError("training needs two or more diseases that recur over time")
        pairs = np.vstack([rng.choice(X[y], size) - rng.choice(X[~y], size) for X, y, size in usable_queries])
        scale = np.sqrt((pairs**2).mean(axis=0)) + 1e-9
        sign = np.resize([1, -1], len(pairs))
        svm = LinearSVC(C=0.01, fit_intercept=False, random_state=seed).fit(
            pairs / scale * sign[:, None], sign
        )
        weights = svm.coef_[0] / scale

        X, y = (np.concatenate(side) for side in zip(*queries, strict=True))
        platt = LogisticRegression().fit((X @ weights)[:, None], y)
        scaled = weights * platt.coef_.item()
        return cls(dict(zip(features, scaled.tolist(), strict=True)), platt.intercept_.item())

    def compute_log_odds(self, scores: Scores) -> np.ndarray:
        """Return the log odds that each report (rows) is about each query (columns)."""
        return self.intercept + np.sum(
            [weight * scores[feature] for feature, weight in self.weights.items()], axis=0
        )

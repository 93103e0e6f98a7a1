"""Assigning whole clusters to folds."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Fold:
    """The row indices of one train-test split."""

    number: int
    train: np.ndarray
    test: np.ndarray
    kind: str = "clusters"
    """The kind of validation, which the inner folds follow."""
    period: str | None = None
    """The test period, when folds are split by period."""

    @cached_property
    def key(self) -> str:
        """A digest of the split and its kind, for cache keys."""
        indices = np.concatenate([self.train, [-1], self.test]).astype(np.int64)
        return hashlib.sha256(indices.tobytes() + self.kind.encode()).hexdigest()[:32]


def normalize_weights(weight: np.ndarray) -> np.ndarray:
    """Return `weight` with mean 1, rounded to float32 so that its original scale cannot change a tree's split."""
    return (weight / weight.mean()).astype(np.float32).astype(float)


def assign_folds(
    y: np.ndarray, weight: np.ndarray, cluster: np.ndarray, fold_count: int, seed: int
) -> np.ndarray:
    """Return each row's fold, with whole clusters together and about the same weighted prevalence in every fold.

    Clusters are assigned in batches of `fold_count`: those with the minority outcome first, and the most imbalanced
    first. In each batch, the cluster with the largest excess of that outcome goes to the fold with the smallest.
    """
    rng = np.random.default_rng(seed)
    weight = normalize_weights(weight)
    is_minority = y if y.mean() <= 0.5 else 1 - y
    cluster = pd.factorize(cluster, sort=True)[0]
    excess = np.bincount(cluster, weight * (is_minority - np.average(is_minority, weights=weight)))
    priority = (np.abs(excess) + 1e-9) * rng.lognormal(0, 0.5, len(excess))
    order = np.lexsort((-priority, np.bincount(cluster, is_minority) == 0))
    batch_index = np.arange(len(order)) // fold_count
    order = order[np.lexsort((-excess[order], batch_index))]
    fold_excess = rng.normal(0, 1e-9, fold_count)
    fold = np.empty(len(order), int)
    for start in range(0, len(order), fold_count):
        batch = order[start : start + fold_count]
        batch_folds = fold_excess.argsort()[: len(batch)]
        fold[batch] = batch_folds
        fold_excess[batch_folds] += excess[batch]
    return fold[cluster]


def subsample_clusters(y: np.ndarray, cluster: np.ndarray, max_rows: int, seed: int) -> np.ndarray:
    """Return the indices of about `max_rows` rows in whole clusters.

    The subsample is larger where it would otherwise expect under 1,000 rows of the minority outcome or 50 clusters.
    """
    minority_count = min(y.sum(), len(y) - y.sum())
    proportion = max(max_rows / len(y), 1000 / max(minority_count, 1), 50 / len(np.unique(cluster)))
    return np.flatnonzero((np.random.default_rng(seed).random(cluster.max() + 1) < proportion)[cluster])

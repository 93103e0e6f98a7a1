"""Density clusters of the predictors (Campello, Moulavi and Sander, "Density-based clustering based on
hierarchical density estimates"), as two new columns."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator

from surveyrisk.data.sample import Sample
from surveyrisk.preprocessing.column_selection import check_integer
from surveyrisk.preprocessing.one_hot import OneHotEncoder
from surveyrisk.preprocessing.step import Step

NOISE_LABEL = "noise"
CLUSTER_COLUMN, STRENGTH_COLUMN = "hdbscan_cluster", "hdbscan_strength"


class RankComponents(BaseEstimator):
    """The first principal components of the predictors' ranks, so that no unit or long tail dominates the distances."""

    def __init__(self, components: int = 5) -> None:
        self.components = components

    def fit(self, X: pd.DataFrame) -> Self:
        self.one_hot_ = OneHotEncoder("raw").fit(X)
        self.quantiles_ = np.quantile(self._encode_predictors(X), np.linspace(0, 1, 501), axis=0).T
        ranks = self.compute_ranks(X)
        self.center_ = ranks.mean(axis=0)
        ranks -= self.center_
        self.axes_ = np.linalg.eigh(ranks.T @ ranks).eigenvectors[:, ::-1][:, : self.components].copy()
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        # Unlike BLAS, einsum rounds a row the same way however many rows come with it.
        return np.einsum("ij,jk->ik", self.compute_ranks(X) - self.center_, self.axes_)

    def _encode_predictors(self, X: pd.DataFrame) -> np.ndarray:
        # Missing indicators are excluded: they would cluster the rows by reporting, not by their values.
        return self.one_hot_.transform(X)[:, [level != "" for _, level in self.one_hot_.columns_]]

    def compute_ranks(self, X: pd.DataFrame) -> np.ndarray:
        ranks = np.empty((len(X), len(self.quantiles_)))
        for index, (quantiles, values) in enumerate(
            zip(self.quantiles_, self._encode_predictors(X).T, strict=True)
        ):
            ranks[:, index] = quantiles.searchsorted(values, "left") + quantiles.searchsorted(values, "right")
        return ranks / (2 * self.quantiles_.shape[-1])


class Hdbscan(Step):
    """Each row's cluster (numbered from the largest, or noise) and its membership strength, from 0 to 1.

    New rows are assigned by the rule of `hdbscan.approximate_predict`, vectorised over plain arrays: the library
    searches its whole tree for each row. `ignore` holds glob patterns of predictors to exclude.
    """

    keeps_rows = True

    def __init__(
        self,
        components: int = 5,
        min_cluster_size: int = 25,
        min_samples: int = 1,
        max_rows: int = 20_000,
        ignore: Sequence[str] = (),
        seed: int = 0,
    ) -> None:
        self.components = components
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.max_rows = max_rows
        self.ignore = ignore
        self.seed = seed

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        for name, minimum in {
            "components": 1,
            "min_cluster_size": 2,
            "min_samples": 1,
            "max_rows": 2,
        }.items():
            check_integer(f"features.hdbscan.{name}", getattr(self, name), minimum)
        if len(X) > self.max_rows:
            X = X.sample(self.max_rows, random_state=self.seed)
        patterns = [self.ignore] if isinstance(self.ignore, str) else self.ignore
        included_names = [name for name in X if not any(fnmatchcase(name, pattern) for pattern in patterns)]
        self.space_ = RankComponents(self.components).fit(X[included_names] if included_names else X)
        # Identical rows count once: together they would be infinitely dense, and a cluster of their own.
        self.points_ = np.unique(self.space_.transform(X), axis=0)
        self.labels_ = np.full(len(self.points_), -1)
        # Each point's core distance; the density at which each cluster splits off, and the highest that it reaches.
        self.core_distances_, self.birth_densities_, self.peak_densities_ = np.empty((3, 0))
        if len(self.points_) >= 2 * max(self.min_cluster_size, self.min_samples):
            self._find_clusters()
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        label, strength = np.full(len(X), -1), np.zeros(len(X))
        if len(self.birth_densities_):
            distance, neighbors = KDTree(self.points_).query(self.space_.transform(X), 2 * self.min_samples)
            reachability = np.maximum(
                np.maximum(distance, self.core_distances_[neighbors]), distance[:, [self.min_samples]]
            )
            label = self.labels_[neighbors[np.arange(len(X)), reachability.argmin(axis=1)]]
            density = 1 / reachability.min(axis=1)
            label[density <= self.birth_densities_[label]] = -1
            strength = np.where(label < 0, 0, np.minimum(density / self.peak_densities_[label], 1))
        levels = [NOISE_LABEL, *(f"cluster {number + 1}" for number in range(len(self.birth_densities_)))]
        return pd.DataFrame(
            {CLUSTER_COLUMN: pd.Categorical.from_codes(label + 1, levels), STRENGTH_COLUMN: strength}
        )

    def _find_clusters(self) -> None:
        from hdbscan import HDBSCAN  # Prediction does not need it, so a saved model does not require it.

        clusterer = HDBSCAN(self.min_cluster_size, self.min_samples, core_dist_n_jobs=1).fit(self.points_)
        tree = clusterer.condensed_tree_.to_numpy()
        by_size = np.argsort(-np.bincount(clusterer.labels_[clusterer.labels_ >= 0]), kind="stable")
        self.labels_ = np.append(by_size.argsort(), -1)[clusterer.labels_]
        self.core_distances_ = KDTree(self.points_).query(self.points_, [self.min_samples])[0][:, 0]
        # A parent's number is below its children's, so a cluster's node is the lowest parent of its points.
        parents = np.sort(tree[tree["child_size"] == 1], order="child")["parent"]
        nodes = [parents[clusterer.labels_ == label].min() for label in by_size]
        self.birth_densities_ = np.array([tree["lambda_val"][tree["child"] == node].item() for node in nodes])
        self.peak_densities_ = np.array([tree["lambda_val"][tree["parent"] == node].max() for node in nodes])

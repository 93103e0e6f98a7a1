"""Principal coordinates of an unsupervised forest's proximities (Shi and Horvath, "Unsupervised learning with
random forest predictors")."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier

from surveyrisk.data.sample import Sample
from surveyrisk.preprocessing.column_selection import check_integer
from surveyrisk.preprocessing.decision_tree import DecisionTree
from surveyrisk.preprocessing.encoding import to_float_matrix
from surveyrisk.preprocessing.step import Step


class UnsupervisedForest(Step):
    """A forest is trained to distinguish real rows from rows whose columns were permuted independently. The
    proximity of two rows is the proportion of its T trees in which they reach the same leaf.

    With Z the sparse matrix of each row's leaves, proximity is ZZ'/T. Classical scaling of the squared distances 1
    - proximity is therefore the principal components of Z / sqrt(2T), and no n x n matrix is built.
    """

    def __init__(
        self,
        coordinates: int = 3,
        trees: int = 100,
        min_samples_leaf: int = 5,
        rows_per_tree: int = 20_000,
        seed: int = 0,
    ) -> None:
        self.coordinates = coordinates
        self.trees = trees
        self.min_samples_leaf = min_samples_leaf
        self.rows_per_tree = rows_per_tree
        self.seed = seed

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        for name in ("coordinates", "trees", "min_samples_leaf", "rows_per_tree"):
            check_integer(f"features.urf.{name}", getattr(self, name))
        real = to_float_matrix(X)
        shuffled = np.random.default_rng(self.seed).permuted(real, axis=0)
        forest = RandomForestClassifier(
            self.trees,
            min_samples_leaf=self.min_samples_leaf,
            max_samples=min(2 * len(X), self.rows_per_tree),
            random_state=self.seed,
        ).fit(np.vstack([real, shuffled]), np.repeat([1, 0], len(X)))
        self.trees_ = list(map(DecisionTree.from_estimator, forest.estimators_))
        leaves = self.encode_leaves(X)
        self.loadings_ = np.zeros((leaves.shape[1], self.coordinates))
        # Rows that all share every leaf have no coordinates.
        if component_count := min(self.coordinates, len(X) - 1, len(np.unique(leaves.indices)) - self.trees):
            axes = PCA(component_count, svd_solver="arpack", random_state=self.seed).fit(leaves).components_
            self.loadings_[:, :component_count] = axes.T / np.sqrt(2 * self.trees)
        self.center_ = (leaves @ self.loadings_).mean(axis=0)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        names = [f"urf_{number + 1}" for number in range(self.loadings_.shape[1])]
        return pd.DataFrame(self.encode_leaves(X) @ self.loadings_ - self.center_, columns=names)

    def encode_leaves(self, X: pd.DataFrame) -> csr_array:
        """Return Z: a column for each node of the forest, with a 1 in the leaf that the row reaches in each tree."""
        node_offsets = np.cumsum([0, *(tree.node_count for tree in self.trees_)])
        matrix = to_float_matrix(X)
        leaves = np.column_stack([tree.find_leaves(matrix) for tree in self.trees_])
        nodes = (leaves + node_offsets[:-1]).ravel()
        row_pointers = np.arange(len(X) + 1) * len(self.trees_)
        return csr_array((np.ones(len(nodes)), nodes, row_pointers), shape=(len(X), node_offsets[-1]))

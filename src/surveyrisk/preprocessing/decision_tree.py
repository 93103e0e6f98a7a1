"""A fitted decision tree as plain arrays, independent of the scikit-learn version."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class DecisionTree:
    """Each array has an entry for every node, from the root. A leaf's children are -1."""

    left_child: np.ndarray
    right_child: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    """A value at or below it goes left."""
    missing_goes_left: np.ndarray
    impurity: np.ndarray
    weight: np.ndarray
    class_proportions: np.ndarray
    """Of shape (nodes, 1, classes)."""

    @classmethod
    def from_estimator(cls, estimator: Any) -> Self:
        """Return the tree of a fitted scikit-learn `DecisionTreeClassifier`."""
        tree = estimator.tree_
        structure = (
            tree.children_left,
            tree.children_right,
            tree.feature,
            tree.threshold,
            tree.missing_go_to_left,
        )
        return cls(*map(np.array, (*structure, tree.impurity, tree.weighted_n_node_samples, tree.value)))

    @property
    def node_count(self) -> int:
        return len(self.left_child)

    @property
    def leaf_count(self) -> int:
        return int((self.left_child < 0).sum())

    def find_leaves(self, matrix: np.ndarray) -> np.ndarray:
        """Return the index of the leaf that each row of the float32 `matrix` reaches."""
        nodes, active = np.zeros(len(matrix), int), np.arange(len(matrix))
        while len(active := active[self.left_child[nodes[active]] >= 0]):
            current = nodes[active]
            values = matrix[active, self.feature[current]]
            goes_left = np.where(
                np.isnan(values), self.missing_goes_left[current], values <= self.threshold[current]
            )
            nodes[active] = np.where(goes_left, self.left_child[current], self.right_child[current])
        return nodes

    def sum_impurity_decrease(self, feature_count: int) -> np.ndarray:
        """Return each feature's weighted decrease in impurity over its splits."""
        total, is_split = self.weight * self.impurity, self.left_child >= 0
        decrease = total - total[self.left_child] - total[self.right_child]
        return np.bincount(self.feature[is_split], decrease[is_split], feature_count)

"""Path attribution for trees: each split on a row's path gives its column the change in the expected prediction.

This is Saabas's method, which Lundberg et al. describe in "From local explanations to global understanding with
explainable AI for trees". Its cost grows with a tree's depth, where that of exact SHAP values grows with its leaves.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from surveyrisk.preprocessing.decision_tree import DecisionTree


class ValuedTree(NamedTuple):
    """Each array has an entry for every node, from the root. Only the leaves' `value` and `weight` are read."""

    left_child: np.ndarray
    right_child: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    weight: np.ndarray

    @classmethod
    def from_decision_tree(cls, tree: DecisionTree, value: np.ndarray) -> ValuedTree:
        return cls(tree.left_child, tree.right_child, tree.feature, value, tree.weight)


class PathTable:
    """The contributions of every leaf of `trees`, whose values are summed. `base` is the expected sum."""

    def __init__(self, trees: Sequence[ValuedTree], feature_count: int) -> None:
        bases, tables = zip(*(_tabulate_paths(tree, feature_count) for tree in trees), strict=True)
        self.base, self.table = float(sum(bases)), vstack(tables, format="csr")
        self.node_offsets = np.cumsum([0, *(len(tree.value) for tree in trees[:-1])])

    def sum_contributions(self, nodes: np.ndarray) -> np.ndarray:
        """Return each row's contribution of each feature. `nodes` has the row's leaf in each tree."""
        row_count, tree_count = nodes.shape
        indicators = csr_array(
            (np.ones(nodes.size), (nodes + self.node_offsets).ravel(), np.arange(row_count + 1) * tree_count),
            shape=(row_count, self.table.shape[0]),
        )
        return (indicators @ self.table).toarray()


def parse_lightgbm_trees(text: str) -> list[ValuedTree]:
    """Return the trees of a LightGBM model file. In each, the splits come first and the leaves follow."""

    def parse_tree(block: str) -> ValuedTree:
        fields = dict(re.findall(r"(?m)^(\w+)=(.*)", block))
        left, right, feature, value, weight = (
            np.array(fields[name].split(), float)
            for name in ("left_child", "right_child", "split_feature", "leaf_value", "leaf_count")
        )
        split_count = len(value) - 1
        # The child -1 is the first leaf, -2 the second, and so on.
        left, right = (np.where(child < 0, split_count - 1 - child, child) for child in (left, right))
        left, right, feature = (
            np.append(array, np.full(len(value), -1)).astype(int) for array in (left, right, feature)
        )
        value, weight = (np.append(np.zeros(split_count), array) for array in (value, weight))
        return ValuedTree(left, right, feature, value, weight)

    return list(map(parse_tree, text.partition("\nend of trees")[0].split("\nTree=")[1:]))


def _tabulate_paths(tree: ValuedTree, feature_count: int) -> tuple[float, csr_array]:
    """Return the tree's expected value, and a row for each node that, for a leaf, holds its contributions."""
    node_count, splits = len(tree.value), np.flatnonzero(tree.left_child >= 0)
    parents = np.full(node_count, -1)
    parents[tree.left_child[splits]] = parents[tree.right_child[splits]] = splits
    # Every pair of a leaf and a node on its path, from the leaves up.
    leaves = np.flatnonzero(tree.left_child < 0)
    levels = [np.array([leaves, leaves])]
    while (level := levels[-1][:, levels[-1][1] > 0]).size:
        levels.append(np.array([level[0], parents[level[1]]]))
    leaves, nodes = np.hstack(levels)
    weight = tree.weight[leaves] + 1e-12  # A leaf may hold no training row.
    means = np.bincount(nodes, weight * tree.value[leaves]) / np.bincount(nodes, weight)
    leaves, nodes = leaves[nodes > 0], nodes[nodes > 0]
    changes = means[nodes] - means[parents[nodes]]
    return means[0], csr_array((changes, (leaves, tree.feature[parents[nodes]])), (node_count, feature_count))

"""Groups of clusters that must share a fold: a cluster in several periods, a household, copies of a row."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from surveyrisk.data.notes import NoteKind
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError

MAX_GROUP_PROPORTION = 0.05
"""An id that joins more of the rows than this into one group is a line number or a date, not a household."""
MAX_COPY_COUNT = 10
"""More identical rows than this are a common combination of answers."""
MIN_AGREEMENT_RATIO = 5
"""A strong signal makes chance matches agree on the outcome a few times more often than their prevalence would."""


def link_rows(sample: Sample, keys: np.ndarray) -> Sample:
    """Return `sample` with the rows that share a key in one fold group. A key of -1 links nothing."""
    group, has_key = sample.fold_group, keys >= 0
    group_count = int(sample.fold_group_of_cluster.max()) + 1
    node_count = group_count + int(keys.max(initial=0)) + 1
    edges = coo_array(
        (np.ones(has_key.sum()), (group[has_key], group_count + keys[has_key])), (node_count,) * 2
    )
    component = pd.factorize(connected_components(edges, directed=False)[1][:group_count])[0]
    if component.max() + 1 == group_count:
        return sample
    return replace(sample, cluster_group=component[sample.fold_group_of_cluster])


def link_households(sample: Sample, ids: dict[str, np.ndarray]) -> Sample:
    """Return `sample` with the rows that share a value of an id column in one fold group.

    `ids` has each column's integer codes, by its name.
    """
    for name, keys in ids.items():
        if (linked := link_rows(sample, keys)) is not sample and _has_small_groups(linked, sample):
            sample = linked.add_notes(
                NoteKind.LEAKAGE,
                f"Rows with the same {name} stay in one fold. If they were sampled together, name the sampling "
                "unit in dataset.cluster, so that every confidence interval allows for it.",
            )
    return sample


def link_copies(sample: Sample) -> Sample:
    """Return `sample` with the copies of a row in one fold group, and a note that counts them.

    Rows also match by chance, and then differ in their outcome at a known rate. Copies are assumed only when
    the matches agree far more often. Rows are linked whatever their outcome: separating chance matches by outcome
    would bias the scores downwards.
    """
    hashes = pd.util.hash_pandas_object(sample.predictors, index=False).to_numpy()
    for row_hashes in (hashes, hashes ^ pd.util.hash_array(sample.weight)):
        keys = pd.factorize(row_hashes)[0]
        keys = np.where(np.bincount(keys)[keys] <= MAX_COPY_COUNT, keys, -1)
        is_matched = (keys >= 0) & pd.Series(keys).duplicated(keep=False).to_numpy()
        prevalence = (sample.y[is_matched].sum() + sample.y.mean()) / (is_matched.sum() + 1)
        chance_ratio = 1 / (2 * prevalence * (1 - prevalence)) - 1
        agreeing_count = _count_split_pairs(sample, np.where(keys < 0, -1, 2 * keys + sample.y.astype(int)))
        expected_count = chance_ratio * (_count_split_pairs(sample, keys) - agreeing_count)
        if agreeing_count <= MIN_AGREEMENT_RATIO * expected_count:
            continue
        is_copy = (keys >= 0) & pd.DataFrame({"key": keys, "y": sample.y}).duplicated().to_numpy()
        finding = (
            f"{is_copy.sum():,} rows are copies of another in every predictor and the outcome "
            f"(first: row {sample.row[is_copy][0] + 1})"
        )
        if _has_small_groups(linked := link_rows(sample, keys), sample):
            return linked.add_notes(
                NoteKind.LEAKAGE, f"{finding}. They stay in one fold, in case they were entered twice."
            )
        if agreeing_count > 20 * max(expected_count, chance_ratio):
            raise InputError(
                f"{finding}, across too many clusters to stay in one fold.\nRemove the copies, or correct their "
                "cluster."
            )
    return sample


def _count_split_pairs(sample: Sample, keys: np.ndarray) -> int:
    """Return the number of pairs of rows that share a key but not a fold group."""
    keys, group = keys[keys >= 0].astype(np.int64), sample.fold_group[keys >= 0]
    key_counts, key_group_counts = (
        np.bincount(keys),
        np.bincount(pd.factorize(keys * (group.max(initial=0) + 1) + group)[0]),
    )
    return int(key_counts @ key_counts - key_group_counts @ key_group_counts) // 2


def _has_small_groups(linked: Sample, original: Sample) -> bool:
    """Return whether the largest fold group of `linked` is still small enough to balance the folds."""
    largest, largest_before = (int(np.bincount(sample.fold_group).max()) for sample in (linked, original))
    return largest <= max(2 * largest_before, MAX_GROUP_PROPORTION * len(linked))

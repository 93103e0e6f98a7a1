"""Which areas border which, and which share a state or region."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array, eye_array

from surveyrisk.config.table import ReadOptions
from surveyrisk.data.files import read_table
from surveyrisk.data.readers.cells import normalize_value
from surveyrisk.errors import InputError


def build_adjacency(first_index: np.ndarray, second_index: np.ndarray, area_count: int) -> csr_array:
    """Return a symmetric 0/1 matrix from pairs of area indices, in either or both orders. The diagonal is 0."""
    is_distinct = first_index != second_index
    pairs = coo_array(
        (np.ones(is_distinct.sum()), (first_index[is_distinct], second_index[is_distinct])),
        shape=(area_count, area_count),
    )
    return ((pairs + pairs.T) > 0).astype(float).tocsr()


def expand_to_second_order(neighbours: csr_array) -> csr_array:
    """Return a 0/1 matrix that links each area to itself, its neighbours and theirs."""
    first_order = neighbours + eye_array(neighbours.shape[0])
    return (first_order @ first_order > 0).astype(float).tocsr()


def sum_by_group(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Return, for each period (row) and area (column), the sum over the area's group."""
    return np.array([np.bincount(group, period_values)[group] for period_values in values])


def find_indices(ids: pd.Series, areas: pd.Index) -> np.ndarray:
    """Return the index of each id in `areas`, whatever its case, spaces and leading zeros; -1 if it is absent."""
    index_by_id = {normalize_value(area): index for index, area in enumerate(areas)}
    codes, spellings = pd.factorize(ids)
    return np.array([*(index_by_id.get(normalize_value(spelling), -1) for spelling in spellings), -1])[codes]


def read_neighbours(path: Path, areas: pd.Index, read_options: ReadOptions) -> tuple[csr_array, list[str]]:
    """Return the adjacency matrix of `areas`, and notes on unknown ids and on areas without a neighbour.

    The first two columns of the table at `path` are pairs of ids.
    """
    names = list(read_table(path, reading=read_options).columns[:2])
    if len(names) < 2:
        raise InputError(f"{path.name} needs two columns: an area, and one of its neighbours in each row.")
    pairs = read_table(path, names, text=names, reading=read_options).dropna()
    if (find_indices(pd.Series(names), areas) >= 0).all():  # The file has no header.
        pairs = pd.concat([pairs, pd.DataFrame([names], columns=names)])
    indices = np.column_stack([find_indices(pairs[name], areas) for name in names])
    is_known = (indices >= 0).all(axis=1)
    if not is_known.any():
        raise InputError(
            f"no row of {path.name} names two areas of the table in its first two columns, "
            f"'{names[0]}' and '{names[1]}'. Put ids such as '{areas[0]}' there."
        )
    neighbours, notes = build_adjacency(indices[is_known, 0], indices[is_known, 1], len(areas)), []
    if not is_known.all():
        notes.append(
            f"{(~is_known).sum():,} rows of {path.name} name an area that is not in the table and are not used "
            f"(first: '{pairs.to_numpy()[indices < 0][0]}')."
        )
    if len(isolated := areas[neighbours.sum(axis=1) == 0]):
        notes.append(f"Areas without a neighbour in {path.name}: {len(isolated):,} (first: '{isolated[0]}').")
    return neighbours, notes

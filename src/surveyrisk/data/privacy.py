"""Pooling of rare category levels, which could identify a person if a model or a report stored them."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

MIN_ROW_COUNT = 25
RARE = "(rare categories)"
SHORT_CODE = re.compile(r"-?\d{1,2}[+-]?|[A-Za-z]")
"""Answer codes, which are too short to identify anyone."""


def find_private_levels(values: pd.Categorical, exempt: Collection[str] = ()) -> np.ndarray:
    """Return a mask of the levels that fewer than MIN_ROW_COUNT rows hold, other than `exempt` and short codes."""
    is_private = (
        np.bincount(values.codes.astype(int) + 1, minlength=len(values.categories) + 1)[1:] < MIN_ROW_COUNT
    )
    is_private &= ~values.categories.isin(exempt)
    is_private[is_private] = [not SHORT_CODE.fullmatch(level) for level in values.categories[is_private]]
    return is_private


def pool_rare_levels(values: pd.Categorical, exempt: Collection[str] = ()) -> pd.Categorical:
    """Return `values` with the levels of `find_private_levels` merged into the last level, RARE."""
    is_private = find_private_levels(values, exempt)
    return merge_levels(values, is_private) if is_private.any() else values


def merge_levels(values: pd.Categorical, level_mask: np.ndarray) -> pd.Categorical:
    """Return `values` with the levels under `level_mask` merged into the last level, RARE."""
    is_kept = ~level_mask & (values.categories != RARE)
    codes = np.append(np.where(is_kept, is_kept.cumsum() - 1, is_kept.sum()), -1)[values.codes]
    return pd.Categorical.from_codes(codes, [*values.categories[is_kept], RARE])

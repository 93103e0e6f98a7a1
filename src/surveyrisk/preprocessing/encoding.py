"""Encoding of raw values as the numbers and categories that were seen in training."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from surveyrisk.data.coding.encoding import drop_unused_levels
from surveyrisk.data.privacy import RARE
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.preprocessing.step import Step, is_category


class Encoder(Step):
    """Puts the predictors in training order, with the training categories. An unseen category joins the pooled rare
    level if training had one, and otherwise becomes a missing value."""

    unused_: Sequence[str] = ()
    """Predictors that the model does not depend on. They need no column, and are passed on as missing values."""

    def __init__(self, predictors: list[str] | None = None) -> None:
        self.predictors = predictors

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        names = list(X.columns) if self.predictors is None else self.predictors
        _require_columns(X, names)
        self.levels_: dict[str, list[str] | None] = {
            str(name): list(map(str, drop_unused_levels(column.array).categories.tolist()))
            if is_category(column := X[name])
            else None
            for name in names
        }
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        if self.unused_:
            X = X.drop(columns=self.unused_, errors="ignore")
            X = X.reindex(columns=[*X.columns, *self.unused_])
        _require_columns(X, list(self.levels_))
        columns = {
            name: _encode_numeric(X[name]) if levels is None else _encode_categorical(X[name], levels)
            for name, levels in self.levels_.items()
        }
        return pd.DataFrame(columns, copy=False)

    def count_unseen(self, X: pd.DataFrame) -> dict[str, int]:
        """Return the number of rows with an unseen category, for each predictor that has any."""
        counts = {}
        for name, levels in self.levels_.items():
            if levels is not None and name not in self.unused_:
                is_seen = X[name].astype("category").cat.rename_categories(str).isin(levels)
                if count := int((X[name].notna() & ~is_seen).sum()):
                    counts[name] = count
        return counts


def _require_columns(X: pd.DataFrame, names: list[str]) -> None:
    if missing := [name for name in names if name not in X.columns]:
        raise InputError(
            f"the data have no column for the predictor {', '.join(map(repr, missing))}. "
            "Add the column; its values may be missing."
        )


def _encode_numeric(column: pd.Series) -> np.ndarray:
    try:
        return column.to_numpy(float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise InputError(f"predictor '{column.name}' must be a number: {error}.") from error


def _encode_categorical(column: pd.Series, levels: list[str]) -> pd.Categorical:
    values = column.array if is_category(column) else column.astype("category").array
    categories = values.categories.tolist()  # Iterating over an Arrow index is slow.
    if (
        categories == levels
    ):  # The usual case in training, where building the categories would be most of the cost.
        return values.as_unordered() if values.ordered else values
    code_by_level = {level: code for code, level in enumerate(levels)}
    codes = np.array(
        [*(code_by_level.get(str(level), code_by_level.get(RARE, -1)) for level in categories), -1],
        np.int32,
    )
    return pd.Categorical.from_codes(codes[values.codes], levels, validate=False)


def to_float_matrix(X: pd.DataFrame) -> np.ndarray:
    """Return a float32 column for each predictor: its number or its category's code, with NaN for a missing value."""
    matrix = np.empty(X.shape, np.float32, order="F")
    for index, (_, column) in enumerate(X.items()):
        if is_category(column):
            matrix[:, index] = np.where(column.array.codes < 0, np.float32("nan"), column.array.codes)
        else:
            matrix[:, index] = column.to_numpy()
    return matrix

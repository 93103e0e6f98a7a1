"""The base class of predictor selectors, and checks of step parameters."""

from numbers import Real
from typing import Any, ClassVar

import pandas as pd

from surveyrisk.errors import InputError
from surveyrisk.preprocessing.step import Step


class ColumnSelector(Step):
    """Keeps or drops whole predictors, and always keeps at least one."""

    supervised: ClassVar[bool] = True
    selected_: list[str]
    top: int | None = None
    """If set, only the first `top` of `selected_` are selected."""

    def get_selected(self) -> list[str]:
        """Return the names of the selected predictors."""
        return list(self.selected_)[: self.top]

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.loc[:, X.columns.isin(self.get_selected())]


def check_integer(key: str, value: Any, minimum: int = 1) -> int:
    """Return `value` if it is an integer of at least `minimum`; else raise InputError for the configuration `key`."""
    if isinstance(value, bool) or not isinstance(value, int) or value < minimum:
        raise InputError(f"{key} cannot be {value!r}. Give an integer of {minimum} or more.")
    return value


def check_proportion(key: str, value: Any) -> float:
    """Return `value` if it is a number from 0 to 1; else raise InputError for the configuration `key`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{key} cannot be {value!r}. Give a number from 0 to 1, such as 0.05.")
    return float(value)

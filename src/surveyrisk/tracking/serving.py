"""A saved model behind MLflow's `python_function` interface."""

import io
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from surveyrisk.errors import InputError
from surveyrisk.models.saved import SavedModel


@dataclass(frozen=True)
class ServedModel:
    model: SavedModel
    ambiguous_levels: dict[str, str]
    """By raw column, an answer such as 'None' that MLflow's CSV parser turns into a missing value."""

    @classmethod
    def load(cls, directory: str) -> Self:
        model = SavedModel.load(directory)
        ambiguous_levels = {
            column: level
            for name, variable in model.card.coding.variables.items()
            for level in variable.levels
            if len(level) <= 8 and _is_parsed_as_missing(level)
            for column in variable.source or [name]
        }
        return cls(model, ambiguous_levels)

    def predict(self, rows: pd.DataFrame, params: Any = None) -> np.ndarray:
        """Return each row's risk, or None where it has none, since JSON has no NaN."""
        try:
            self._check_missing_values(rows)
            risk = self.model.risk(rows)
        except InputError as error:  # MLflow's server passes on the message of its own errors only.
            raise MlflowException.invalid_parameter_value(str(error)) from error
        return (
            np.array([None if np.isnan(value) else value for value in risk]) if np.isnan(risk).any() else risk
        )

    def _check_missing_values(self, rows: pd.DataFrame) -> None:
        for column, level in self.ambiguous_levels.items():
            if column in rows and rows[column].isna().any():
                raise InputError(
                    f"column '{column}' has a missing value, which a CSV request cannot tell from its answer "
                    f"'{level}'. Send JSON, with an empty string for a missing value."
                )


def _is_parsed_as_missing(text: str) -> bool:
    csv = pd.DataFrame({"cell": [text]}).to_csv(index=False)
    return bool(pd.read_csv(io.StringIO(csv))["cell"].isna().any())

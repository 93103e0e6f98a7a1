"""The explanation of a saved model's risks."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from surveyrisk.models.card import Card
from surveyrisk.models.explanation.pipelines import create_explainer
from surveyrisk.models.explanation.reasons import format_reasons
from surveyrisk.models.explanation.reference import create_reference_rows
from surveyrisk.models.input_checks import Profile

BASE_COLUMN = "(base)"
BLOCK_ROW_COUNT = 4096
"""The number of rows explained at a time. It bounds memory, since each row has a leaf in every tree."""


class ModelExplainer:
    """Its methods take coded `predictors` and the model's `risk` for them, and are thread-safe."""

    def __init__(self, pipeline: Pipeline, card: Card, profiles: Mapping[str, Profile]) -> None:
        self.card = card
        self.explain_rows = create_explainer(pipeline, create_reference_rows(card, profiles))

    def compute_contributions(self, predictors: pd.DataFrame, risk: np.ndarray) -> pd.DataFrame:
        """Return BASE_COLUMN and a column for each predictor. A row with no risk is NaN."""
        values = np.empty((len(predictors), 1 + len(self.card.predictors)))
        for start in range(0, len(predictors), BLOCK_ROW_COUNT):
            rows = slice(start, start + BLOCK_ROW_COUNT)
            attribution = self.explain_rows(predictors.iloc[rows].reset_index(drop=True))
            values[rows, 0], contributions, _ = attribution.convert_to_risk()
            values[rows, 1:] = contributions.reindex(columns=self.card.predictors, fill_value=0.0)
        values[np.isnan(risk)] = np.nan
        return pd.DataFrame(values, columns=[BASE_COLUMN, *self.card.predictors])

    def list_reasons(self, predictors: pd.DataFrame, risk: np.ndarray) -> pd.DataFrame:
        """Return the table of `format_reasons`."""
        contributions = self.compute_contributions(predictors, risk).iloc[:, 1:]
        return format_reasons(
            contributions, predictors, self.card.labels, "score" if self.card.gives_scores else "risk"
        )

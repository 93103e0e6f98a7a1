"""Imputation of missing values with one value for each predictor."""

from typing import Self

import numpy as np
import pandas as pd

from surveyrisk.data.sample import Sample
from surveyrisk.preprocessing.step import Step, is_category


class ModeImputer(Step):
    """Fills a missing value with the predictor's weighted mode."""

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        totals = {
            name: pd.Series(sample.weight).groupby(column.reset_index(drop=True), observed=True).sum()
            for name, column in X.items()
        }
        self.fill_values_ = {
            name: str(total.idxmax()) if is_category(X[name]) else float(self._compute_fill_value(total))
            for name, total in totals.items()
            if len(total)
        }
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.fillna(self.fill_values_)

    def _compute_fill_value(self, weight_by_value: pd.Series) -> float:
        return weight_by_value.idxmax()


class MedianImputer(ModeImputer):
    """Fills a missing number with the weighted median, and a missing category with the weighted mode."""

    def _compute_fill_value(self, weight_by_value: pd.Series) -> float:
        values, weights = weight_by_value.index.to_numpy(), weight_by_value.to_numpy()
        return np.quantile(values, 0.5, weights=weights, method="inverted_cdf")

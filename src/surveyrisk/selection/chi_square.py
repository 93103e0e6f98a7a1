"""Univariate selection of the predictors that are associated with the outcome."""

from typing import Self

import numpy as np
import pandas as pd

from surveyrisk.data.sample import Sample
from surveyrisk.descriptive.association import compute_association
from surveyrisk.preprocessing.binning import Binner
from surveyrisk.preprocessing.column_selection import ColumnSelector, check_proportion


class ChiSquare(ColumnSelector):
    """Keeps the predictors with p below `alpha`, or else the one with the lowest p."""

    def __init__(self, alpha: float = 0.05) -> None:
        self.alpha = check_proportion("select.alpha", alpha)

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        # Numbers are binned first: a correlation misses a non-linear relation, such as stunting's with age.
        self.p_values_ = compute_p_values(Binner().fit_transform(X, sample), sample)
        self.selected_ = [name for name, p in self.p_values_.items() if p < self.alpha]
        self.selected_ = self.selected_ or [min(self.p_values_, key=self.p_values_.__getitem__)]
        return self


def compute_p_values(X: pd.DataFrame, sample: Sample) -> dict[str, float]:
    """Return each predictor's design-adjusted p: Rao-Scott chi-square for a category, correlation for a number.

    A test with no variance gets p = 1, or 0 if the predictor determines the outcome.
    """
    tests = {str(name): compute_association(column, sample) for name, column in X.items()}
    return {
        name: float(np.nan_to_num(test.p, nan=not abs(test.strength) > 0.99)) for name, test in tests.items()
    }

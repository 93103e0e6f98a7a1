"""Removal of collinear predictors."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from surveyrisk.data.sample import Sample
from surveyrisk.preprocessing.column_selection import ColumnSelector, check_proportion
from surveyrisk.preprocessing.one_hot import OneHotEncoder
from surveyrisk.preprocessing.step import is_category

RIDGE = 1e-10
"""Keeps the inflation factor of exactly collinear predictors finite."""


class Vif(ColumnSelector):
    """Drops the predictor with the highest variance inflation factor until none is above `max_vif`; then, from each
    pair of numbers correlated beyond `max_correlation`, the one with the higher factor. A tie drops the later
    predictor."""

    supervised = False

    def __init__(self, max_vif: float = 10.0, max_correlation: float = 0.8) -> None:
        self.max_vif = max_vif
        self.max_correlation = max_correlation

    def fit(self, X: pd.DataFrame, sample: Sample) -> Self:
        check_scalar(self.max_vif, "select.max_vif", (int, float), min_val=1)
        check_proportion("select.max_correlation", self.max_correlation)
        correlation, sources = compute_correlations(X, sample.weight)
        is_numeric = np.array([not is_category(X[name]) for name in sources], bool)
        self.dropped_: dict[str, str] = {}
        """The reason for dropping each predictor, in the order dropped."""
        while len(set(sources)) > 1:
            factors = compute_inflation_factors(correlation, sources).round(3)[::-1]
            pair_correlations = np.triu(np.abs(correlation), 1) * np.outer(is_numeric, is_numeric)
            pair = sources[list(np.unravel_index(pair_correlations.argmax(), pair_correlations.shape))]
            if factors.max() > self.max_vif:
                name = factors.clip(upper=1e6).idxmax()
                reason = f"VIF {factors[name]:.1f}" if factors[name] < 1e6 else "collinear with others"
            elif pair_correlations.max() > self.max_correlation:
                name = factors[pair[::-1]].idxmax()
                reason = f"correlation of {pair_correlations.max():.2f} with {pair[pair != name][0]}"
            else:
                break
            self.dropped_[str(name)] = reason
            is_kept = sources != name
            correlation, sources, is_numeric = (
                correlation[np.ix_(is_kept, is_kept)],
                sources[is_kept],
                is_numeric[is_kept],
            )
        self.selected_ = [str(name) for name in X.columns if name not in self.dropped_]
        return self


def compute_correlations(X: pd.DataFrame, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted correlation matrix of the predictors' terms, and each term's predictor.

    A missing number becomes the median. A category has a term for each level but one, and missing is a level.
    """
    one_hot = OneHotEncoder().fit(X)
    matrix = one_hot.transform(X)
    terms = pd.DataFrame(one_hot.columns_, columns=["source", "level"])[np.ptp(matrix, axis=0) > 0]
    is_categorical = terms["source"].isin([name for name in X if is_category(X[name])])
    terms = terms[np.where(is_categorical, terms["source"].duplicated(), terms["level"].isna())]
    covariance = np.atleast_2d(np.cov(matrix[:, terms.index], rowvar=False, aweights=weight, ddof=0))
    sd = np.sqrt(covariance.diagonal())
    return covariance / np.outer(sd, sd), terms["source"].to_numpy(object)


def compute_inflation_factors(correlation: np.ndarray, sources: np.ndarray) -> pd.Series:
    """Return each predictor's variance inflation factor. For a category of d terms it is the d-th root of the
    generalised factor, which is on the same scale (Fox and Monette, "Generalized collinearity diagnostics")."""
    correlation = correlation + RIDGE * np.eye(len(correlation))
    inverse = np.linalg.inv(correlation)

    def compute_factor(terms: np.ndarray) -> float:
        block = np.ix_(terms, terms)
        log_factor = (
            np.linalg.slogdet(correlation[block]).logabsdet + np.linalg.slogdet(inverse[block]).logabsdet
        )
        return np.exp(log_factor / len(terms))

    return pd.Series(
        {name: compute_factor(np.flatnonzero(sources == name)) for name in dict.fromkeys(sources)}
    )

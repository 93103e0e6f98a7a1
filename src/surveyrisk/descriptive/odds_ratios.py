"""Odds ratios from one survey-weighted logistic regression, with linearised intervals.

Binder, "On the variances of asymptotically normal estimators from complex surveys" (1983).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from surveyrisk.data.sample import Sample
from surveyrisk.stats.design import (
    SUPPRESSION_THRESHOLD,
    build_group_sum_matrix,
    count_degrees_of_freedom,
    estimate_total_covariance,
)
from surveyrisk.stats.logistic import LogisticFit, Penalty, fit_logistic, iter_row_blocks

MAX_TERMS_PER_PREDICTOR = 60
MAX_TERM_COUNT = 400
MIN_CLUSTER_COUNT = 3
"""A level is fitted to its own clusters, so with fewer their residuals are near zero, and so is its variance."""
RIDGE = 1e-4
"""Too small to change an estimate that exists; it keeps the coefficients finite under separation."""


class Term(NamedTuple):
    """One column of the design matrix."""

    variable: str
    level: str
    reference: str
    row_count: int
    values: np.ndarray
    code: int | None = None
    """The term is `values == code`; without a code, it is the standardised `values` themselves."""
    increment: float = 1.0
    """The change in the term that its odds ratio is for."""


@dataclass(frozen=True)
class TermMatrix:
    """A design matrix that expands its terms for one slice of rows, so memory does not grow with rows times levels."""

    terms: list[Term]
    row_count: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.row_count, len(self.terms)

    def __getitem__(self, rows: slice) -> np.ndarray:
        block = np.empty((len(range(self.row_count)[rows]), len(self.terms)), np.float32, order="F")
        for index, term in enumerate(self.terms):
            block[:, index] = term.values[rows] if term.code is None else term.values[rows] == term.code
        return block

    def iter_blocks_with_intercept(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield each slice of rows with its float64 block, whose first column is 1."""
        for rows in iter_row_blocks(self.row_count):
            block = np.ones((rows.stop - rows.start, len(self.terms) + 1), order="F")
            block[:, 1:] = self[rows]
            yield rows, block


def estimate_odds_ratios(sample: Sample) -> pd.DataFrame:
    """Return each predictor's odds ratios, adjusted for all the others.

    The columns are `variable, level, reference, n, odds_ratio, low, high, p, note`. Missing values are a level of
    their own. Where no odds ratio exists the estimates are NaN, and `note` says why.
    """
    terms: list[Term] = []
    skipped = []
    for name, column in sample.predictors.items():
        new_terms = list(_generate_terms(str(name), column, sample.y))
        if len(new_terms) > MAX_TERMS_PER_PREDICTOR or len(terms) + len(new_terms) > MAX_TERM_COUNT:
            skipped.append({"variable": name, "level": "", "reference": "", "n": column.count()})
        else:
            terms += new_terms
    blocks = TermMatrix(terms, len(sample)).iter_blocks_with_intercept()
    gram = np.sum([block.T @ block for _, block in blocks], axis=0)
    is_independent = _find_independent_columns(gram)
    fitted_index = np.flatnonzero(is_independent[1:])
    estimates = _estimate_terms(
        [terms[index] for index in fitted_index], gram[np.ix_(is_independent, is_independent)], sample
    )
    table = pd.DataFrame([term[:4] for term in terms], columns=["variable", "level", "reference", "n"])
    table = table.join(estimates.set_axis(fitted_index))
    table["note"] = table["note"].fillna("follows from the predictors above it")
    if skipped:
        table = pd.concat([table, pd.DataFrame(skipped).assign(note="left out: too many levels")])
    return table.reset_index(drop=True)


def _estimate_terms(terms: list[Term], gram: np.ndarray, sample: Sample) -> pd.DataFrame:
    """Return `odds_ratio, low, high, p, note` for linearly independent terms, whose cross-products are `gram`."""
    matrix, weight = TermMatrix(terms, len(sample)), sample.weight / sample.weight.mean()
    fit = fit_logistic(
        matrix, sample.y, weight, penalty=Penalty(l2=RIDGE, intercept_l2=RIDGE), step_tolerance=1e-4
    )
    se = _estimate_standard_errors(fit, matrix, weight, sample)[1:]
    # Under separation the sandwich variance is falsely small. It shows as a term that only the ridge identifies.
    is_separated = RIDGE * np.diag(np.linalg.inv(fit.information))[1:] > 0.005
    # So does a term that is nearly collinear, whatever the outcome: rounded percentages that sum to 100.
    is_collinear = is_separated & ((np.diag(gram) * np.diag(np.linalg.inv(gram)))[1:] > 1000)
    df = count_degrees_of_freedom(sample) - len(terms)
    has_few_rows = np.array([term.row_count < SUPPRESSION_THRESHOLD for term in terms], bool)
    has_few_clusters = np.array([_count_clusters(term, sample) < MIN_CLUSTER_COUNT for term in terms], bool)
    reasons = {
        f"fewer than {SUPPRESSION_THRESHOLD} people": has_few_rows,
        "nearly follows from other predictors": is_collinear,
        "separates events from the rest": is_separated,
        "too few clusters for an interval": has_few_clusters | (se < 1e-8) | (df < 1),
    }
    note = np.select(list(reasons.values()), list(reasons), "")
    increment = np.array([term.increment for term in terms])
    estimate = np.where(has_few_rows | is_separated, np.nan, fit.coefficients[1:] * increment)
    se = np.where(note == "", se * increment, np.nan)
    with np.errstate(over="ignore"):
        return pd.DataFrame(
            {
                "odds_ratio": np.exp(estimate),
                "low": np.exp(estimate - stdtrit(df, 0.975) * se),
                "high": np.exp(estimate + stdtrit(df, 0.975) * se),
                "p": 2 * stdtr(df, -np.abs(estimate / se)),
                "note": note,
            }
        )


def _estimate_standard_errors(
    fit: LogisticFit, matrix: TermMatrix, weight: np.ndarray, sample: Sample
) -> np.ndarray:
    """Return the sandwich standard error of each coefficient, intercept first."""
    cluster_count, residual = len(sample.cluster_stratum), weight * (sample.y - fit.risk)
    score_totals = np.zeros((cluster_count, len(fit.coefficients)))
    for rows, block in matrix.iter_blocks_with_intercept():
        clusters, cluster_index = np.unique(sample.cluster[rows], return_inverse=True)
        score_totals[clusters] += (
            build_group_sum_matrix(cluster_index, len(clusters)) * residual[rows]
        ) @ block
    inverse = np.linalg.inv(fit.information)
    return np.sqrt(np.diag(inverse @ estimate_total_covariance(score_totals, sample) @ inverse).clip(min=0))


def _generate_terms(name: str, column: pd.Series, y: np.ndarray) -> Iterator[Term]:
    """Yield an indicator for each non-reference level, or a standardised number and its missing indicator."""
    if column.dtype == "category":
        levels = [*column.cat.categories, "(blank)"]
        codes = np.where(column.isna(), len(levels) - 1, column.cat.codes).astype(np.int32)
        row_counts, event_counts = np.bincount(codes), np.bincount(codes, y)
        # A reference with few events or non-events would widen every other level's interval.
        minority_counts = np.minimum(event_counts, row_counts - event_counts)
        reference = (
            int(np.argmax(minority_counts >= min(10, minority_counts.max())))
            if minority_counts.any()
            else int(row_counts.argmax())
        )
        for code in np.flatnonzero(row_counts).tolist():
            if code != reference:
                yield Term(name, str(levels[code]), str(levels[reference]), row_counts[code], codes, code)
        return
    is_observed = np.isfinite(column.to_numpy(float))
    if column[is_observed].nunique() > 1:
        sd = column[is_observed].std()
        unit = 1 if 0.3 <= sd <= 30 or column.nunique() == 2 else 10.0 ** np.floor(np.log10(sd))
        values = np.where(is_observed, (column - column[is_observed].mean()) / sd, 0).astype(np.float32)
        yield Term(name, f"per {unit:,.12g}", "", is_observed.sum(), values, increment=unit / sd)
    if is_observed.any() and not is_observed.all():
        yield Term(name, "(blank)", "the mean", (~is_observed).sum(), is_observed, code=0)


def _count_clusters(term: Term, sample: Sample) -> int:
    cluster = sample.cluster if term.code is None else sample.cluster[term.values == term.code]
    return int(np.count_nonzero(np.bincount(cluster)))


def _find_independent_columns(gram: np.ndarray) -> np.ndarray:
    """Return a mask of the columns that are no linear combination of earlier ones, from their cross-products."""
    remainder, is_independent = gram.copy(), np.zeros(len(gram), bool)
    for column in range(len(gram)):
        if remainder[column, column] > 1e-9 * gram[column, column]:
            is_independent[column] = True
            remainder -= np.outer(remainder[column], remainder[column]) / remainder[column, column]
    return is_independent

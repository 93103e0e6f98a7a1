"""Weighted logistic regression by Newton's method, with an optional offset and ridge and lasso penalties.

Each step solves a penalised least-squares problem (Friedman, Hastie and Tibshirani, "Regularization paths for
generalized linear models via coordinate descent"). scikit-learn's only solver for all of these penalties, SAGA, needs
hundreds of passes over the rows, where this needs about five.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit, logit

BLOCK_ROW_COUNT = 10_000
"""The number of rows converted to float64 at a time, which bounds memory."""
MAX_ITERATION_COUNT = 100
STEP_SCALES = tuple(0.5**halving_count for halving_count in range(20))
"""The multiples of a Newton step that the line search tries, in order."""
SINGULARITY_TOLERANCE = 1e-12
PREDICTION_TOLERANCE = 1e-6
"""The relative decrease of the objective below which a model's fit has converged."""
MIN_WIDE_COLUMN_COUNT = 300
"""From this many columns, conjugate gradients cost less than the information matrix, which is quadratic in them."""


class DesignMatrix(Protocol):
    """The predictors, with no intercept column: an array, or an object that builds a slice of rows on demand."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, rows: slice, /) -> np.ndarray: ...


class Penalty(NamedTuple):
    """Adds `l1 * |b| + l2 * b^2 / 2` to the loss for each slope b, and `intercept_l2 * a^2 / 2` for the intercept a."""

    l1: float = 0.0
    l2: float = 0.0
    intercept_l2: float = 0.0

    def compute_value(self, coefficients: np.ndarray) -> float:
        intercept, slopes = coefficients[0], coefficients[1:]
        ridge = self.l2 * slopes @ slopes + self.intercept_l2 * intercept**2
        return self.l1 * np.abs(slopes).sum() + ridge / 2


NO_PENALTY = Penalty()


class FitStatus(Enum):
    CONVERGED = auto()
    SINGULAR = auto()
    """The likelihood has no unique maximum: the outcomes are separated, or columns are collinear."""
    ITERATION_LIMIT = auto()


class LogisticFit(NamedTuple):
    coefficients: np.ndarray
    """The intercept, then a slope for each column. They are estimates only if `status` is CONVERGED."""
    risk: np.ndarray
    """Each row's fitted probability."""
    information: np.ndarray
    """The Hessian of the loss and the ridge penalty at the start of the last step, intercept first."""
    status: FitStatus


def fit_logistic(
    matrix: DesignMatrix,
    y: np.ndarray,
    weight: np.ndarray,
    *,
    offset: np.ndarray | None = None,
    penalty: Penalty = NO_PENALTY,
    step_tolerance: float = 1e-7,
    objective_tolerance: float | None = None,
) -> LogisticFit:
    """Return the fit that minimises the summed weighted log loss plus `penalty`.

    `weight` should have a mean near 1, and `offset` is added to each row's log odds. The fit has converged when a
    step changes no coefficient by `step_tolerance` or, if it is penalised, lowers the objective by less than the
    proportion `objective_tolerance`.
    """
    if len(y) <= BLOCK_ROW_COUNT:
        matrix = matrix[:]  # A matrix that is built on demand is then built only once.
    is_penalized = bool(penalty.l1 or penalty.l2)
    ridge = np.array([penalty.intercept_l2] + [penalty.l2] * matrix.shape[1])
    coefficients = np.zeros(len(ridge))
    if offset is None and not penalty.intercept_l2 and 0 < (prevalence := weight @ y / weight.sum()) < 1:
        coefficients[0] = logit(prevalence)  # The exact solution of the model with no slope.
    log_odds = np.full(len(y), coefficients[0]) if offset is None else offset
    risk = expit(log_odds)
    objective = _sum_log_losses(y, weight, log_odds, risk) if is_penalized else np.nan
    for _ in range(MAX_ITERATION_COUNT):
        score, information = _compute_derivatives(matrix, y, weight, risk)
        score -= ridge * coefficients
        information.flat[:: len(ridge) + 1] += ridge
        # A penalty identifies the slopes, so only the intercept can then be singular.
        if _is_singular(information[:1, :1] if is_penalized else information):
            return LogisticFit(coefficients, risk, information, FitStatus.SINGULAR)
        step = _solve_step(score, information, coefficients, penalty.l1)
        has_converged = np.abs(step).max() < step_tolerance
        change = compute_log_odds(matrix, step)
        if is_penalized:
            previous_objective = objective
            scale, log_odds, risk, objective = _search_line(
                y, weight, penalty, coefficients, step, log_odds, change, objective
            )
            if objective_tolerance is not None:
                has_converged |= previous_objective - objective < objective_tolerance * objective
        else:
            # Step halving could accept a long step that saturates the risks, which would look like separation.
            # Limiting the mean change in log odds to 1 prevents that.
            scale = 1 / max(np.abs(change).sum() / len(y), 1)
            log_odds = log_odds + scale * change
            risk = expit(log_odds)
        coefficients += scale * step
        if has_converged:
            return LogisticFit(coefficients, risk, information, FitStatus.CONVERGED)
    return LogisticFit(coefficients, risk, information, FitStatus.ITERATION_LIMIT)


def fit_penalized_logistic(
    matrix: np.ndarray, y: np.ndarray, weight: np.ndarray, penalty: float = 1.0, l1_ratio: float = 0.0
) -> np.ndarray:
    """Return the intercept and slopes of an elastic net, to the precision that prediction needs.

    Each slope b adds `penalty * (l1_ratio * |b| + (1 - l1_ratio) * b^2 / 2)` to the summed weighted log loss;
    `penalty` is scikit-learn's 1 / C. A minimal ridge always applies, so the slopes are finite under separation.
    """
    elastic_net = Penalty(l1=penalty * l1_ratio, l2=max(penalty * (1 - l1_ratio), 1e-8))
    if matrix.shape[1] >= MIN_WIDE_COLUMN_COUNT and not elastic_net.l1 and np.ptp(y[weight > 0]):
        return _fit_wide_ridge(matrix, y, weight, elastic_net)
    return fit_logistic(
        matrix, y, weight, penalty=elastic_net, objective_tolerance=PREDICTION_TOLERANCE
    ).coefficients


def compute_log_odds(matrix: DesignMatrix, coefficients: np.ndarray) -> np.ndarray:
    """Return each row's linear predictor. `coefficients` starts with the intercept."""
    log_odds = np.full(matrix.shape[0], coefficients[0])
    if matrix.shape[1]:
        for rows in iter_row_blocks(len(log_odds)):
            # Unlike the @ operator, einsum makes no float64 copy of a float32 matrix.
            log_odds[rows] += np.einsum("ij,j->i", matrix[rows], coefficients[1:])
    return log_odds


def iter_row_blocks(row_count: int) -> Iterator[slice]:
    """Yield consecutive slices of at most BLOCK_ROW_COUNT rows."""
    for start in range(0, row_count, BLOCK_ROW_COUNT):
        yield slice(start, min(start + BLOCK_ROW_COUNT, row_count))


def _fit_wide_ridge(matrix: np.ndarray, y: np.ndarray, weight: np.ndarray, penalty: Penalty) -> np.ndarray:
    """Return the intercept and slopes of a ridge regression, by Newton steps that form no information matrix."""
    coefficients = np.append(logit(weight @ y / weight.sum()), np.zeros(matrix.shape[1]))
    log_odds = np.full(len(y), coefficients[0])
    risk = expit(log_odds)
    objective = _sum_log_losses(y, weight, log_odds, risk)
    mean_squares = np.einsum("ij,ij->j", matrix, matrix) / len(y)
    # The bound keeps rounding from making a constant column's variance negative.
    variances = np.maximum(mean_squares - matrix.mean(axis=0) ** 2, 1e-4 * mean_squares)
    for _ in range(MAX_ITERATION_COUNT):
        residual, curvature = weight * (y - risk), weight * risk * (1 - risk)
        step = _solve_step_iteratively(matrix, variances, residual, curvature, coefficients[1:], penalty.l2)
        previous_objective, change = objective, compute_log_odds(matrix, step)
        scale, log_odds, risk, objective = _search_line(
            y, weight, penalty, coefficients, step, log_odds, change, objective
        )
        coefficients += scale * step
        if previous_objective - objective < PREDICTION_TOLERANCE * objective:
            break
    return coefficients


def _solve_step_iteratively(
    matrix: np.ndarray,
    variances: np.ndarray,
    residual: np.ndarray,
    curvature: np.ndarray,
    slopes: np.ndarray,
    l2: float,
) -> np.ndarray:
    """Return `_solve_step` for a ridge penalty, approximately, by conjugate gradients.

    The columns' `variances` precondition them. Vectors take the type of `matrix`, since mixed types would copy it.
    """
    from scipy.sparse.linalg import LinearOperator, cg  # Slow to import, and predicting does not need it.

    dtype, shape, total_curvature = matrix.dtype, (len(slopes), len(slopes)), curvature.sum()
    means = curvature.astype(dtype) @ matrix / total_curvature

    def multiply_centered(row_values: np.ndarray) -> np.ndarray:
        return row_values.astype(dtype) @ matrix - means * row_values.sum()

    def multiply_information(vector: np.ndarray) -> np.ndarray:
        return multiply_centered(curvature * (matrix @ vector.astype(dtype) - means @ vector)) + l2 * vector

    diagonal = total_curvature * variances + l2
    slope_step, _ = cg(
        LinearOperator(shape, multiply_information, dtype=float),
        multiply_centered(residual) - l2 * slopes,
        rtol=0.03,
        maxiter=len(slopes),
        M=LinearOperator(shape, lambda vector: vector / diagonal, dtype=float),
    )
    return np.append(residual.sum() / total_curvature - means @ slope_step, slope_step)


def _search_line(
    y: np.ndarray,
    weight: np.ndarray,
    penalty: Penalty,
    coefficients: np.ndarray,
    step: np.ndarray,
    log_odds: np.ndarray,
    change: np.ndarray,
    objective: float,
) -> tuple[float, np.ndarray, np.ndarray, float]:
    """Return the first of STEP_SCALES that does not raise `objective`, with the new log odds, risks and objective.

    `change` is the effect of the whole `step` on `log_odds`.
    """
    for scale in STEP_SCALES:
        new_log_odds = log_odds + scale * change
        risk = expit(new_log_odds)
        new_objective = _sum_log_losses(y, weight, new_log_odds, risk)
        new_objective += penalty.compute_value(coefficients + scale * step)
        if new_objective <= objective * (1 + 1e-12) + 1e-9:
            break
    return scale, new_log_odds, risk, new_objective


def _sum_log_losses(y: np.ndarray, weight: np.ndarray, log_odds: np.ndarray, risk: np.ndarray) -> float:
    # The first two terms are log(1 + exp(log_odds)), without overflow and faster than np.logaddexp.
    return weight @ (np.maximum(log_odds, 0) - np.log(np.maximum(risk, 1 - risk)) - y * log_odds)


def _compute_derivatives(
    matrix: DesignMatrix, y: np.ndarray, weight: np.ndarray, risk: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the score vector and the information matrix of the unpenalised likelihood, intercept first."""
    size = matrix.shape[1] + 1
    score, information = np.zeros(size), np.zeros((size, size))
    for rows in iter_row_blocks(len(y)):
        block = matrix[rows].astype(float)
        residual = weight[rows] * (y[rows] - risk[rows])
        curvature = weight[rows] * risk[rows] * (1 - risk[rows])
        score[0] += residual.sum()
        score[1:] += residual @ block
        information[0, 0] += curvature.sum()
        information[0, 1:] += curvature @ block
        block *= np.sqrt(curvature)[:, None]
        information[1:, 1:] += block.T @ block
    information[1:, 0] = information[0, 1:]
    return score, information


def _is_singular(information: np.ndarray) -> bool:
    eigenvalues = np.linalg.eigvalsh(information) if len(information) > 1 else information[0]
    return not eigenvalues[0] > SINGULARITY_TOLERANCE * max(eigenvalues[-1], 1)


def _solve_step(
    score: np.ndarray, information: np.ndarray, coefficients: np.ndarray, l1: float
) -> np.ndarray:
    """Return the step to the minimum of the objective's quadratic approximation plus the lasso penalty."""
    if len(score) == 1:
        return score / information[0]
    # Centring the columns eliminates the intercept, which the lasso must not penalise.
    means = information[0, 1:] / information[0, 0]
    gram = information[1:, 1:] - information[1:, :1] * means
    centered_score, slopes = score[1:] - means * score[0], coefficients[1:]
    slope_step = (
        _solve_lasso(gram, centered_score + gram @ slopes, l1, slopes) - slopes
        if l1
        else np.linalg.solve(gram, centered_score)
    )
    return np.concatenate([[score[0] / information[0, 0] - means @ slope_step], slope_step])


def _solve_lasso(gram: np.ndarray, target: np.ndarray, l1: float, initial_slopes: np.ndarray) -> np.ndarray:
    """Return the b that minimises b'Gb / 2 - t'b + l1 |b|, as least squares on the Cholesky factor of G."""
    from sklearn.linear_model import enet_path  # Slow to import, and the descriptive tables do not need it.

    factor = np.linalg.cholesky(gram + 1e-6 * np.eye(len(gram)))
    path = enet_path(
        factor.T,
        np.linalg.solve(factor, target),
        l1_ratio=1,
        alphas=[l1 / len(gram)],
        coef_init=initial_slopes.copy(),
        tol=1e-6,
        max_iter=50_000,
    )
    return path[1][:, 0]

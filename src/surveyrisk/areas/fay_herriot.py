"""The area-level model of Fay and Herriot, "Estimates of income for small places" (1979), on the logit scale.

An area's log odds is a regression on its covariates, plus a random effect. The direct estimate is linearised
around the smoothed one, so its variance follows the smoothed prevalence and an area with no events needs no
special case. The unknown variances are integrated over a grid, which keeps the intervals' coverage with few areas.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

AREA_SD = np.geomspace(0.005, 4, 72)
"""The grid of standard deviations of the area effects."""
AREA_PRIOR = AREA_SD**3 / (1 + (AREA_SD / 0.3) ** 2) ** 2
"""The prior mass of each. It has a heavy tail but no mass at zero, where intervals would collapse."""
COVARIATE_SD = np.array([0.02, 0.05, 0.12, 0.3, 0.8])
"""The grid of prior SDs shared by the covariates' coefficients, so that uninformative ones shrink together."""
INTERCEPT_SD = 3
RISK_SLOPE_SD = 0.5
"""The prior of the slope on the model's log odds is centred on 1, where a calibrated model has it."""
MAX_ITERATIONS = 30


@dataclass(frozen=True, eq=False)
class Posterior:
    """The areas' log odds: a mixture of normal distributions, with a component for each likely grid point."""

    X: np.ndarray
    """The design matrix, with a row for each area."""
    mixture_weights: np.ndarray
    coefficients: np.ndarray
    """For each component, the mean of the regression coefficients."""
    covariance: np.ndarray
    """For each component, their covariance."""
    shrinkage_factor: np.ndarray
    """For each component and area, the weight of the direct estimate against the regression."""
    direct: np.ndarray
    """The linearised direct estimates."""
    effect_variance: np.ndarray
    """For each component and area, the variance of the area effect given the coefficients."""

    @property
    def mean(self) -> np.ndarray:
        return self.mixture_weights @ self._component_means

    @property
    def regression_mean(self) -> np.ndarray:
        """The mean without the area effects."""
        return self.X @ (self.mixture_weights @ self.coefficients)

    @property
    def variance(self) -> np.ndarray:
        regression_variance = np.array(
            [((self.X @ matrix) * self.X).sum(axis=1) for matrix in self.covariance]
        )
        within_components = self.effect_variance + (1 - self.shrinkage_factor) ** 2 * regression_variance
        between_components = (self._component_means - self.mean) ** 2
        return self.mixture_weights @ (within_components + between_components)

    def draw_samples(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return joint draws of the log odds, with shape (count, areas)."""
        component = rng.choice(len(self.mixture_weights), count, p=self.mixture_weights)
        noise = np.linalg.cholesky(self.covariance)[component] @ rng.normal(size=(count, self.X.shape[1], 1))
        regression = (self.coefficients[component] + noise[..., 0]) @ self.X.T
        mean = regression + self.shrinkage_factor[component] * (self.direct - regression)
        return rng.normal(mean, np.sqrt(self.effect_variance)[component])

    @property
    def _component_means(self) -> np.ndarray:
        regression = self.coefficients @ self.X.T
        return regression + self.shrinkage_factor * (self.direct - regression)


def fit_fay_herriot(
    direct: np.ndarray,
    effective_size: np.ndarray,
    covariates: np.ndarray,
    risk_log_odds: np.ndarray | None = None,
) -> Posterior:
    """Return the posterior of the areas' log odds, given their `direct` proportions.

    `effective_size` is each area's effective sample size, 0 for an area with no sample. `covariates` has shape
    (areas, covariates) and is standardised. `risk_log_odds` is a model's prediction for each area.
    """
    direct = np.where(effective_size > 0, direct, 0)
    overall = (effective_size @ direct + 0.5) / (effective_size.sum() + 1)
    risk_columns = [] if risk_log_odds is None else [risk_log_odds - risk_log_odds.mean()]
    risk_count, covariate_count = len(risk_columns), covariates.shape[1]
    X = np.column_stack([np.ones(len(direct)), *risk_columns, covariates])
    prior_mean = np.array([logit(overall), *np.ones(risk_count), *np.zeros(covariate_count)])
    prior_sd = np.array(
        [
            [INTERCEPT_SD, *[RISK_SLOPE_SD] * risk_count, *[covariate_sd] * covariate_count]
            for covariate_sd in (COVARIATE_SD if covariates.size else [1])
        ]
    )

    log_odds = logit((effective_size * direct + 5 * overall) / (effective_size + 5))
    for _ in range(MAX_ITERATIONS):
        p = expit(log_odds)
        linearized, precision = log_odds + (direct - p) / (p * (1 - p)), effective_size * p * (1 - p)
        posterior = _fit_normal_model(linearized, precision, X, prior_mean, prior_sd)
        step = (posterior.mean - log_odds).clip(-1, 1)
        log_odds += step
        if np.abs(step).max() < 0.01:
            break
    # Holding an area out lowers its risk when its prevalence is high. A negative slope would recover the area's
    # own outcomes from that, so the risk is then not used.
    if risk_columns and posterior.mixture_weights @ posterior.coefficients[:, 1] < 0:
        return fit_fay_herriot(direct, effective_size, covariates)
    return posterior


def _fit_normal_model(
    direct: np.ndarray, precision: np.ndarray, X: np.ndarray, prior_mean: np.ndarray, prior_sd: np.ndarray
) -> Posterior:
    """Return the posterior for normal errors of known `precision`. The grid is `AREA_SD` by the rows of `prior_sd`."""
    regression_weight = 1 / (1 + np.outer(AREA_SD**2, precision))
    marginal_precision = precision * regression_weight
    residual = direct - X @ prior_mean
    information = np.array([X.T @ (weight[:, None] * X) for weight in marginal_precision])[:, None]
    covariance = np.linalg.inv(information + np.eye(X.shape[1]) / prior_sd[:, None] ** 2)
    score = (marginal_precision * residual) @ X
    shift = np.einsum("acij,aj->aci", covariance, score)
    log_likelihood = (np.log(regression_weight).sum(axis=1) - marginal_precision @ residual**2)[:, None] / 2
    log_evidence = log_likelihood - np.log(prior_sd).sum(axis=1)
    log_evidence += (np.einsum("aci,ai->ac", shift, score) + np.linalg.slogdet(covariance)[1]) / 2
    grid_weights = softmax(log_evidence + np.log(AREA_PRIOR)[:, None])
    components = np.nonzero(grid_weights > 1e-3 * grid_weights.max())
    area_sd_index = components[0]
    return Posterior(
        X=X,
        mixture_weights=grid_weights[components] / grid_weights[components].sum(),
        coefficients=prior_mean + shift[components],
        covariance=covariance[components],
        shrinkage_factor=1 - regression_weight[area_sd_index],
        direct=direct,
        effect_variance=AREA_SD[area_sd_index, None] ** 2 * regression_weight[area_sd_index],
    )

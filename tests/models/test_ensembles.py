import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from surveyrisk.models.ensembles import MIN_SHRINKAGE_FACTOR, Stack, compute_shrinkage_factor


def simulate_risks(signal, row_count=4000, seed=0):
    """Return simulated outcomes, their true risks, and equal weights."""
    rng = np.random.default_rng(seed)
    risk = expit(-1 + signal * rng.normal(size=row_count))
    return (rng.random(row_count) < risk).astype(float), risk, np.ones(row_count)


def test_shrinkage_factor_follows_the_likelihood_gained_over_the_prevalence():
    y, risk, weight = simulate_risks(signal=0.2)
    gain = log_loss(y, np.full(len(y), y.mean()), normalize=False) - log_loss(y, risk, normalize=False)
    assert compute_shrinkage_factor(y, risk, weight) == pytest.approx(1 - 2 / gain)
    assert compute_shrinkage_factor(y, risk[::-1], weight) == MIN_SHRINKAGE_FACTOR


def test_unpenalised_stack_is_a_logistic_regression_on_the_log_odds():
    y, risk, weight = simulate_risks(signal=2.0)
    underconfident = expit(0.5 * logit(risk))[:, None]
    stack = Stack({}, shrinkage=0).fit(underconfident, y, weight)
    expected = LogisticRegression(alpha=0).fit(logit(underconfident), y)
    assert stack.combine_risks(underconfident) == pytest.approx(
        expected.predict_proba(logit(underconfident))[:, 1], abs=0.005
    )


def test_stack_prior_favours_the_member_with_the_lower_log_loss():
    y, risk, weight = simulate_risks(signal=2.0)
    stack = Stack({}, shrinkage=1e9).fit(np.column_stack([risk, risk[::-1]]), y, weight)
    assert stack.weights_ == pytest.approx([1, 0], abs=0.01)

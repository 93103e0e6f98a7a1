import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from surveyrisk.areas.fay_herriot import fit_fay_herriot


def test_fit_fay_herriot_ignores_risk_with_negative_slope():
    direct, size, no_covariates = (
        np.random.default_rng(0).beta(6, 14, 50),
        np.full(50, 40.0),
        np.empty((50, 0)),
    )
    mirrored = fit_fay_herriot(direct, size, no_covariates, risk_log_odds=-logit(direct))
    np.testing.assert_array_equal(mirrored.mean, fit_fay_herriot(direct, size, no_covariates).mean)


def test_fit_fay_herriot_matches_exact_binomial_posterior():
    rng = np.random.default_rng(0)
    events = rng.binomial(80, expit(rng.normal(-1, 0.5, 3000)))
    grid = np.linspace(-4, 2, 601)
    p = expit(grid)
    mass = p ** events[:, None] * (1 - p) ** (80 - events[:, None]) * np.exp(-2 * (grid + 1) ** 2)
    mass /= mass.sum(axis=1, keepdims=True)
    posterior = fit_fay_herriot(events / 80, np.full(3000, 80.0), np.empty((3000, 0)))
    np.testing.assert_allclose(expit(posterior.mean), mass @ p, atol=0.01)
    np.testing.assert_allclose(posterior.variance, mass @ grid**2 - (mass @ grid) ** 2, rtol=0.1)
    np.testing.assert_allclose(
        posterior.draw_samples(500, rng).var(axis=0).mean(), posterior.variance.mean(), rtol=0.02
    )


@given(st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 30, 1e5])), min_size=1, max_size=8))
def test_fit_fay_herriot_is_finite_for_any_direct_estimates(areas):
    direct, size = np.array(areas).T
    posterior = fit_fay_herriot(direct, size, np.empty((len(areas), 0)))
    assert np.isfinite(posterior.mean).all()
    assert (posterior.variance > 0).all()

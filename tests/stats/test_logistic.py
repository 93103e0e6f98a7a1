import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from surveyrisk.preprocessing.one_hot import OneHotEncoder
from surveyrisk.stats import logistic
from surveyrisk.stats.logistic import FitStatus, Penalty, fit_logistic, fit_penalized_logistic


@pytest.mark.parametrize(("penalty", "l1_ratio"), [(1, 0), (30, 0), (8, 1), (15, 0.5)])
def test_fit_penalized_logistic_matches_scikit_learn(sample, penalty, l1_ratio):
    matrix = OneHotEncoder().fit_transform(sample.predictors)
    expected = LogisticRegression(alpha=penalty, l1_ratio=l1_ratio, solver="saga", tol=1e-8, max_iter=20_000)
    expected.fit(matrix.astype(float), sample.y, sample_weight=sample.weight)
    actual = fit_penalized_logistic(matrix, sample.y, sample.weight, penalty, l1_ratio)
    assert actual == pytest.approx(np.append(expected.intercept_, expected.coef_), abs=2e-3)


@pytest.mark.parametrize(("row_count", "penalty"), [(900, 1), (900, 0.01), (150, 1), (150, 100)])
def test_fit_penalized_logistic_matches_scikit_learn_on_a_wide_table(row_count, penalty):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(row_count, 100)) + 2 * rng.normal(size=(row_count, 1))
    levels = np.eye(4)[rng.choice(4, (row_count, 50), p=[0.7, 0.2, 0.09, 0.01])].reshape(row_count, -1)
    constants = np.tile([0, 1], (row_count, 1))
    matrix = np.column_stack([numbers, levels, constants, numbers[:, :3]]).astype(np.float32)
    assert matrix.shape[1] >= logistic.MIN_WIDE_COLUMN_COUNT
    y = (rng.logistic(size=row_count) < numbers[:, 0] + levels[:, 0] - 2).astype(float)
    weight = rng.uniform(0.2, 1.8, row_count)
    expected = LogisticRegression(alpha=penalty, solver="newton-cholesky", tol=1e-10)
    expected.fit(matrix.astype(float), y, sample_weight=weight)
    actual = fit_penalized_logistic(matrix, y, weight, penalty)
    assert actual == pytest.approx(np.append(expected.intercept_, expected.coef_), abs=2e-3)


def test_fit_penalized_logistic_is_finite_under_separation():
    coefficients = fit_penalized_logistic(
        np.array([[-1.0], [-2], [1], [2]]), np.array([0.0, 0, 1, 1]), np.ones(4)
    )
    assert 0 < coefficients[1] < 3


def test_fit_logistic_matches_statsmodels_with_weights_and_offset_over_several_blocks(sample, monkeypatch):
    monkeypatch.setattr(logistic, "BLOCK_ROW_COUNT", 250)
    matrix, offset = sample.predictors[["age"]].to_numpy(), np.linspace(-1, 1, len(sample))
    weight = sample.weight / sample.weight.mean()
    model = sm.GLM(
        sample.y, sm.add_constant(matrix), sm.families.Binomial(), offset=offset, var_weights=weight
    )
    expected = model.fit(tol=1e-12)
    fit = fit_logistic(matrix, sample.y, weight, offset=offset)
    assert fit.status is FitStatus.CONVERGED
    assert fit.coefficients == pytest.approx(expected.params)
    assert fit.risk == pytest.approx(expected.fittedvalues)
    assert np.linalg.inv(fit.information) == pytest.approx(expected.cov_params(), rel=1e-5)


def test_fit_logistic_converges_from_a_saturated_offset():
    y = np.repeat([1.0, 0.0], [90, 10])
    fit = fit_logistic(np.empty((100, 0)), y, np.ones(100), offset=np.full(100, -13.8))
    assert fit.status is FitStatus.CONVERGED
    assert fit.coefficients == pytest.approx([logit(0.9) + 13.8])


@pytest.mark.parametrize(
    ("columns", "y"),
    [
        pytest.param([[-2, -1, 1, 2]], [0, 0, 1, 1], id="complete separation"),
        pytest.param([[0, 0, 1, 1]], [0, 1, 0, 0], id="quasi-complete separation"),
        pytest.param([[0, 0, 1, 1], [0, 0, 2, 2]], [0, 1, 0, 1], id="collinearity"),
    ],
)
def test_fit_logistic_reports_a_singular_fit_unless_penalized(columns, y):
    arrays = np.array(columns, float).T, np.array(y, float), np.ones(4)
    assert fit_logistic(*arrays).status is FitStatus.SINGULAR
    assert fit_logistic(*arrays, penalty=Penalty(l2=1)).status is FitStatus.CONVERGED


def test_fit_logistic_reports_the_iteration_limit(sample, monkeypatch):
    monkeypatch.setattr(logistic, "MAX_ITERATION_COUNT", 1)
    fit = fit_logistic(sample.predictors[["age"]].to_numpy(), sample.y, np.ones(len(sample)))
    assert fit.status is FitStatus.ITERATION_LIMIT

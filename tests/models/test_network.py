import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from surveyrisk.models.network import Network, backpropagate, predict_network

PARAMS = {"units": 16, "stages": 30, "alpha": 1.0, "learning_rate": 0.01}


def test_network_without_hidden_layers_matches_weighted_logistic_regression(sample):
    X, weight = sample.predictors[["age", "wealth"]], np.where(sample.y == 1, 2.0, 0.5)
    network = Network(PARAMS | {"layers": 0}).fit(X, sample.y, weight)
    matrix = network.one_hot_.transform(X)
    expected = LogisticRegression().fit(matrix, sample.y, weight).predict_proba(matrix)[:, 1]
    assert network.risk(X) == pytest.approx(expected, abs=0.02)
    assert network.count_parameters() == 5


@pytest.mark.parametrize(("layers", "min_auroc", "max_auroc"), [(0, 0.4, 0.6), (1, 0.97, 1), (2, 0.97, 1)])
def test_hidden_layers_learn_an_interaction(layers, min_auroc, max_auroc):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 2)), columns=["a", "b"])
    y = (X["a"] * X["b"] > 0).to_numpy(float)
    network = Network(PARAMS | {"layers": layers}).fit(X[:500], y[:500], np.ones(500))
    assert min_auroc < roc_auc_score(y[500:], network.risk(X[500:])) <= max_auroc


def test_backpropagate_matches_the_numerical_gradient():
    rng = np.random.default_rng(0)
    matrix, y, weight = rng.normal(size=(20, 3)), rng.integers(0, 2, (20, 1)), rng.random(20)
    network = [rng.normal(0, 0.5, shape) for shape in [(4, 5), (6, 5), (6, 1)]]
    gradients = [np.empty_like(layer) for layer in network]
    backpropagate(network, gradients, matrix, y, weight, penalty=0.3)

    def compute_loss(first_layer):
        first_layer = first_layer.reshape(4, 5)
        risk = predict_network([first_layer, *network[1:]], matrix)
        return log_loss(y, risk, sample_weight=weight, normalize=False) + 0.15 * (first_layer[:-1] ** 2).sum()

    assert gradients[0].ravel() == pytest.approx(approx_fprime(network[0].ravel(), compute_loss), abs=1e-4)

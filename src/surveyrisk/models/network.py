"""A feed-forward neural network in NumPy.

scikit-learn's MLPClassifier is mostly overhead at survey sizes. On the fits of `study=contraception`, with the same
number of updates, it takes 5 times the CPU time with `partial_fit`, which early stopping on inner folds needs, and 3.6
times with a single `fit`. These fits are 39% of that study's time, so the study would take at least twice as long.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil, prod

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from surveyrisk.config.model import Params
from surveyrisk.models.dense import Dense
from surveyrisk.models.estimator import Checkpoints, clip_risk
from surveyrisk.preprocessing.one_hot import OneHotEncoder

BATCH_SIZE = 256
MIN_UPDATES_PER_STAGE = 12
"""A stage is the smallest whole number of epochs with at least this many updates. Each stage is a checkpoint."""

Layers = list[np.ndarray]
"""Each layer's weights, a column for each unit. The last row holds the biases."""


class Network(Dense):
    """`layers` hidden layers of `units` ReLU units each. With no hidden layer it is a logistic regression."""

    parameter_names = frozenset({"layers", "units", "stages", "alpha", "learning_rate"})

    def prepare_inner_fold(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, held_out: pd.DataFrame
    ) -> Checkpoints:
        one_hot = OneHotEncoder(self.numbers).fit(X)
        train, test = one_hot.transform(X), one_hot.transform(held_out)
        return lambda params: (
            self._predict_risk(layers, test)
            for layers in train_network(train, y, weight, self.seed, **params)
        )

    def finalize_params(
        self, params: Params, checkpoint: int, inner_row_count: int, row_count: int
    ) -> Params:
        return params | {"stages": checkpoint}

    def count_parameters(self) -> int:
        return sum(layer.size for layer in self.fitted_)

    def _fit_state(self, params: Params, matrix: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Layers:
        *_, layers = train_network(matrix, y, weight, self.seed, **params)
        return [layer.astype(float) for layer in layers]

    def _predict_risk(self, fitted: Layers, matrix: np.ndarray) -> np.ndarray:
        return predict_network(fitted, matrix).ravel()


def predict_network(network: Layers, matrix: np.ndarray) -> np.ndarray:
    """Return the risks, with a column for each outcome."""
    return clip_risk(expit(_compute_activations(network, matrix)[-1].astype(float)))


def train_network(
    matrix: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    seed: int,
    layers: int,
    units: int,
    stages: int,
    alpha: float,
    learning_rate: float,
) -> Iterator[Layers]:
    """Yield the layers after each stage of Adam (Kingma and Ba, "Adam: a method for stochastic optimization").

    The loss is the summed weighted log loss plus `alpha` / 2 times the squared weights. `y` may have several columns.
    The same arrays are yielded each time and updated in place.
    """
    if layers < 0 or min(units, stages) < 1:
        raise ValueError(
            f"layers must be 0 or more, and units and stages 1 or more ({layers=}, {units=}, {stages=})."
        )
    rng = np.random.default_rng(seed)
    y = y.reshape(len(y), -1)
    widths = [matrix.shape[1], *[units] * layers, y.shape[1]]
    shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(widths)]
    # The layers are views of one vector, so that a step of Adam is a few array operations.
    parameters, gradient, first_moment, second_moment = np.zeros((4, sum(map(prod, shapes))), np.float32)
    network, layer_gradients = _split_into_layers(parameters, shapes), _split_into_layers(gradient, shapes)
    for layer in network[:-1]:
        layer[:-1] = rng.normal(0, np.sqrt(2 / len(layer)), layer[:-1].shape)
    network[-1][-1] = logit(clip_risk(np.average(y, 0, weight)))  # The initial risk is the prevalence.
    matrix, y, weight = (
        np.ascontiguousarray(array, np.float32) for array in (matrix, y, weight / weight.mean())
    )
    epoch_count, step = ceil(MIN_UPDATES_PER_STAGE * BATCH_SIZE / len(y)), 0
    for _ in range(stages):
        order = np.concatenate([rng.permutation(len(y)) for _ in range(epoch_count)])
        for batch in np.array_split(order, len(order) // BATCH_SIZE):
            backpropagate(
                network, layer_gradients, matrix[batch], y[batch], weight[batch] / len(batch), alpha / len(y)
            )
            step += 1
            first_moment += 0.1 * (gradient - first_moment)
            second_moment += 0.001 * (gradient**2 - second_moment)
            step_size = learning_rate * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            parameters -= step_size * first_moment / (np.sqrt(second_moment) + 1e-8)
        yield network


def backpropagate(
    network: Layers,
    layer_gradients: Layers,
    matrix: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    penalty: float,
) -> None:
    """Write into `layer_gradients` the gradient of the weighted, penalised log loss."""
    *inputs, log_odds = _compute_activations(network, matrix)
    error = weight[:, None] * (expit(log_odds) - y)
    for layer, layer_gradient, layer_input in reversed(
        list(zip(network, layer_gradients, inputs, strict=True))
    ):
        layer_gradient[:-1] = layer_input.T @ error + penalty * layer[:-1]
        layer_gradient[-1] = error.sum(axis=0)
        if layer_input is not matrix:
            error = np.dot(error, layer[:-1].T) * (layer_input > 0)


def _compute_activations(network: Layers, matrix: np.ndarray) -> list[np.ndarray]:
    """Return the input of each layer, then the log odds."""
    activations = [matrix]
    for layer in network:
        output = activations[-1] @ layer[:-1] + layer[-1]
        activations.append(output if layer is network[-1] else np.maximum(output, 0))
    return activations


def _split_into_layers(parameters: np.ndarray, shapes: list[tuple[int, int]]) -> Layers:
    parts = np.split(parameters, np.cumsum([prod(shape) for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

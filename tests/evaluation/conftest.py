import numpy as np
import pytest
from scipy.special import expit

from surveyrisk.training.predictions import OutOfFoldPredictions


@pytest.fixture(scope="session")
def build_predictions():
    def build_repeated_predictions(sample, risk, repeat_count=1):
        index = np.tile(np.arange(len(sample)), repeat_count)
        return OutOfFoldPredictions(
            sample, index, np.zeros(len(index), int), np.tile(risk, repeat_count), np.zeros(len(index))
        )

    return build_repeated_predictions


@pytest.fixture(scope="module")
def risks(sample, build_predictions):
    return build_predictions(sample, expit(2 * sample.predictors["age"].to_numpy()).round(2).clip(0.01, 0.99))

"""Gradient-boosted trees. The libraries handle missing values and categories themselves."""

import math
import re
import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Self

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from joblib import cpu_count

from surveyrisk.config.model import ModelSettings, Params
from surveyrisk.errors import InputError
from surveyrisk.models import booster_parameters
from surveyrisk.models.estimator import Checkpoints, Learner
from surveyrisk.preprocessing.encoding import to_float_matrix
from surveyrisk.preprocessing.step import is_category

ROUNDS_PER_CHECKPOINT = 4
"""On a small survey, scoring the held-out rows costs more than a boosting round."""
DEFAULT_MAX_BIN = 255
MIN_PARALLEL_ROW_COUNT = 20_000


class Booster(Learner):
    """`params` holds the library's own hyperparameters and `rounds`, the number of boosting rounds. In a search,
    `rounds` is the maximum for early stopping.

    The fitted trees are kept in the library's stable file format, so that later versions can read them.
    """

    averages_trials = True
    dataset_parameter_names: ClassVar[frozenset[str]]
    """The parameters that the library reads when it bins the data."""
    prerequisites: ClassVar[dict[str, tuple[str, Any]]] = {}

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray) -> Self:
        params = dict(self.params or {})
        rounds = params.pop("rounds", 100)
        self.columns_ = [str(name) for name in X.columns]
        dataset = self._create_dataset(X, y, sample_weight, self._get_dataset_params(params))
        self.trees_ = self._train_booster(params, dataset, rounds)
        self.__dict__.pop("booster", None)
        return self

    def check_parameters(self, model: ModelSettings) -> None:
        super().check_parameters(model)
        for name in sorted(model.parameter_names):
            prerequisite, value = self.prerequisites.get(name, (None, None))
            if prerequisite and prerequisite not in model.space and model.params.get(prerequisite) != value:
                raise InputError(
                    f"parameter '{name}' of model '{model.name}' has no effect without "
                    f"{prerequisite}: {str(value).lower()}."
                )

    def finalize_params(
        self, params: Params, checkpoint: int, inner_row_count: int, row_count: int
    ) -> Params:
        """Return `params` for the final fit: more rounds for more rows, and a `learning_rate` that is lower for small
        samples, to reduce variance, and higher for large ones, to save time."""
        row_factor = (row_count / inner_row_count) ** 0.4
        total_step = params["learning_rate"] * checkpoint * ROUNDS_PER_CHECKPOINT * row_factor
        learning_rate = min(params["learning_rate"] * float(np.clip(row_count / 50_000, 0.4, 1.25)), 1.0)
        return params | {"learning_rate": learning_rate, "rounds": math.ceil(total_step / learning_rate)}

    def compute_gains(self) -> pd.Series:
        """Return each predictor's total gain over its splits."""
        raise NotImplementedError

    def compute_shap_values(self, X: pd.DataFrame) -> np.ndarray:
        """Return SHAP values on the booster's own scale, a column for each predictor."""
        raise NotImplementedError

    def _get_dataset_params(self, params: Params) -> Params:
        return {name: value for name, value in params.items() if name in self.dataset_parameter_names}

    def _cache_datasets[Datasets](self, create: Callable[[Params], Datasets]) -> Callable[[Params], Datasets]:
        """Return a function of a trial's parameters that calls `create` only when its dataset parameters change."""
        datasets_by_key: dict[str, Datasets] = {}

        def get_datasets(params: Params) -> Datasets:
            if (key := repr(dataset_params := self._get_dataset_params(params))) not in datasets_by_key:
                datasets_by_key.clear()
                datasets_by_key[key] = create(dataset_params)
            return datasets_by_key[key]

        return get_datasets

    def _create_dataset(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, dataset_params: Params
    ) -> Any:
        raise NotImplementedError

    def _train_booster(self, params: Params, dataset: Any, rounds: int) -> np.ndarray:
        """Return the bytes of the library's model file after `rounds` rounds."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "booster"}


class LightGbm(Booster):
    parameter_names = booster_parameters.LIGHTGBM
    dataset_parameter_names = booster_parameters.LIGHTGBM_DATASET
    prerequisites = booster_parameters.LIGHTGBM_PREREQUISITES

    @cached_property
    def booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.trees_.tobytes().decode())

    def risk(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.booster.predict(to_float_matrix(X), num_threads=_choose_thread_count(X)))

    def prepare_inner_fold(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, held_out: pd.DataFrame
    ) -> Checkpoints:
        @self._cache_datasets
        def get_datasets(dataset_params: Params) -> tuple[lightgbm.Dataset, lightgbm.Dataset]:
            dataset = self._create_dataset(X, y, weight, dataset_params)
            test = dataset.create_valid(
                to_float_matrix(held_out), np.zeros(len(held_out)), params=dataset.params
            )
            return dataset, test.construct()

        def iter_checkpoints(params: Params) -> Iterator[np.ndarray]:
            (dataset, test), params = get_datasets(params), dict(params)
            rounds = params.pop("rounds")
            booster = lightgbm.Booster(self._get_base_params() | params, dataset).add_valid(test, "held out")
            risks: list[np.ndarray] = []

            # A custom metric is the only public access to the predictions that LightGBM updates in each round.
            def record_risk(risk: np.ndarray, _: lightgbm.Dataset) -> tuple[str, float, bool]:
                risks.append(risk.copy())
                return "", 0.0, False

            for _ in range(math.ceil(rounds / ROUNDS_PER_CHECKPOINT)):
                for _ in range(ROUNDS_PER_CHECKPOINT):
                    booster.update()
                booster.eval_valid(record_risk)
                yield risks.pop()

        return iter_checkpoints

    def compute_gains(self) -> pd.Series:
        return pd.Series(self.booster.feature_importance("gain"), self.columns_)

    def compute_shap_values(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.booster.predict(to_float_matrix(X), pred_contrib=True, num_threads=1))[:, :-1]

    def count_parameters(self) -> int:
        return int(self.booster.feature_importance("split").sum()) + self.booster.num_trees()

    def _get_base_params(self) -> Params:
        return {
            "objective": "binary",
            "metric": "None",
            "max_bin": DEFAULT_MAX_BIN,
            "feature_pre_filter": False,  # Lets trials with other leaf sizes share the bins.
            "force_row_wise": True,  # Otherwise chosen by a timed test, which would make results vary.
            "deterministic": True,
            "num_threads": 1,
            "seed": self.seed,
            "verbosity": -1,
        }

    def _create_dataset(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, dataset_params: Params
    ) -> lightgbm.Dataset:
        category_indices = [index for index, (_, column) in enumerate(X.items()) if is_category(column)]
        params = self._get_base_params() | dataset_params
        return lightgbm.Dataset(
            to_float_matrix(X), y, weight=weight, categorical_feature=category_indices, params=params
        ).construct()

    def _train_booster(self, params: Params, dataset: lightgbm.Dataset, rounds: int) -> np.ndarray:
        booster = lightgbm.Booster(self._get_base_params() | params, dataset)
        for _ in range(rounds):
            booster.update()
        # Each predictor's minimum and maximum is one person's value, and prediction does not use it.
        text = re.sub(
            r"(?m)^(feature_infos=).*",
            lambda line: line[1] + " ".join(["none"] * dataset.num_feature()),
            booster.model_to_string(),
        )
        return np.frombuffer(text.encode(), np.uint8)


class XgBoost(Booster):
    parameter_names = booster_parameters.XGBOOST
    dataset_parameter_names = booster_parameters.XGBOOST_DATASET

    @cached_property
    def booster(self) -> xgboost.Booster:
        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.trees_))

    def risk(self, X: pd.DataFrame) -> np.ndarray:
        booster = self.booster
        if (thread_count := _choose_thread_count(X)) > 1:
            booster = booster.copy()  # A booster is thread-safe only while no parameter is set on it.
            booster.set_param({"nthread": thread_count})
        return booster.inplace_predict(
            np.ascontiguousarray(to_float_matrix(X)), validate_features=False
        ).astype(float)

    def prepare_inner_fold(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, held_out: pd.DataFrame
    ) -> Checkpoints:
        get_dataset = self._cache_datasets(
            lambda dataset_params: self._create_dataset(X, y, weight, dataset_params)
        )
        test = self._create_matrix(held_out)

        def iter_checkpoints(params: Params) -> Iterator[np.ndarray]:
            dataset, params = get_dataset(params), dict(params)
            rounds = params.pop("rounds")
            booster = _TrainingBooster(self._get_base_params() | params, [dataset, test])
            for start in range(0, rounds, ROUNDS_PER_CHECKPOINT):
                for iteration in range(start, start + ROUNDS_PER_CHECKPOINT):
                    booster.update(dataset, iteration)
                yield booster.predict(test, validate_features=False).astype(float)

        return iter_checkpoints

    def compute_gains(self) -> pd.Series:
        gain = self.booster.get_score(importance_type="total_gain")
        return pd.Series([gain.get(f"f{index}", 0.0) for index in range(len(self.columns_))], self.columns_)

    def compute_shap_values(self, X: pd.DataFrame) -> np.ndarray:
        return self.booster.predict(self._create_matrix(X), pred_contribs=True, validate_features=False)[
            :, :-1
        ]

    def count_parameters(self) -> int:
        return sum(tree.count("leaf=") for tree in self.booster.get_dump())

    def _get_base_params(self) -> Params:
        return {
            "objective": "binary:logistic",
            "max_bin": DEFAULT_MAX_BIN,
            "nthread": 1,
            "seed": self.seed,
            "seed_per_iteration": True,  # XGBoost's random state is per thread, and the inner folds share a thread.
        }

    def _create_matrix(self, X: pd.DataFrame) -> xgboost.DMatrix:
        return xgboost.DMatrix(to_float_matrix(X), **_get_matrix_options(X))

    def _create_dataset(
        self, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray, dataset_params: Params
    ) -> xgboost.DMatrix:
        max_bin = dataset_params.get("max_bin", DEFAULT_MAX_BIN)
        return _TrainingMatrix(
            to_float_matrix(X), y, weight=weight, max_bin=max_bin, **_get_matrix_options(X)
        )

    def _train_booster(self, params: Params, dataset: xgboost.DMatrix, rounds: int) -> np.ndarray:
        booster = _TrainingBooster(self._get_base_params() | params, [dataset])
        for iteration in range(rounds):
            booster.update(dataset, iteration)
        return np.frombuffer(booster.save_raw("ubj"), np.uint8)


def _cache_feature_types(base: Any) -> Any:
    """Return the property `feature_types` of the class `base`, with its value cached once it is set."""

    def get_feature_types(self: Any) -> list[str] | None:
        if vars(self).get("cached_feature_types") is None:
            self.cached_feature_types = base.feature_types.fget(self)
        return self.cached_feature_types

    return property(get_feature_types, base.feature_types.fset)


# In every round, `update` reads the public `feature_names` and `feature_types` of the booster and of the matrix
# through the C API, which adds 8-22% to a round on a small survey. Here the columns have no names and their types
# never change, so these subclasses answer from Python.
class _TrainingBooster(xgboost.Booster):
    feature_names = None
    feature_types = _cache_feature_types(xgboost.Booster)


class _TrainingMatrix(xgboost.QuantileDMatrix):
    feature_names = None
    feature_types = _cache_feature_types(xgboost.QuantileDMatrix)


def _get_matrix_options(X: pd.DataFrame) -> dict[str, Any]:
    feature_types = ["c" if is_category(column) else "q" for _, column in X.items()]
    return {"feature_types": feature_types, "enable_categorical": True, "nthread": 1}


def _choose_thread_count(X: pd.DataFrame) -> int:
    """Return the number of threads to predict `X` with, which does not affect the predictions.

    Only the main thread uses several: LightGBM's thread count is process-wide, and other threads may be fitting.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    return cpu_count() if is_main_thread and len(X) >= MIN_PARALLEL_ROW_COUNT else 1

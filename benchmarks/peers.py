"""Run another tool on one task, and print its out-of-fold risks and seconds as JSON.

peer_comparison.py runs this in a separate environment, because the peers are not dependencies of surveyrisk. Each
`load_*` function imports a tool, outside the timed section, and returns a function from a fold to its test rows' risks.
"""

import argparse
import json
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

ROLE_COLUMNS = ["outcome", "weight", "cluster", "fold"]
CORE_COUNT = 2


def encode_predictors(train, test):
    """Return both matrices after median imputation, scaling and one-hot encoding, fitted on `train`."""
    encoder = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_exclude="number"),
        ),
    )
    return encoder.fit_transform(train.drop(columns=ROLE_COLUMNS)), encoder.transform(
        test.drop(columns=ROLE_COLUMNS)
    )


def load_logistic():
    def fit_predict(train, test, time_budget):
        X_train, X_test = encode_predictors(train, test)
        return (
            LogisticRegression(max_iter=1000)
            .fit(X_train, train.outcome, train.weight)
            .predict_proba(X_test)[:, 1]
        )

    return fit_predict


def load_grid_search():
    """Return the method of Hasan et al.: a grid search on AUC for each booster, then the AUC-weighted vote."""
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    common_grid = {"learning_rate": [0.01, 0.1], "n_estimators": [100, 300]}
    grids = [
        (XGBClassifier(n_jobs=1), {"max_depth": [3, 5, 7], "min_child_weight": [1, 5]}),
        (LGBMClassifier(n_jobs=1, verbose=-1), {"num_leaves": [7, 15, 31], "min_child_samples": [20, 50]}),
    ]

    def fit_predict(train, test, time_budget):
        X_train, X_test = encode_predictors(train, test)
        searches = [
            GridSearchCV(model, common_grid | model_grid, scoring="roc_auc", cv=5, n_jobs=CORE_COUNT).fit(
                X_train, train.outcome, sample_weight=train.weight.to_numpy()
            )
            for model, model_grid in grids
        ]
        risks = [search.predict_proba(X_test)[:, 1] for search in searches]
        return np.average(risks, axis=0, weights=[search.best_score_ for search in searches])

    return fit_predict


def load_flaml():
    from flaml import AutoML

    def fit_predict(train, test, time_budget):
        automl = AutoML()
        automl.fit(
            train.drop(columns=ROLE_COLUMNS),
            train.outcome,
            task="classification",
            metric="log_loss",
            sample_weight=train.weight.to_numpy(),
            groups=train.cluster.to_numpy(),
            split_type="group",
            eval_method="cv",
            n_splits=3,
            time_budget=time_budget,
            n_jobs=CORE_COUNT,
            seed=0,
            verbose=0,
        )
        return automl.predict_proba(test.drop(columns=ROLE_COLUMNS))[:, 1]

    return fit_predict


def load_catboost():
    """Return CatBoost with its default hyperparameters."""
    from catboost import CatBoostClassifier

    def get_predictors(table):
        X = table.drop(columns=ROLE_COLUMNS)
        return X.fillna(dict.fromkeys(X.select_dtypes(exclude="number"), "missing"))

    def fit_predict(train, test, time_budget):
        X = get_predictors(train)
        model = CatBoostClassifier(
            cat_features=list(X.select_dtypes(exclude="number")),
            thread_count=CORE_COUNT,
            allow_writing_files=False,
            verbose=False,
        )
        return model.fit(X, train.outcome, sample_weight=train.weight).predict_proba(get_predictors(test))[
            :, 1
        ]

    return fit_predict


def load_autogluon():
    """Return AutoGluon with its tree models, bagged five times."""
    from autogluon.tabular import TabularPredictor

    def fit_predict(train, test, time_budget):
        with tempfile.TemporaryDirectory() as directory:
            predictor = TabularPredictor(
                "outcome",
                eval_metric="log_loss",
                sample_weight="weight",
                weight_evaluation=True,
                path=directory,
                verbosity=0,
            )
            predictor.fit(
                train.drop(columns=["cluster", "fold"]),
                hyperparameters={name: {} for name in ("GBM", "XGB", "CAT", "RF", "XT")},
                num_bag_folds=5,
                time_limit=180 if len(train) > 20_000 else 60,
                num_cpus=CORE_COUNT,
                ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
            )
            return predictor.predict_proba(test.drop(columns=ROLE_COLUMNS))[1].to_numpy()

    return fit_predict


PEERS = {
    "logistic": load_logistic,
    "grid": load_grid_search,
    "flaml": load_flaml,
    "catboost": load_catboost,
    "autogluon": load_autogluon,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("task", type=Path)
    parser.add_argument("--budget", type=float, default=60, help="FLAML's seconds, for all folds together")
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.task, keep_default_na=False, na_values=[""])
    folds, risk = sorted(set(table.fold) - {-1}), np.empty(len(table))
    with redirect_stdout(sys.stderr):
        fit_predict = PEERS[arguments.peer]()
        start_time = time.perf_counter()
        for fold in folds:
            train, test = table[table.fold != fold].reset_index(drop=True), table[table.fold == fold]
            train["weight"] /= train.weight.mean()
            risk[test.index] = fit_predict(train, test, arguments.budget / len(folds))
    seconds = time.perf_counter() - start_time
    print(json.dumps({"seconds": seconds, "risk": risk[table.fold >= 0].tolist()}))


if __name__ == "__main__":
    main()

"""The class behind each `kind` in conf/. A module is imported only when its kind is requested."""

from inspect import signature
from pkgutil import resolve_name
from typing import Any

from surveyrisk.config.model import Params
from surveyrisk.errors import InputError, suggest_alternative

ESTIMATOR_PATHS = {
    "model": {
        "lightgbm": "models.boosters:LightGbm",
        "xgboost": "models.boosters:XgBoost",
        "forest": "models.forest:Forest",
        "linear": "models.linear:Linear",
        "additive": "models.linear:Additive",
        "gaussian_bayes": "models.classical:GaussianBayes",
        "bernoulli_bayes": "models.classical:BernoulliBayes",
        "categorical_bayes": "models.categorical_bayes:CategoricalBayes",
        "tree": "models.classical:Tree",
        "network": "models.network:Network",
        "points": "models.points:Points",
        "vote": "models.ensembles:Vote",
        "stack": "models.ensembles:Stack",
    },
    "encode": {"encoder": "preprocessing.encoding:Encoder"},
    "prepare": {"bin": "preprocessing.binning:Binner", "lump": "preprocessing.binning:Lumper"},
    "impute": {
        "median": "preprocessing.imputation:MedianImputer",
        "mode": "preprocessing.imputation:ModeImputer",
        # Incomplete test rows are imputed, because every candidate is scored on all of them.
        "drop": "preprocessing.imputation:MedianImputer",
        "mice": "preprocessing.mice:MiceImputer",
    },
    "select": {
        "fisher": "selection.ranking:Fisher",
        "rf": "selection.ranking:ForestPermutation",
        "lgb": "selection.ranking:LightGbmGain",
        "xgb": "selection.ranking:XgBoostGain",
        "chi_square": "selection.chi_square:ChiSquare",
        "vif": "selection.collinearity:Vif",
        "stepwise": "selection.stepwise:Stepwise",
        "multidmet": "selection.multidmet:MultiDMet",
    },
    "features": {
        "hdbscan": "preprocessing.clusters:Hdbscan",
        "urf": "preprocessing.proximity:UnsupervisedForest",
    },
}


def build_estimator(group: str, kind: str, arguments: Params, seed: int) -> Any:
    """Return an unfitted step or model. If its class takes a seed and `arguments` has none, it gets `seed`."""
    if kind not in ESTIMATOR_PATHS[group]:
        raise InputError(
            f"there is no {group} of kind '{kind}'. {suggest_alternative(kind, ESTIMATOR_PATHS[group])}"
        )
    cls = resolve_name(f"surveyrisk.{ESTIMATOR_PATHS[group][kind]}")
    parameters = signature(cls).parameters
    for name in arguments.keys() - parameters.keys():
        hint = suggest_alternative(name, parameters) if parameters else "It takes none."
        raise InputError(f"unknown key '{name}' for {group}={kind}. {hint}")
    return cls(**({"seed": seed} if "seed" in parameters else {}) | arguments)

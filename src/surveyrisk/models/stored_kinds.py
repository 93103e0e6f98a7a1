"""Model format 2: the kinds of object that a saved pipeline can hold, and the state that each stores.

The kind and field names on the left are the format, and never change. The class paths and attribute names on the right
follow the code.
"""

from typing import NamedTuple


class Kind(NamedTuple):
    class_path: str
    fields: dict[str, str]
    """The attribute behind each stored field."""
    file_suffix: str | None = None
    """If set, the field `booster` holds a library's own file, and is stored as one."""


_LEARNER = {"params": "params", "seed": "seed"}
_BOOSTER = _LEARNER | {"columns": "columns_", "booster": "trees_"}
_DENSE = _LEARNER | {"one_hot": "one_hot_"}
_ENSEMBLE = {"members": "members", "weights": "weights_"}
_TREE_ARRAYS = (
    *("left_child", "right_child", "feature", "threshold"),
    *("missing_goes_left", "impurity", "weight", "class_proportions"),
)

KINDS = {
    "pipeline": Kind("sklearn.pipeline:Pipeline", {"steps": "steps"}),
    "encoder": Kind(
        "surveyrisk.preprocessing.encoding:Encoder", {"predictors": "predictors", "levels": "levels_"}
    ),
    "median_imputer": Kind(
        "surveyrisk.preprocessing.imputation:MedianImputer", {"fill_values": "fill_values_"}
    ),
    "mode_imputer": Kind("surveyrisk.preprocessing.imputation:ModeImputer", {"fill_values": "fill_values_"}),
    "mice_imputer": Kind(
        "surveyrisk.preprocessing.mice:MiceImputer",
        {
            "sweeps": "sweeps",
            "donors": "donors",
            "seed": "seed",
            "columns": "columns_",
            "equations": "equations_",
        },
    ),
    "binner": Kind(
        "surveyrisk.preprocessing.binning:Binner", {"edges": "edges_", "is_integer": "is_integer_"}
    ),
    "lumper": Kind("surveyrisk.preprocessing.binning:Lumper", {"rare_levels": "rare_levels_"}),
    "column_selector": Kind(
        "surveyrisk.preprocessing.column_selection:ColumnSelector", {"columns": "selected_", "top": "top"}
    ),
    "feature_union": Kind("surveyrisk.preprocessing.feature_union:FeatureUnion", {"steps": "steps"}),
    "one_hot_encoder": Kind(
        "surveyrisk.preprocessing.one_hot:OneHotEncoder",
        {
            "scaling": "numbers",
            "medians": "medians_",
            "scales": "scales_",
            "has_missing": "has_missing_",
            "columns": "columns_",
        },
    ),
    "rank_components": Kind(
        "surveyrisk.preprocessing.clusters:RankComponents",
        {"one_hot": "one_hot_", "quantiles": "quantiles_", "center": "center_", "axes": "axes_"},
    ),
    "hdbscan": Kind(
        "surveyrisk.preprocessing.clusters:Hdbscan",
        {
            "min_samples": "min_samples",
            "space": "space_",
            "points": "points_",
            "labels": "labels_",
            "core_distances": "core_distances_",
            "birth_densities": "birth_densities_",
            "peak_densities": "peak_densities_",
        },
    ),
    "unsupervised_forest": Kind(
        "surveyrisk.preprocessing.proximity:UnsupervisedForest",
        {"trees": "trees_", "loadings": "loadings_", "center": "center_"},
    ),
    "decision_tree": Kind(
        "surveyrisk.preprocessing.decision_tree:DecisionTree", {name: name for name in _TREE_ARRAYS}
    ),
    "lightgbm": Kind("surveyrisk.models.boosters:LightGbm", _BOOSTER, ".txt"),
    "xgboost": Kind("surveyrisk.models.boosters:XgBoost", _BOOSTER, ".ubj"),
    "forest": Kind("surveyrisk.models.forest:Forest", _BOOSTER | {"prevalence": "prevalence_"}, ".txt"),
    "linear": Kind("surveyrisk.models.linear:Linear", _DENSE | {"coefficients": "fitted_"}),
    "additive": Kind("surveyrisk.models.linear:Additive", _DENSE | {"coefficients": "fitted_"}),
    "gaussian_bayes": Kind("surveyrisk.models.classical:GaussianBayes", _DENSE | {"arrays": "fitted_"}),
    "bernoulli_bayes": Kind("surveyrisk.models.classical:BernoulliBayes", _DENSE | {"arrays": "fitted_"}),
    "categorical_bayes": Kind(
        "surveyrisk.models.categorical_bayes:CategoricalBayes",
        _LEARNER | {"prior_log_odds": "prior_log_odds_", "edges": "edges_", "log_ratios": "log_ratios_"},
    ),
    "tree": Kind("surveyrisk.models.classical:Tree", _DENSE | {"tree": "fitted_"}),
    "network": Kind("surveyrisk.models.network:Network", _DENSE | {"layers": "fitted_"}),
    "points": Kind(
        "surveyrisk.models.points:Points",
        _LEARNER
        | {"conditions": "conditions_", "points": "points_", "intercept": "intercept_", "slope": "slope_"},
    ),
    "condition": Kind(
        "surveyrisk.models.points_search:Condition",
        {name: name for name in ("predictor", "levels", "low", "high", "is_negated", "holds_if_missing")},
    ),
    "average": Kind("surveyrisk.models.ensembles:Average", _ENSEMBLE),
    "vote": Kind("surveyrisk.models.ensembles:Vote", _ENSEMBLE),
    "stack": Kind("surveyrisk.models.ensembles:Stack", _ENSEMBLE | {"intercept": "intercept_"}),
}

"""Settings of the steps that precede the model: imputation, preparation, selection, features and balancing."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from surveyrisk.config.strict import StrictSettings

STEP_ARGUMENTS = {
    "impute.sweeps": "The number of passes over the predictors that have missing values.",
    "impute.donors": (
        "A missing value is copied from one of this many training rows with the nearest predicted mean."
    ),
    "impute.max_rows": "The maximum number of training rows for the equations and the donors.",
    "prepare.bin.count": "The number of bins for each numeric predictor.",
    "prepare.bin.edges": (
        "Explicit cut points by predictor, as in `'prepare.bin.edges.age=[20,25,30]'`. A bin includes its lower edge."
    ),
    "prepare.lump.share": "A category with less than this proportion of the weight is merged.",
    "prepare.lump.most": "The maximum number of levels that remain, including the merged one.",
    "select.top": "The number of predictors to keep. With null they are ranked and all kept.",
    "select.trees": "The number of trees in the forest.",
    "select.alpha": "The significance level of the design-adjusted test.",
    "select.max_blank": (
        "A predictor that is missing in more than this proportion of the training rows is dropped."
    ),
    "select.search": "`greedy`, or `best_first`, which backtracks to other subsets.",
    "select.judge": (
        "The classifier that scores a subset: `naive_bayes`, or `logistic`, which is fitted for each subset and is "
        "far slower."
    ),
    "select.folds": "The number of cross-validation folds on which a subset is scored.",
    "select.patience": "`best_first` stops after this many consecutive expansions without improvement.",
    "select.max_vif": "The maximum variance inflation factor among the kept predictors.",
    "select.max_correlation": "The maximum correlation between two kept predictors.",
    "features.hdbscan.components": "The number of principal components of the rank-scaled predictors to cluster.",
    "features.hdbscan.min_cluster_size": "The minimum number of rows in a cluster.",
    "features.hdbscan.min_samples": "HDBSCAN's `min_samples`. Higher values label more rows as noise.",
    "features.hdbscan.max_rows": "A training set with more rows is subsampled.",
    "features.hdbscan.ignore": "Names or patterns of the predictors to exclude from the clustering.",
    "features.urf.coordinates": "The number of principal coordinates to add.",
    "features.urf.trees": "The number of trees in the unsupervised forest.",
    "features.urf.min_samples_leaf": "The minimum number of rows in a leaf.",
    "features.urf.rows_per_tree": "The maximum number of rows, real and shuffled, on which a tree is grown.",
}
"""The descriptions of the keys that are passed to a step's constructor, and so have no settings field."""


class StepOption(StrictSettings):
    """One step: its `kind`, and any other keys as that kind's arguments."""

    model_config = ConfigDict(extra="allow")
    kind: str
    """The method, which the option's file sets."""

    @property
    def arguments(self) -> dict[str, Any]:
        """The keyword arguments for the step's constructor."""
        return dict(self.model_extra or {})


class Impute(StepOption):
    imputations: int = Field(1, ge=1)
    """The number of imputations. The pipeline is fitted once for each, with its own seed, and the risks are
    averaged."""


class Balance(StrictSettings):
    kind: Literal["none", "undersample", "class_ratio", "cases"]
    """The method, which the option's file sets."""
    recalibrate: bool = True
    """Whether to recalibrate the output on inner out-of-fold scores. With false it is a score, not a probability."""
    column: str = "cases"
    """The column of case counts for `balance=cases`."""

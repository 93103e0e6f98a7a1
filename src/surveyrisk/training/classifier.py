"""The training procedure of the commands as a scikit-learn classifier."""

import warnings
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype, is_numeric_dtype
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from surveyrisk.config.candidate import Candidate
from surveyrisk.data.readers.cells import format_cell
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.training.cross_validation import fit_all_rows
from surveyrisk.training.task_runner import TaskRunner

type Choice = str | dict[str, Any]

_NUMERIC_OBJECT_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
"""The results of pandas's `infer_dtype` for which a column of Python objects is read as numbers."""


class RiskClassifier(ClassifierMixin, BaseEstimator):
    """A binary classifier that tunes its hyperparameters on inner folds of whole clusters, with survey weights.

    `fit` runs the same code as the final fit of `surveyrisk train`. It takes `X` as it is: unlike the command, it
    does not screen the predictors for leakage or special codes, and does not pool rare categories.

    Parameters
    ----------
    model : str or dict
        The configuration group of that name: an option, such as `model="logistic"`, or a dict that changes an
        option's keys, such as `select={"use": "fisher", "top": 5}`. The next six take the same forms.
    search : str or dict
        The hyperparameter search.
    impute : str or dict
        The imputation of missing values.
    prepare : str or dict
        The binning of numbers and the merging of rare categories.
    select : str or dict
        The selection of predictors.
    features : str or dict
        The unsupervised features to add.
    balance : str or dict
        The treatment of class imbalance.
    n_jobs : int or None
        The number of threads, each of which fits one member of an ensemble. None means 1, and -1 every core.
    random_state : int, RandomState or None
        Seeds the inner folds, the search and the learners. An integer is the commands' `seed`.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The sorted class labels. The second is the event.
    pipeline_ : Pipeline
        The fitted preprocessing steps and model.
    best_params_ : dict
        The hyperparameters of the final fit, by the name of each learner.
    is_categorical_ : ndarray of shape (n_features_in_,)
        Whether each column of `X` was read as categories rather than numbers.
    categories_ : dict
        The training categories of each such column.
    n_features_in_ : int
        The number of columns of `X`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The column names of `X`, if they are all strings.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from sklearn.model_selection import GroupKFold, cross_validate
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.normal(size=400), "wealth": rng.choice(["poor", "rich", None], 400)})
    >>> y = np.where(X["age"] + rng.normal(size=400) > 0, "unvaccinated", "immunised")
    >>> cluster, weight = np.arange(400) // 10, rng.uniform(0.5, 2, 400)
    >>> classifier = RiskClassifier(model="logistic").fit(X, y, sample_weight=weight, groups=cluster)
    >>> classifier.predict(pd.DataFrame({"age": [-2, 2], "wealth": ["rich", None]})).tolist()
    ['immunised', 'unvaccinated']

    Without metadata routing, `groups=` reaches only the outer folds, so pass the clusters in `params` too:

    >>> params = {"groups": cluster, "sample_weight": weight}
    >>> scores = cross_validate(classifier, X, y, groups=cluster, cv=GroupKFold(3), params=params)
    >>> bool(scores["test_score"].mean() > 0.7)
    True
    """

    # As for GroupKFold: with metadata routing, clusters that are passed are used without `set_fit_request`.
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        model: Choice = "lgb_xgb",
        search: Choice = "default",
        *,
        impute: Choice = "native",
        prepare: Choice = "none",
        select: Choice = "none",
        features: Choice = "none",
        balance: Choice = "none",
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.model = model
        self.search = search
        self.impute = impute
        self.prepare = prepare
        self.select = select
        self.features = features
        self.balance = balance
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Tune the hyperparameters, fit on all rows and return the classifier.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_features)
            Columns of numbers, text or categories, with missing values allowed.
        y : array of shape (n_samples,)
            Any two class labels.
        sample_weight : array of shape (n_samples,), optional
            Survey weights on any scale. A row with weight 0 is left out.
        groups : array of shape (n_samples,), optional
            Each row's cluster. No inner fold splits a cluster. By default each row is its own.
        """
        candidate = self._create_candidate()
        frame = _to_frame(X)
        validate_data(self, X, y, skip_check_array=True)
        labels = _check_labels(y)
        weight = np.ones(len(frame)) if sample_weight is None else _check_weights(sample_weight)
        cluster = np.arange(len(frame)) if groups is None else _number_clusters(groups)
        check_consistent_length(frame, labels, weight, cluster)
        row_mask = weight > 0
        self.classes_ = _find_classes(labels[row_mask])
        self.is_categorical_ = np.array([_is_categorical(column) for _, column in frame.items()])
        sample = Sample(
            name="X",
            predictors=self._convert_predictors(frame),
            outcomes=pd.DataFrame({"y": (labels == self.classes_[1]).astype(float)}),
            weight=weight,
            cluster=cluster,
            cluster_stratum=np.zeros(cluster.max() + 1, int),
            row=np.arange(len(frame)),
            labels={"y": f"y = {self.classes_[1]}"},
        ).take(row_mask)
        self.categories_ = {
            name: column.dropna().unique().tolist()
            for name, column in sample.predictors.select_dtypes("category").items()
        }
        runner = TaskRunner(effective_n_jobs(self.n_jobs))
        fit = fit_all_rows(sample, candidate, "clusters", self._draw_seed(), runner)
        self.pipeline_, self.best_params_ = fit.pipeline, fit.params
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's probability of each of `classes_`. An unseen category counts as a missing value."""
        check_is_fitted(self, "pipeline_")
        frame = _to_frame(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        predictors = self._convert_predictors(frame)
        for name, categories in self.categories_.items():
            observed = predictors[name].dropna()
            if len(observed) and not observed.isin(categories).any():
                message = (
                    f"column '{name}' of X has none of its training categories, so it counts as missing."
                )
                warnings.warn(message, stacklevel=2)
        return self.pipeline_.predict_proba(predictors)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's more probable class. For another threshold, use `FixedThresholdClassifier`."""
        class_index = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_index]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "pipeline_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _create_candidate(self) -> Candidate:
        choices = self.get_params(deep=False)
        del choices["n_jobs"], choices["random_state"]
        candidate = Candidate.from_options().with_changes(**choices)
        if candidate.balance.kind == "cases":
            raise InputError(
                "balance='cases' needs a column of case counts. Multiply them into sample_weight."
            )
        return candidate

    def _draw_seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**30))

    def _convert_predictors(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return `frame` with the column names and types of training: floats, and categories of text."""
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(frame.shape[1])])
        return pd.DataFrame(
            {
                name: _to_categories(column) if is_categorical else _to_numbers(column, name)
                for name, is_categorical, (_, column) in zip(
                    names, self.is_categorical_, frame.items(), strict=True
                )
            }
        )


def _to_frame(X: ArrayLike) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        # NumPy would turn the numbers in a nested list into text if any other column holds text.
        dtype = object if isinstance(X, list | tuple) else None
        return pd.DataFrame(check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X"))
    if X.empty:
        raise InputError(f"X has shape {X.shape}. It needs at least one row and one column.")
    return X


def _is_categorical(column: pd.Series) -> bool:
    if column.dtype == object:
        return infer_dtype(column.dropna()) not in _NUMERIC_OBJECT_TYPES
    return not is_numeric_dtype(column)


def _to_categories(column: pd.Series) -> pd.Categorical:
    """Return `column` with text levels, so that the codes 1 and 1.0 are one category."""
    if column.dtype == object:
        column = column.map(format_cell, na_action="ignore")
    values = column.astype("category").array
    level_codes, levels = pd.factorize(np.array([format_cell(level) for level in values.categories], object))
    return pd.Categorical.from_codes(np.append(level_codes, -1)[values.codes], levels)


def _to_numbers(column: pd.Series, name: str) -> np.ndarray:
    try:
        values = column.to_numpy(float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise InputError(f"column '{name}' of X held numbers in training, but {error}.") from error
    if np.isinf(values).any():
        raise InputError(f"column '{name}' of X contains infinity. Replace it with a number or NaN.")
    return values


def _check_labels(y: ArrayLike) -> np.ndarray:
    labels = column_or_1d(y, warn=True)
    if missing_count := pd.isna(labels).sum():
        raise InputError(f"y has {missing_count:,} missing values (NaN). Leave those rows out.")
    check_classification_targets(labels)
    return labels


def _find_classes(labels: np.ndarray) -> np.ndarray:
    classes = np.unique(labels)
    if len(classes) > 2:
        raise InputError(f"Only binary classification is supported, but y has {len(classes)} classes.")
    if len(classes) < 2:
        raise InputError(
            f"y has one class, '{classes[0]}', in the rows with a positive weight. It needs two."
        )
    return classes


def _check_weights(sample_weight: ArrayLike) -> np.ndarray:
    weight = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weight.ndim != 1:
        raise InputError(f"sample_weight has shape {weight.shape}. It needs one value for each row.")
    if weight.min() < 0:
        raise InputError(f"sample_weight has the negative value {weight.min():g}. Weights must be 0 or more.")
    if not weight.any():
        raise InputError("sample_weight is zero in every row. At least one weight must be non-zero.")
    return weight


def _number_clusters(groups: ArrayLike) -> np.ndarray:
    cluster = pd.factorize(column_or_1d(groups), sort=True)[0]
    if missing_count := (cluster < 0).sum():
        raise InputError(f"groups has {missing_count:,} missing values. Give every row a cluster.")
    return cluster

"""Naive Bayes and single trees. scikit-learn fits them, and their state is kept as plain arrays."""

import numpy as np
from scipy.special import expit
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.tree import DecisionTreeClassifier

from surveyrisk.config.model import Params
from surveyrisk.models.dense import Dense
from surveyrisk.models.estimator import clip_risk
from surveyrisk.preprocessing.decision_tree import DecisionTree

Arrays = dict[str, np.ndarray]


class NaiveBayes(Dense):
    """The log odds are those of the prior plus a log likelihood ratio for each one-hot column."""

    def compute_terms(self, fitted: Arrays, matrix: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the prior log odds, and the log likelihood ratio of each cell of `matrix`."""
        raise NotImplementedError

    def _predict_risk(self, fitted: Arrays, matrix: np.ndarray) -> np.ndarray:
        prior_log_odds, log_ratios = self.compute_terms(fitted, matrix)
        return clip_risk(expit(prior_log_odds + log_ratios.sum(axis=1)))


class GaussianBayes(NaiveBayes):
    parameter_names = frozenset(GaussianNB().get_params())

    def count_parameters(self) -> int:
        return 2 * self.fitted_["means"].size

    def compute_terms(self, fitted: Arrays, matrix: np.ndarray) -> tuple[float, np.ndarray]:
        prior_log_odds = np.diff(np.log(fitted["priors"])).item()
        if not fitted["variances"].all():  # Every column was constant, so there is no variance to divide by.
            return prior_log_odds, np.zeros(matrix.shape)
        negative, positive = (
            np.log(variance) + (matrix - mean) ** 2 / variance
            for mean, variance in zip(
                fitted["means"].astype(float), fitted["variances"].astype(float), strict=True
            )
        )
        return prior_log_odds, (negative - positive) / 2

    def _fit_state(self, params: Params, matrix: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Arrays:
        fitted = GaussianNB(**params).fit(matrix, y, weight)
        return {"priors": fitted.class_prior_, "means": fitted.theta_, "variances": fitted.var_}


class BernoulliBayes(NaiveBayes):
    numbers = "above_median"
    parameter_names = frozenset(BernoulliNB().get_params())

    def count_parameters(self) -> int:
        return self.fitted_["log_probabilities"].size

    def compute_terms(self, fitted: Arrays, matrix: np.ndarray) -> tuple[float, np.ndarray]:
        log_present = fitted["log_probabilities"].astype(float)
        log_absent = np.log1p(-np.exp(log_present))
        log_ratios = np.where(matrix, log_present[1] - log_present[0], log_absent[1] - log_absent[0])
        return np.diff(fitted["log_priors"].astype(float)).item(), log_ratios

    def _fit_state(self, params: Params, matrix: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Arrays:
        fitted = BernoulliNB(**params).fit(matrix, y, weight)
        return {"log_priors": fitted.class_log_prior_, "log_probabilities": fitted.feature_log_prob_}


class Tree(Dense):
    """CART. Numbers are not scaled, so that the split thresholds are in the predictors' units."""

    numbers = "raw"
    parameter_names = frozenset(DecisionTreeClassifier().get_params()) - {"random_state"}

    def count_parameters(self) -> int:
        return self.fitted_.leaf_count

    def _fit_state(
        self, params: Params, matrix: np.ndarray, y: np.ndarray, weight: np.ndarray
    ) -> DecisionTree:
        classifier = DecisionTreeClassifier(random_state=self.seed, **params)
        return DecisionTree.from_estimator(classifier.fit(matrix, y, weight))

    def _predict_risk(self, fitted: DecisionTree, matrix: np.ndarray) -> np.ndarray:
        return clip_risk(fitted.class_proportions[fitted.find_leaves(matrix), 0, 1])

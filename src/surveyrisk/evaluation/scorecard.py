"""HMM(m, r): equation 4 of Hailu and Edris, "MultiDMet", divided by the weights so that it lies in 0 to 1."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surveyrisk.config.knowledge import Knowledge
from surveyrisk.config.scorecard import Scorecard
from surveyrisk.errors import InputError
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.comparison import Comparison
from surveyrisk.evaluation.directions import Contrast, build_contrasts, compute_effects
from surveyrisk.evaluation.significance import find_reference, run_corrected_test

MIN_EFFECT_SIZE = 0.005
"""A smaller change in risk has no direction."""
MIN_MODEL_SIZE, MAX_MODEL_SIZE = 10, 10_000
"""The model sizes at which simplicity is 1 and 0."""
PERTURBATION_COUNT = 2000
SIGNIFICANCE_POINTS = {"win": 1, "better": 1, "tie": 0.5, "not clearly different": 0.5, "loss": 0, "worse": 0}


@dataclass(frozen=True, eq=False)
class ScorecardResult:
    criteria: pd.DataFrame
    """From 0 to 1, with a row for each candidate and a column for each criterion that counts."""
    weights: pd.Series
    """Of those criteria; they sum to 1."""
    unevaluated: list[str]
    """Criteria that were required but could not be evaluated."""
    sizes: pd.Series
    contrasts: dict[str, Contrast]
    effects: pd.DataFrame
    """For each candidate and declared direction, the change in risk; above 0 agrees."""

    @property
    def hmm(self) -> pd.Series:
        return (self.criteria @ self.weights).clip(0, 1).round(12).rename("hmm")

    def compute_perturbed_wins(self, seed: int) -> pd.Series:
        """Return the proportion of trials that each candidate wins when each weight gets a random factor of 1/2 to
        2."""
        factors = 2 ** np.random.default_rng(seed).uniform(-1, 1, (PERTURBATION_COUNT, len(self.weights)))
        scores = ((factors * self.weights.to_numpy()) @ self.criteria.to_numpy().T).round(12)
        win_counts = np.bincount(scores.argmax(axis=1), minlength=scores.shape[1])
        return pd.Series(win_counts / PERTURBATION_COUNT, self.hmm.index)

    def find_leave_one_out_winners(self) -> dict[str, str]:
        """Return the winner when each criterion in turn is excluded."""
        contributions = self.criteria * self.weights
        return {
            name: contributions.drop(columns=name).sum(axis=1).round(12).idxmax() for name in contributions
        }


def compute_scorecard(comparison: Comparison, scorecard: Scorecard, knowledge: Knowledge) -> ScorecardResult:
    """Return each candidate's score on the criteria that `scorecard` requires and that can be evaluated."""
    assessments = comparison.assessments
    weights = pd.Series(scorecard.effective_weights)
    sample = next(iter(assessments.values())).sample
    contrasts = build_contrasts(knowledge, sample) if weights["knowledge"] else {}
    effects = pd.DataFrame(
        [compute_effects(assessment, contrasts) if contrasts else {} for assessment in assessments.values()],
        list(assessments),
        dtype=float,
    )
    metrics = comparison.to_frame().set_index("model")
    rates, skill = metrics[["sensitivity", "specificity"]], (metrics["auroc"] - 0.5).clip(lower=0)
    sizes = pd.Series({name: _compute_median_size(assessment) for name, assessment in assessments.items()})
    seconds = [_compute_median_fit_seconds(assessment) for assessment in assessments.values()]
    criteria = pd.DataFrame(
        {
            "roc": skill / (skill.max() or 1),
            "confusion": metrics[["accuracy", "sensitivity", "specificity"]].mean(axis=1, skipna=False),
            "imbalance": rates.min(axis=1, skipna=False) / rates.max(axis=1).clip(lower=1e-12),
            "significance": [
                _score_significance(assessment, comparison, scorecard) for assessment in assessments.values()
            ],
            "cost": 1 - np.searchsorted(sorted(scorecard.cost_bands), seconds) / len(scorecard.cost_bands),
            "simplicity": (
                np.log(MAX_MODEL_SIZE / sizes.clip(MIN_MODEL_SIZE, MAX_MODEL_SIZE))
                / np.log(MAX_MODEL_SIZE / MIN_MODEL_SIZE)
            ),
            "knowledge": (1 + np.sign(effects.mask(effects.abs() < MIN_EFFECT_SIZE, 0)).mean(axis=1)) / 2,
            "practicality": [
                scorecard.get_practicality(assessment.candidate) for assessment in assessments.values()
            ],
        }
    )
    required = weights.index[weights > 0]
    unevaluated = [name for name in required if criteria[name].isna().all()]
    if (evaluated := required.drop(unevaluated)).empty:
        raise InputError(
            f"the scorecard cannot judge {', '.join(unevaluated)} here. Require another criterion too."
        )
    return ScorecardResult(
        criteria[evaluated].fillna(0),
        weights[evaluated] / weights[evaluated].sum(),
        unevaluated,
        sizes,
        contrasts,
        effects,
    )


def _score_significance(candidate: Assessment, comparison: Comparison, scorecard: Scorecard) -> float:
    reference = find_reference(candidate, comparison, scorecard.reference)
    if reference is None:
        return np.nan
    if scorecard.test == "corrected_t":
        return SIGNIFICANCE_POINTS.get(
            run_corrected_test(candidate, reference, scorecard.metric).result, np.nan
        )
    return SIGNIFICANCE_POINTS[candidate.scores.compare_with(reference.scores, scorecard.metric)]


def _compute_median_size(assessment: Assessment) -> int:
    return round(np.median([pipeline[-1].count_parameters() for pipeline in assessment.pipelines.values()]))


def _compute_median_fit_seconds(assessment: Assessment) -> float:
    assert assessment.cross_validation
    return float(np.median([fit.seconds for fit in assessment.cross_validation.fits]))

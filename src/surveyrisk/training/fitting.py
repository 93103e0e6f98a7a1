"""The unit of work: one model, tuned and fitted on one fold's training rows; and ensembles of such fits."""

import time
from dataclasses import dataclass, field, replace
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.model import Params, Search
from surveyrisk.data.sample import Sample
from surveyrisk.data.splits import make_inner_folds
from surveyrisk.models.ensembles import Average, Stack
from surveyrisk.models.estimator import Learner, RiskModel
from surveyrisk.stats.folds import Fold
from surveyrisk.stats.metrics import find_best_threshold
from surveyrisk.training.balancing import apply_costs, select_training_rows, temper_weights
from surveyrisk.training.estimator_registry import build_estimator
from surveyrisk.training.search import tune_hyperparameters
from surveyrisk.training.selected_imputation import refit_on_selection
from surveyrisk.training.steps import Cache, FoldFrames, plan_steps
from surveyrisk.training.trial import InnerFold, TrialResult

MIN_OUTCOME_PROPORTION = 0.05
"""Of `search.held_out_rows`, the proportion that the rarer outcome must reach."""
TRIAL_SHRINKAGE = 100.0
"""The `shrinkage` of the stack of a learner's trials."""
_FOLD_CACHE_LOCK = Lock()
"""`lru_cache` alone could give two threads different caches for one fold."""


@dataclass(frozen=True)
class InnerRisks:
    """Out-of-fold risks within the training rows: the only input of a vote, recalibration or threshold."""

    y: np.ndarray
    weight: np.ndarray
    risk: np.ndarray


@dataclass(frozen=True)
class Fit:
    """One candidate, tuned and fitted on one fold."""

    pipeline: Pipeline
    risk: np.ndarray
    """The risks of the fold's test rows."""
    inner: InnerRisks
    params: dict[str, Params]
    """The hyperparameters that each learner was fitted with, by its name. Those of an average of trials are its
    best trial's."""
    trials: list[dict[str, Any]] = field(default_factory=list)
    seconds: float = 0.0
    """CPU time. It includes a preprocessing step only if this fit was the first to need that step."""

    @property
    def threshold(self) -> float:
        """The threshold with the best F2 on the inner folds."""
        return find_best_threshold(self.inner.y, self.inner.risk, self.inner.weight)


def fit_fold(sample: Sample, candidate: Candidate, fold: Fold, seed: int, imputation: int = 0) -> Fit:
    """Return the fit of a candidate with a single learner. `imputation` is the index of a multiple imputation.

    It is a pure function of its arguments, and never reads the outcomes of the fold's test rows.
    """
    start_time = time.thread_time()
    with _FOLD_CACHE_LOCK:
        cache = get_fold_cache(sample.fingerprint, fold.key)
    model, search, balance = candidate.model, candidate.search, candidate.balance

    rows_key = repr(
        (
            candidate.impute.kind == "drop" and (candidate.predictors or True),
            balance.kind == "undersample",
            seed,
        )
    )
    population = cache.get_or_compute(
        rows_key, lambda: select_training_rows(sample.take(fold.train), candidate, seed)
    )
    test = cache.get_or_compute("test", lambda: sample.predictors.iloc[fold.test].reset_index(drop=True))

    # The steps before the first supervised one cannot leak an outcome, so all inner folds share one fit of them.
    steps = plan_steps(candidate, seed, imputation)
    shared_count = next((index for index, step in enumerate(steps) if step.build().supervised), len(steps))
    shared_steps, refitted_steps = steps[:shared_count], steps[shared_count:]
    raw = FoldFrames(rows_key, population, population.predictors, test)
    shared = raw.apply_steps(shared_steps, cache)
    training = apply_costs(population, balance)
    shared = replace(shared, key=shared.key + repr((balance.kind, balance.column)), sample=training)

    folds = cache.get_or_compute(
        rows_key + repr((search.folds, search.max_rows, search.held_out_rows)),
        lambda: _choose_inner_folds(population, fold.kind, search, seed),
    )
    learner: Learner = build_estimator("model", model.kind, {}, seed)

    def prepare_inner_fold(inner: Fold) -> InnerFold:
        frames = shared.split_inner_fold(inner, cache).apply_steps(refitted_steps, cache)
        weight = temper_weights(frames.sample, model.weight_power)
        iter_checkpoints = learner.prepare_inner_fold(frames.train, frames.sample.y, weight, frames.test)
        return InnerFold(iter_checkpoints, training.y[inner.test], training.weight[inner.test])

    max_selected = int(np.clip(search.max_rows // len(training), 1, search.averaged_trials))
    inner_folds = list(map(prepare_inner_fold, folds))
    result = tune_hyperparameters(
        model, search, inner_folds, seed, max_selected if learner.averages_trials else 1
    )

    frames = refit_on_selection(raw, shared.apply_steps(refitted_steps, cache), steps, cache)
    inner_row_count = round(np.mean([len(inner.train) for inner in folds]))
    fit_weight = temper_weights(training, model.weight_power)

    def refit_trial(trial: TrialResult) -> Learner:
        params = learner.finalize_params(trial.params, trial.checkpoint, inner_row_count, len(training))
        refitted = build_estimator("model", model.kind, {"params": params}, seed)
        return refitted.fit(frames.train, training.y, fit_weight)

    learners = {number: refit_trial(trial) for number, trial in result.selected.items()}
    held_out_index = np.concatenate([inner.test for inner in folds])
    held_out_y = training.y[held_out_index]
    estimator, inner_risk, trial_weights = _combine_trials(
        learners, result.selected, held_out_y, training.weight[held_out_index]
    )
    return Fit(
        pipeline=Pipeline([*frames.steps, ("model", estimator)]),
        risk=estimator.risk(frames.test) if len(test) else np.empty(0),
        inner=InnerRisks(held_out_y, population.weight[held_out_index], inner_risk),
        params={model.name: next(iter(learners.values())).params or {}},
        trials=[
            {"model": model.name, **record, "weight": trial_weights.get(record["trial"], 0.0)}
            for record in result.records
        ],
        seconds=time.thread_time() - start_time,
    )


def _combine_trials(
    learners: dict[int, Learner], trials: dict[int, TrialResult], y: np.ndarray, weight: np.ndarray
) -> tuple[RiskModel, np.ndarray, dict[int, float]]:
    """Return the model that the refitted `learners` make, its inner out-of-fold risks, and each trial's weight.

    `y` and `weight` are those of the inner folds' held-out rows.
    """
    best = next(iter(trials))
    if not learners[best].averages_trials:
        return learners[best], trials[best].risk, {best: 1.0}
    risks = np.column_stack([trial.risk for trial in trials.values()])
    stack = Stack({f"trial {number}": learner for number, learner in learners.items()}, TRIAL_SHRINKAGE)
    stack.fit(risks, y, weight)
    return stack, stack.combine_risks(risks), dict(zip(trials, stack.weights_.tolist(), strict=True))


def _choose_inner_folds(sample: Sample, kind: str, search: Search, seed: int) -> list[Fold]:
    """Return the fewest inner folds that hold out `search.held_out_rows`. Of forward folds, they are the latest."""
    folds = make_inner_folds(sample, kind, search.folds, seed, search.max_rows)
    if search.held_out_rows:
        for start in reversed(range(len(folds))):
            y = np.concatenate([sample.y[fold.test] for fold in folds[start:]])
            if min(len(y), min(y.sum(), len(y) - y.sum()) / MIN_OUTCOME_PROPORTION) >= search.held_out_rows:
                return folds[start:]
    return folds


@lru_cache(maxsize=2)
def get_fold_cache(sample_fingerprint: str, fold_key: str) -> Cache:
    """Return the cache that a process's fits on one fold share. Tasks are scheduled fold by fold, so two suffice."""
    return Cache()


def combine_fits(fits: dict[str, Fit], ensemble: Average, shared_step_count: int | None = None) -> Fit:
    """Fit `ensemble` on the inner out-of-fold risks of `fits`, its members by name, and return the combined fit.

    The members' first `shared_step_count` steps are identical and are kept once. By default that is all their steps.
    """
    members = list(fits.values())
    first = members[0]
    step_count = len(first.pipeline) - 1 if shared_step_count is None else shared_step_count
    ensemble.members = {
        name: fit.pipeline[-1] if shared_step_count is None else fit.pipeline[step_count:]
        for name, fit in fits.items()
    }
    inner_risks = np.column_stack([fit.inner.risk for fit in members])
    ensemble.fit(inner_risks, first.inner.y, first.inner.weight)
    return Fit(
        pipeline=Pipeline([*first.pipeline.steps[:step_count], ("model", ensemble)]),
        risk=ensemble.combine_risks(np.column_stack([fit.risk for fit in members])),
        inner=replace(first.inner, risk=ensemble.combine_risks(inner_risks)),
        params={name: params for fit in reversed(members) for name, params in fit.params.items()},
        trials=[trial for fit in members for trial in fit.trials],
        seconds=sum(fit.seconds for fit in members),
    )

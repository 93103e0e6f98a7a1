"""Nested cross-validation: every candidate, tuned and fitted inside every fold."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.model import ModelSettings
from surveyrisk.data.sample import Sample
from surveyrisk.data.splits import make_final_fold
from surveyrisk.errors import InputError
from surveyrisk.models.ensembles import Average, Stack
from surveyrisk.stats.folds import Fold
from surveyrisk.training.estimator_registry import build_estimator
from surveyrisk.training.fitting import Fit, combine_fits, fit_fold, get_fold_cache
from surveyrisk.training.predictions import OutOfFoldPredictions
from surveyrisk.training.steps import plan_steps
from surveyrisk.training.task_runner import TaskRunner


@dataclass(frozen=True, eq=False)
class CrossValidationResult:
    """One candidate, fitted on each fold."""

    candidate: Candidate
    sample: Sample
    folds: Sequence[Fold]
    fits: Sequence[Fit]

    @cached_property
    def risks(self) -> OutOfFoldPredictions:
        test_sizes = [len(fold.test) for fold in self.folds]
        return OutOfFoldPredictions(
            sample=self.sample,
            index=np.concatenate([fold.test for fold in self.folds]),
            fold=np.repeat([fold.number for fold in self.folds], test_sizes),
            risk=np.concatenate([fit.risk for fit in self.fits]),
            tuned_threshold=np.repeat([fit.threshold for fit in self.fits], test_sizes),
        )

    @property
    def folds_key(self) -> str:
        """A digest that is equal for two results only if they have the same folds."""
        return hashlib.sha256("".join(fold.key for fold in self.folds).encode()).hexdigest()[:32]

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each trial of the hyperparameter search in each fold."""
        pairs = zip(self.folds, self.fits, strict=True)
        return pd.DataFrame([{"fold": fold.number} | trial for fold, fit in pairs for trial in fit.trials])


def cross_validate(
    sample: Sample,
    candidate: Candidate,
    folds: Sequence[Fold],
    seed: int = 0,
    runner: TaskRunner | None = None,
    title: str = "Validating",
) -> CrossValidationResult:
    """Return the result of one candidate, or raise the exception that stopped it. `title` labels the progress bar."""
    (result,) = cross_validate_candidates(sample, [candidate], folds, seed, runner, title)
    if isinstance(result, Exception):
        raise result
    return result


def fit_all_rows(
    sample: Sample,
    candidate: Candidate,
    kind: str = "clusters",
    seed: int = 0,
    runner: TaskRunner | None = None,
) -> Fit:
    """Return the candidate tuned and fitted on every row. The inner folds follow `kind`, the kind of validation."""
    fold = make_final_fold(sample, kind)
    return cross_validate(sample, candidate, [fold], seed, runner, "Fitting on all rows").fits[0]


def cross_validate_candidates(
    sample: Sample,
    candidates: Sequence[Candidate],
    folds: Sequence[Fold],
    seed: int = 0,
    runner: TaskRunner | None = None,
    title: str = "Validating",
) -> list[CrossValidationResult | Exception]:
    """Return each candidate's result, or the exception that stopped it. A fit that several need is computed once."""
    for candidate in candidates:
        check_candidate(candidate, seed)

    def get_task_key(candidate: Candidate, model: ModelSettings, imputation: int, fold: Fold) -> str:
        settings = _replace_model(candidate, model).model_dump_json(
            exclude={"label": True, "balance": {"recalibrate"}}
        )
        return f"{sample.fingerprint} {fold.key} {seed} {imputation} {settings}"

    tasks = {
        get_task_key(candidate, model, imputation, fold): (
            fit_fold,
            (sample, _replace_model(candidate, model), fold, seed, imputation),
        )
        for fold in folds
        for candidate in candidates
        for imputation in range(candidate.impute.imputations)
        for model in _iter_learners(candidate.model)
    }
    results = (runner or TaskRunner()).run(tasks, shared=sample, title=title)
    get_fold_cache.cache_clear()

    def collect_result(candidate: Candidate) -> CrossValidationResult | Exception:
        def get_fit(model: ModelSettings, imputation: int, fold: Fold) -> Fit:
            return results[get_task_key(candidate, model, imputation, fold)]

        imputations = range(candidate.impute.imputations)
        for model, imputation, fold in product(_iter_learners(candidate.model), imputations, folds):
            result = results[get_task_key(candidate, model, imputation, fold)]
            if isinstance(result, Exception):
                return _translate_error(model.name, result)
            if not np.isfinite(result.risk).all():
                return InputError(f"model '{model.name}' gave risks that are not numbers. Check its params.")
        fits = [_assemble_fit(candidate, fold, get_fit) for fold in folds]
        return CrossValidationResult(candidate, sample, folds, fits)

    return [collect_result(candidate) for candidate in candidates]


def check_candidate(candidate: Candidate, seed: int) -> None:
    """Raise InputError for an unknown kind or key, before anything is fitted.

    It also imports the estimators' modules, so that the worker threads do not.
    """
    for step in plan_steps(candidate, seed):
        step.build()
    for model in _iter_learners(candidate.model):
        build_estimator("model", model.kind, {}, seed).check_parameters(model)


def _replace_model(candidate: Candidate, model: ModelSettings) -> Candidate:
    return candidate.model_copy(update={"model": model})


def _iter_learners(model: ModelSettings) -> Iterator[ModelSettings]:
    """Yield `model` or, if it is an ensemble, its members at any depth."""
    if not model.members:
        yield model
    for member in model.members:
        yield from _iter_learners(member)


def _assemble_fit(
    candidate: Candidate, fold: Fold, get_fit: Callable[[ModelSettings, int, Fold], Fit]
) -> Fit:
    """Return the candidate's fit from its learners' fits: ensembles first, then imputations, then recalibration."""

    def assemble_model(model: ModelSettings, imputation: int) -> Fit:
        if not model.members:
            return get_fit(model, imputation, fold)
        members = {member.name: assemble_model(member, imputation) for member in model.members}
        return combine_fits(members, build_estimator("model", model.kind, {"members": {}} | model.params, 0))

    fits = {
        f"imputation {index}": assemble_model(candidate.model, index)
        for index in range(candidate.impute.imputations)
    }
    fit = combine_fits(fits, Average({}), shared_step_count=1) if len(fits) > 1 else fits["imputation 0"]
    if candidate.balance.kind != "none" and candidate.balance.recalibrate:
        return combine_fits({"score": fit}, Stack({}, shrinkage=0.01))
    return fit


def _translate_error(model_name: str, error: Exception) -> Exception:
    """Return a library's error about a hyperparameter or the data as a one-line InputError."""
    if isinstance(error, InputError | MemoryError):
        return error
    reason = " ".join(str(error).split())[:300] or repr(error)
    input_error = InputError(f"model '{model_name}' could not be fitted: {reason}")
    input_error.__cause__ = error
    return input_error

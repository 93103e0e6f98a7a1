"""The hyperparameter search for one learner on the inner folds of one training set.

It starts from the model's portfolio (`guesses`), continues with Optuna's sampler while trials lower the loss, and
returns the trials that are worth averaging.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from scipy.special import expit

from surveyrisk.config.model import ModelSettings, Params, Range, Search
from surveyrisk.errors import InputError
from surveyrisk.models.ensembles import to_log_odds
from surveyrisk.training.trial import InnerFold, Objective, TrialResult, iter_cumulative_results

MIN_RELATIVE_GAIN = 0.001
"""A trial is worth continuing the search for, or adding to the average, if it lowers the loss by this proportion."""
PRUNING_MARGIN = 0.05
"""A trial is pruned once its loss exceeds the best trial's on the same folds by this proportion."""

optuna.logging.set_verbosity(optuna.logging.WARNING)

Space = dict[str, Range | list[Any]]


@dataclass(frozen=True)
class SearchResult:
    selected: dict[int, TrialResult]
    """The trials to refit and average, by trial number, the best first."""
    records: list[dict[str, Any]]
    """A row of trials.csv for each trial. There are none if there was nothing to search."""


def tune_hyperparameters(
    model: ModelSettings, search: Search, inner_folds: Sequence[InnerFold], seed: int, max_selected: int = 1
) -> SearchResult:
    """Return at most `max_selected` trials. With nothing to search, only the first of `model.guesses` is evaluated."""
    objective = Objective.from_folds(search.metric, inner_folds)
    space = {name: values for name, values in model.space.items() if name not in model.params}
    if not space or not search.trials:
        params = (model.guesses or [{}])[0] | model.params
        *_, result = iter_cumulative_results(params, inner_folds, search.metric)
        return SearchResult(_require_trials({0: result} if np.isfinite(result.loss) else {}, model), [])

    study = _create_study(model.guesses, space, seed)
    completed: dict[int, TrialResult] = {}
    selected: dict[int, TrialResult] = {}
    # The best trial's losses on the first fold, the first two, and so on.
    best_losses = [np.inf] * len(inner_folds)
    reference_loss, last_gain, records = np.inf, 0, []
    for number in range(search.trials):
        trial = study.ask()
        params = {name: _suggest_value(trial, name, values) for name, values in space.items()}
        losses = []
        for result in iter_cumulative_results(params | model.params, inner_folds, search.metric):
            losses.append(result.loss)
            if result.loss > best_losses[len(losses) - 1] * (1 + PRUNING_MARGIN):
                break
        record = {"trial": number, "state": "failed", "score": None}
        if not np.isfinite(result.loss):
            study.tell(trial, np.inf)
        elif len(losses) < len(inner_folds):
            trial.report(result.loss, len(losses))
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            record["state"] = "pruned"
        else:
            study.tell(trial, result.loss)
            record |= {"state": "complete", "score": objective.convert(result.loss)}
            best_losses = min(best_losses, losses, key=lambda fold_losses: fold_losses[-1])
            completed[number] = result
            selected, loss = _select_trials(completed, objective, max_selected)
            if loss < reference_loss * (1 - MIN_RELATIVE_GAIN):
                reference_loss, last_gain = loss, number
        records.append(record | params)
        if selected and search.early_stopping and number - last_gain >= search.early_stopping:
            break
    return SearchResult(_require_trials(selected, model), records)


def _select_trials(
    results: dict[int, TrialResult], objective: Objective, max_count: int
) -> tuple[dict[int, TrialResult], float]:
    """Return the trials to average and the loss of their mean log odds.

    Starting from the best trial, it adds the one that lowers that loss most, as in Caruana et al., "Ensemble
    selection from libraries of models", but without replacement.
    """
    best = min(results, key=lambda number: results[number].loss)
    selected, loss = {best: results[best]}, results[best].loss
    while len(selected) < min(max_count, len(results)):
        total = sum(to_log_odds(result.risk) for result in selected.values())
        new_loss, number = min(
            (objective.compute_loss(expit((total + to_log_odds(result.risk)) / (len(selected) + 1))), number)
            for number, result in results.items()
            if number not in selected
        )
        if new_loss > loss * (1 - MIN_RELATIVE_GAIN / max_count):
            break
        selected[number], loss = results[number], new_loss
    return selected, loss


def _create_study(guesses: list[Params], space: Space, seed: int) -> optuna.Study:
    """Return a study that minimises a loss, with `guesses` queued. Values outside `space` are sampled instead."""
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=max(3, len(guesses)))
    )
    for guess in guesses:
        params = {name: value for name, value in guess.items() if _is_in_space(value, space.get(name))}
        study.enqueue_trial(params, skip_if_exists=True)
    return study


def _require_trials(selected: dict[int, TrialResult], model: ModelSettings) -> dict[int, TrialResult]:
    if not selected:
        raise InputError(f"model '{model.name}' gave risks that are not numbers. Check its params and space.")
    return selected


def _suggest_value(trial: optuna.Trial, name: str, values: Range | list[Any]) -> Any:
    if isinstance(values, list):
        return trial.suggest_categorical(name, values)
    if isinstance(values.low, int) and isinstance(values.high, int):
        return trial.suggest_int(name, values.low, values.high, log=values.log)
    return trial.suggest_float(name, values.low, values.high, log=values.log)


def _is_in_space(value: Any, values: Range | list[Any] | None) -> bool:
    return values.low <= value <= values.high if isinstance(values, Range) else value in (values or [])

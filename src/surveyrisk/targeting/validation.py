"""Out-of-fold risks of several vaccines: the multi-output network's, and those of baselines on its folds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.target import MultiOutputSettings
from surveyrisk.config.validation import Validation
from surveyrisk.data.sample import Sample
from surveyrisk.data.splits import make_folds, make_inner_folds
from surveyrisk.evaluation.scores import score_predictions
from surveyrisk.stats.folds import Fold, normalize_weights
from surveyrisk.targeting.multi_output import MultiOutputNetwork
from surveyrisk.training.cross_validation import cross_validate_candidates
from surveyrisk.training.predictions import OutOfFoldPredictions
from surveyrisk.training.steps import Cache, FoldFrames, plan_steps
from surveyrisk.training.task_runner import TaskRunner

NETWORK_NAME = "R-MLP"
METRIC_COLUMNS = {"ppv": "precision", "sensitivity": "recall"} | {
    name: name for name in ("accuracy", "f1", "flagged", "auroc", "log_loss")
}


def make_vaccine_folds(sample: Sample, fold_count: int, seed: int) -> list[Fold]:
    """Return folds of whole clusters, stratified on missing any of the vaccines."""
    return make_folds(_merge_outcomes(sample), Validation(folds=fold_count), seed)


def cross_validate_network(
    sample: Sample,
    folds: Sequence[Fold],
    steps: Candidate,
    settings: MultiOutputSettings,
    seed: int,
    runner: TaskRunner,
) -> pd.DataFrame:
    """Return each row's out-of-fold risk of missing each vaccine. `steps` supplies the preprocessing and search."""
    for step in plan_steps(steps, seed):
        step.build()
    key = f"{NETWORK_NAME} {sample.fingerprint} {seed} {steps.model_dump_json()} {settings.model_dump_json()}"
    calls = {key + fold.key: (_fit_fold, (sample, fold, steps, settings, seed)) for fold in folds}
    risks = np.empty(sample.outcomes.shape)
    for fold, result in zip(folds, runner.run(dict(calls), sample, NETWORK_NAME).values(), strict=True):
        if isinstance(result, Exception):
            raise result
        risks[fold.test] = result
    return pd.DataFrame(risks, columns=sample.outcomes.columns)


def score_vaccines(
    sample: Sample,
    folds: Sequence[Fold],
    network_risks: pd.DataFrame,
    baselines: Sequence[Candidate],
    threshold: float,
    seed: int,
    runner: TaskRunner,
) -> pd.DataFrame:
    """Return a row of metrics per vaccine and model. `network_is` compares the network's log loss with that
    model's.
    """
    index = np.concatenate([fold.test for fold in folds])
    fold_numbers = np.repeat([fold.number for fold in folds], [len(fold.test) for fold in folds])
    records = []
    for vaccine, risk in network_risks.items():
        vaccine_sample = sample.select_outcome(str(vaccine))
        results = {
            NETWORK_NAME: OutOfFoldPredictions(
                vaccine_sample, index, fold_numbers, risk.to_numpy()[index], np.full(len(index), threshold)
            )
        }
        failed = []
        for baseline, result in zip(
            baselines,
            cross_validate_candidates(vaccine_sample, baselines, folds, seed, runner, str(vaccine)),
            strict=True,
        ):
            if isinstance(result, Exception):
                failed.append(
                    {"vaccine": vaccine, "model": baseline.name, "network_is": f"not compared ({result})"}
                )
            else:
                results[baseline.name] = result.risks
        scores = dict(zip(results, score_predictions(list(results.values()), threshold, seed), strict=True))
        for model, model_scores in scores.items():
            values = {column: model_scores.values[name] for name, column in METRIC_COLUMNS.items()}
            verdict = "" if model == NETWORK_NAME else scores[NETWORK_NAME].compare_with(model_scores)
            records.append({"vaccine": vaccine, "model": model, **values, "network_is": verdict})
        records += failed
    return pd.DataFrame(records)


def _fit_fold(
    sample: Sample, fold: Fold, steps: Candidate, settings: MultiOutputSettings, seed: int
) -> np.ndarray:
    """Return the test rows' risks, averaged over the imputations.

    The network is tuned on the first imputation, within the training rows.
    """
    train_sample = sample.take(fold.train)
    train_sample = replace(train_sample, weight=normalize_weights(train_sample.weight))
    raw_frames = FoldFrames(
        "", train_sample, train_sample.predictors, sample.predictors.iloc[fold.test].reset_index(drop=True)
    )
    Y, risks = train_sample.outcomes.to_numpy(), []
    for imputation in range(steps.impute.imputations):
        frames = raw_frames.apply_steps(plan_steps(steps, seed, imputation), Cache())
        if imputation == 0:
            inner_folds = make_inner_folds(
                _merge_outcomes(train_sample), fold.kind, steps.search.folds, seed, steps.search.max_rows
            )
            settings = MultiOutputNetwork(settings, seed).tune_settings(
                frames.train, Y, train_sample.weight, inner_folds
            )
        risks.append(
            MultiOutputNetwork(settings, seed + imputation)
            .fit(frames.train, Y, train_sample.weight)
            .predict_proba(frames.test)
        )
    return np.mean(risks, axis=0)


def _merge_outcomes(sample: Sample) -> Sample:
    """Return `sample` with the single outcome of missing any vaccine."""
    return replace(sample, outcomes=sample.outcomes.max(axis=1).to_frame("missed any vaccine"))

"""Fitting a candidate's preprocessing steps on one fold. A step that candidates share is fitted once."""

import copy
import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, NamedTuple

import pandas as pd

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.model import Params
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.preprocessing.feature_union import FeatureUnion, concatenate_columns
from surveyrisk.preprocessing.step import Step
from surveyrisk.stats.folds import Fold, normalize_weights
from surveyrisk.training.estimator_registry import build_estimator


class Cache:
    """Values by key. A thread that requests a value which another thread is computing blocks until it is ready."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.locks: dict[str, Lock] = defaultdict(Lock)
        self.locks_mutex = Lock()

    def get_or_compute[Value](self, key: str, compute: Callable[[], Value]) -> Value:
        with self.locks_mutex:
            lock = self.locks[key]
        with lock:
            if key not in self.values:
                self.values[key] = compute()
            return self.values[key]


class StepSpec(NamedTuple):
    """The arguments of `build_estimator` for one step."""

    group: str
    kind: str
    arguments: Params
    seed: int

    def build(self) -> Step:
        return build_estimator(*self)


def plan_steps(candidate: Candidate, seed: int, imputation: int = 0) -> list[StepSpec]:
    """Return the candidate's steps in order. `imputation` offsets the imputer's seed."""
    steps = [
        StepSpec("encode", "encoder", {"predictors": candidate.predictors}, seed),
        StepSpec("impute", candidate.impute.kind, candidate.impute.arguments, seed + imputation),
        *(StepSpec("prepare", kind, arguments, seed) for kind, arguments in candidate.prepare.items()),
        StepSpec("select", candidate.select.kind, candidate.select.arguments, seed),
        *(StepSpec("features", kind, arguments, seed) for kind, arguments in candidate.features.items()),
    ]
    for step in steps:
        if step.kind in ("none", "native") and step.arguments:
            raise InputError(f"{step.group}={step.kind} takes no key '{next(iter(step.arguments))}'.")
    return [step for step in steps if step.kind not in ("none", "native")]


@dataclass(frozen=True)
class FoldFrames:
    """A fold's training and test predictors, transformed by `steps`."""

    key: str
    """Identifies the rows and the steps in the fold's cache."""
    sample: Sample
    """The training rows, with the weights to fit by."""
    train: pd.DataFrame
    test: pd.DataFrame
    steps: tuple[tuple[str, Step], ...] = ()

    def apply_steps(self, specs: list[StepSpec], cache: Cache) -> FoldFrames:
        """Return the frames after fitting and applying `specs`. Those of the group `features` add columns in
        parallel, each from the output of the other steps."""
        frames = self
        for spec in specs:
            if spec.group != "features":
                frames = frames._apply_step(spec, cache)
        branches = [frames._apply_step(spec, cache) for spec in specs if spec.group == "features"]
        if not branches:
            return frames
        return replace(
            frames,
            key="".join(branch.key for branch in branches),
            train=concatenate_columns(frames.train, *(branch.train for branch in branches)),
            test=concatenate_columns(frames.test, *(branch.test for branch in branches)),
            steps=(*frames.steps, ("features", FeatureUnion(dict(branch.steps[-1] for branch in branches)))),
        )

    def split_inner_fold(self, fold: Fold, cache: Cache) -> FoldFrames:
        """Return the frames of `fold`, whose indices refer to the training rows."""
        key = self.key + fold.key

        def split_rows() -> FoldFrames:
            sample = self.sample.take(fold.train)
            train, test = (self.train.iloc[index].reset_index(drop=True) for index in (fold.train, fold.test))
            return FoldFrames(key, replace(sample, weight=normalize_weights(sample.weight)), train, test)

        return cache.get_or_compute(key, split_rows)

    def _apply_step(self, spec: StepSpec, cache: Cache) -> FoldFrames:
        key = self.key + json.dumps(spec, sort_keys=True, default=str)
        name = spec.kind if spec.group in ("prepare", "features") else spec.group

        def fit_step() -> FoldFrames:
            if spec.group == "select" and spec.arguments.get("top") is not None:
                # A ranking does not depend on `top`, so all values of `top` share one fit.
                ranked = self._apply_step(spec._replace(arguments=spec.arguments | {"top": None}), cache)
                step = copy.copy(ranked.steps[-1][1]).set_params(top=spec.build().top)
                train = step.transform(self.train)
            else:
                step = spec.build()
                train = step.fit_transform(self.train, self.sample)
            test = step.transform(self.test) if len(self.test) else train.iloc[:0]
            return FoldFrames(key, self.sample, train, test, (*self.steps, (name, step)))

        return cache.get_or_compute(key, fit_step)

"""A fitted pipeline with its card, and the directory that stores them. Neither MLflow nor Hydra is needed."""

import hashlib
import json
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.model import Params
from surveyrisk.data.coding.encoding import NOT_APPLICABLE
from surveyrisk.data.coding.schema import (
    create_identity_coding,
    encode_predictors,
    list_raw_columns,
    restrict_coding,
)
from surveyrisk.data.readers.table import Table
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError, suggest_alternative
from surveyrisk.models import format_1
from surveyrisk.models.card import FORMAT, Card, Development
from surveyrisk.models.ensembles import iter_components
from surveyrisk.models.explanation.explainer import ModelExplainer
from surveyrisk.models.input_checks import (
    Profile,
    Summary,
    check_summaries,
    create_profile,
    estimate_profile,
    screen_numbers,
    summarize_column,
)
from surveyrisk.models.serialization import (
    ARRAYS_FILE,
    PIPELINE_FILE,
    deserialize_pipeline,
    serialize_pipeline,
)
from surveyrisk.models.used_predictors import list_used_predictors, restrict_inputs
from surveyrisk.preprocessing.encoding import Encoder
from surveyrisk.preprocessing.feature_union import FeatureUnion
from surveyrisk.preprocessing.step import Step

CARD_FILE = "card.json"
MODEL_FILES = (CARD_FILE, PIPELINE_FILE, ARRAYS_FILE)
"""The files of every model. A booster adds its own under boosters/."""


class FitResult(Protocol):
    """The part of `training.fitting.Fit` that a saved model needs. This package cannot import `training`."""

    @property
    def pipeline(self) -> Pipeline: ...
    @property
    def params(self) -> dict[str, Params]: ...
    @property
    def threshold(self) -> float: ...


@dataclass(frozen=True, eq=False)
class ScoredRows:
    risk: np.ndarray
    warning_masks: dict[str, np.ndarray]
    """The row mask of each warning that applies to any row."""
    unseen_counts: Counter[str]
    """By predictor, the number of rows with a category that is not among the model's levels."""
    summaries: dict[str, Summary]
    predictors: pd.DataFrame
    """The rows as they were scored: coded, and with special codes missing."""

    @property
    def warning_counts(self) -> Counter[str]:
        return Counter({mark: int(row_mask.sum()) for mark, row_mask in self.warning_masks.items()})


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A fitted pipeline and its card. It scores raw rows, coding them as in training."""

    pipeline: Pipeline
    card: Card

    @classmethod
    def from_fit(cls, sample: Sample, candidate: Candidate, fit: FitResult, threshold: float) -> Self:
        """Return the model of `fit`, with a card that describes `sample`. `threshold` is the risk that flags a row."""
        predictors = list_used_predictors(fit.pipeline)
        card = Card(
            **describe_rows(sample),
            outcome=sample.outcome,
            event=sample.event,
            threshold=threshold,
            tuned_threshold=fit.threshold,
            gives_scores=candidate.gives_scores,
            name=candidate.name,
            candidate=candidate.with_changes(),
            params=fit.params,
            coding=restrict_coding(sample.coding or create_identity_coding(sample.predictors), predictors),
            labels={name: sample.get_label(name) for name in predictors},
            predictors=predictors,
            profiles={name: create_profile(sample.predictors[name]) for name in predictors},
        )
        return cls(restrict_inputs(fit.pipeline, predictors), card)

    def with_development(self, development: Development) -> Self:
        return replace(self, card=self.card.model_copy(update={"development": development}))

    @property
    def candidate(self) -> Candidate:
        return self.card.candidate

    @property
    def encoder(self) -> Encoder:
        return self.pipeline[0]

    @property
    def columns(self) -> list[str]:
        """The raw columns that the model reads."""
        return list(list_raw_columns(self.card.coding, self.card.predictors))

    @property
    def keeps_rows(self) -> bool:
        """Whether the pipeline holds values of individual training rows."""
        components = iter_components(self.pipeline)
        return any(step.keeps_rows for component in components for step in _flatten_steps(component.steps))

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        """Each predictor's profile. For format 1 it is estimated from the stored distribution."""
        distributions = self.card.development.predictors if self.card.development else {}
        return {
            name: self.card.profiles.get(name) or estimate_profile(**dict(distributions.get(name, {})))
            for name in self.card.predictors
        }

    def risk(self, rows: pd.DataFrame, accept: Collection[str] = ()) -> np.ndarray:
        """Return the risk of each raw row, or NaN if every predictor is missing.

        A predictor that is clearly in other units or codes raises InputError, unless `accept` names it. Unseen
        categories and values outside the training range are scored, with a warning.
        """
        return self._score_and_check(rows, accept).risk

    def explain(self, rows: pd.DataFrame, accept: Collection[str] = ()) -> pd.DataFrame:
        """Return `risk` and `reason_1` to `reason_3` for each raw row, as `predict explain=true` writes them."""
        scored = self._score_and_check(rows, accept)
        reasons = self.explainer.list_reasons(scored.predictors, scored.risk)
        reasons.insert(0, "risk", scored.risk)
        return reasons.set_axis(rows.index)

    def compute_contributions(self, rows: pd.DataFrame, accept: Collection[str] = ()) -> pd.DataFrame:
        """Return the column `(base)`, a typical row's risk, and a column for each predictor. Each row adds up to the
        risk of that raw row. A contribution is an association in this model, and not a causal effect."""
        scored = self._score_and_check(rows, accept)
        return self.explainer.compute_contributions(scored.predictors, scored.risk).set_axis(rows.index)

    @cached_property
    def explainer(self) -> ModelExplainer:
        return ModelExplainer(self.pipeline, self.card, self.profiles)

    def check_predictor_names(self, key: str, names: Collection[str]) -> None:
        """Raise InputError if the setting `key` has a name in `names` that the model was not trained with."""
        for name in sorted(set(names) - set(self.encoder.levels_)):
            raise InputError(
                f"{key}: the model has no predictor '{name}'. {suggest_alternative(name, self.card.predictors)}"
            )

    def screen_predictors(
        self, coded: pd.DataFrame
    ) -> tuple[pd.DataFrame, dict[str, np.ndarray], dict[str, Summary]]:
        """Return coded predictors with special codes missing, the row mask of each warning, and the summaries."""
        coded, marks = coded.copy(deep=False), {}
        for name, profile in self.profiles.items():
            if coded[name].dtype != "category":
                is_code, is_outside = screen_numbers(coded[name].to_numpy(), profile)
                coded[name] = coded[name].mask(is_code)
                marks[f"{name} is outside the training range"] = is_outside
                marks[f"{name} is a special code, taken as missing"] = is_code
        return (
            coded,
            marks,
            {name: summarize_column(coded[name], profile) for name, profile in self.profiles.items()},
        )

    def _score_and_check(self, rows: pd.DataFrame, accept: Collection[str]) -> ScoredRows:
        scored = self.score(rows)
        check_summaries(scored.summaries, self.profiles, accept)
        for message in describe_warnings(scored.unseen_counts, scored.warning_counts):
            warnings.warn(message, stacklevel=3)
        return scored

    def score(self, rows: pd.DataFrame | Table) -> ScoredRows:
        """Return the risk of each raw row, with the warnings and the summaries for `check_summaries`."""
        coded, marks, summaries = self.screen_predictors(
            encode_predictors(self.card.coding, self.card.predictors, rows)
        )
        has_value = np.zeros(len(coded), bool)
        for _, column in self.encoder.transform(coded).items():
            has_value |= (column.notna() & ~column.isin([NOT_APPLICABLE])).to_numpy()
        marks["no predictor has a known value, so there is no risk"] = ~has_value
        risk = self.pipeline.predict_proba(coded)[:, 1] if len(coded) else np.empty(0)
        return ScoredRows(
            risk=np.where(has_value, risk, np.nan),
            warning_masks={mark: row_mask for mark, row_mask in marks.items() if row_mask.any()},
            unseen_counts=Counter(self.encoder.count_unseen(coded)),
            summaries=summaries,
            predictors=coded,
        )

    def save(self, directory: Path | str) -> None:
        """Write the model to `directory`, in the current format."""
        directory, files = Path(directory), serialize_pipeline(self.pipeline)
        checksums = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
        card = self.card.model_copy(update={"format": FORMAT, "checksums": checksums})
        for path, content in (files | {CARD_FILE: card.model_dump_json(indent=1).encode()}).items():
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_bytes(content)

    @classmethod
    def load(cls, directory: Path | str) -> Self:
        """Return the model in `directory`, or in its subdirectory `model`. No code in it is run."""
        directory = _find_model_directory(Path(directory).expanduser())
        try:
            stored = json.loads((directory / CARD_FILE).read_bytes())
            if stored["format"] <= FORMAT:
                card = Card.model_validate(stored)
                return cls(restrict_inputs(_read_pipeline(directory, card), card.predictors), card)
        except (
            Exception
        ) as error:  # json, zlib, NumPy and Pydantic each have their own errors for damaged bytes.
            reason = " ".join(str(error).split())[:120]
            raise InputError(
                f"the model in {directory} is damaged ({reason}). Copy the whole directory again, or delete it and "
                "train again."
            ) from error
        raise InputError(
            f"the model in {directory} has format {stored['format']}, and this release reads formats up to {FORMAT}. "
            "Upgrade surveyrisk."
        )


def describe_rows(sample: Sample) -> dict[str, Any]:
    """Return the fields of a card that describe the rows that its model was last fitted to."""
    return {
        "release": version("surveyrisk"),
        "dataset": sample.name,
        "population": sample.population,
        "simulated": sample.simulated,
        "fingerprint": sample.fingerprint,
        "rows": len(sample),
        "prevalence": float(np.average(sample.y, weights=sample.weight)),
    }


def _find_model_directory(directory: Path) -> Path:
    for path in (directory, directory / "model"):
        if (path / CARD_FILE).is_file():
            return path
    raise InputError(f"{directory} holds no surveyrisk model. Name a directory such as outputs/train/model.")


def _read_pipeline(directory: Path, card: Card) -> Pipeline:
    if card.format == 1:
        return format_1.read_format_1(directory / format_1.PIPELINE_FILE)
    files = {path: (directory / path).read_bytes() for path in card.checksums}
    for path, content in files.items():
        if hashlib.sha256(content).hexdigest() != card.checksums[path]:
            raise ValueError(f"{path} does not match its checksum")
    return deserialize_pipeline(files)


def describe_warnings(unseen_counts: Mapping[str, int], mark_counts: Mapping[str, int]) -> list[str]:
    """Return one message for all unseen categories and one for all other warnings, omitting either if it is empty."""

    def format_counts(counts: Mapping[str, int], separator: str) -> str:
        return separator.join(f"{name} ({count:,} row{'s' * (count > 1)})" for name, count in counts.items())

    messages = []
    if unseen_counts:
        listed = format_counts(unseen_counts, ", ")
        messages.append(f"categories unseen in training, or rare there, were scored as unknown: {listed}.")
    if mark_counts:
        messages.append(f"{format_counts(mark_counts, '; ')}.")
    return messages


def _flatten_steps(steps: list[Step]) -> Iterator[Step]:
    for step in steps:
        yield from _flatten_steps(list(step.steps.values())) if isinstance(step, FeatureUnion) else [step]

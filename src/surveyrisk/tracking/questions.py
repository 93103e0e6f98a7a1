"""The question that a registered model answers, and the name that it gets."""

import hashlib
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Self

from surveyrisk.config.dataset import Dataset
from surveyrisk.config.table import TableDataset
from surveyrisk.data.coding.expressions import list_names
from surveyrisk.data.readers.cells import YES, normalize_name, normalize_value
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.models.card import Card
from surveyrisk.tracking.slugs import make_legacy_slug, make_slug


@dataclass(frozen=True)
class Question:
    dataset: str
    outcome: str
    event: str
    population: str
    definition: str
    positive: str | None = None
    """The answer that is the event, unless it is yes or 1."""
    filter: str | None = None

    @classmethod
    def from_sample(cls, sample: Sample, dataset: Dataset) -> Self:
        fields = sample.name, sample.outcome, sample.event, sample.population, sample.definition
        if not isinstance(dataset, TableDataset):
            return cls(*fields)
        is_default = dataset.positive is None or normalize_value(dataset.positive) in YES
        return cls(*fields, None if is_default else dataset.positive, dataset.filter)

    @property
    def digest(self) -> str:
        """Equal for two questions only if they differ in nothing but spacing and letter case."""
        parts = [_remove_spacing(part) for part in astuple(self)[:5]]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

    @property
    def name(self) -> str:
        """`DATASET-OUTCOME`, then `_is_ANSWER` and `-where_FILTER` if they apply. It needs no quoting."""
        name = f"{make_slug(self.dataset)}-{make_slug(self.outcome)}"
        name += f"_is_{make_slug(self.positive)}" if self.positive else ""
        return name + (f"-where_{make_slug(self.filter)}" if self.filter else "")

    @property
    def legacy_name(self) -> str:
        """The name that release 0.1.0 gave, which other questions can share."""
        return f"{make_legacy_slug(self.dataset)}-{make_legacy_slug(self.outcome)}"

    @property
    def tags(self) -> dict[str, str]:
        return {"question": self.digest, "dataset": self.dataset, "short_name": self.legacy_name}

    def is_answered_by(self, card: Card) -> bool:
        stored = card.dataset, card.outcome, card.event, card.population
        return list(map(_remove_spacing, stored)) == list(map(_remove_spacing, astuple(self)[:4]))


def is_same_population(card: Card, sample: Sample) -> bool:
    """Return whether `sample` has the population of `card`. A filter on the period column alone does not change it."""
    period_names = [normalize_name(sample.roles.get("period", ""))]

    def normalize_population(population: str) -> str:
        respondents, _, condition = population.rpartition(" with ")
        with suppress(InputError):  # The text is not a filter, as in 'children with a card'.
            if respondents and list(map(normalize_name, list_names(condition))) == period_names:
                return _remove_spacing(respondents)
        return _remove_spacing(population)

    return normalize_population(card.population) == normalize_population(sample.population)


def _remove_spacing(text: str) -> str:
    return "".join(text.split()).casefold()

"""The study population: predictors, outcomes and design, subset together so that their rows stay aligned."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from surveyrisk.data.coding.saved import Coding
from surveyrisk.data.notes import Note, NoteKind
from surveyrisk.data.periods import describe_unknown_order
from surveyrisk.data.readers.cells import normalize_name
from surveyrisk.errors import InputError


@dataclass(frozen=True, eq=False)
class Sample:
    """One row per person (or area and period). Every frame is indexed 0..n-1."""

    name: str
    predictors: pd.DataFrame
    """Each column is float64, or a category whose levels are readable text. NaN is a missing value."""
    outcomes: pd.DataFrame
    """1.0 for the event, else 0.0. The first column is the one modelled, and has missing values only in a
    sample that was loaded for every outcome."""
    weight: np.ndarray
    """Survey weights, all positive, on any scale."""
    cluster: np.ndarray
    """Each row's index in `cluster_stratum`."""
    cluster_stratum: np.ndarray
    """The stratum (0, 1, ...) of every sampled cluster, also those with no row here: they count in variances."""
    row: np.ndarray
    """Each row's index in the input, from 0."""
    area: pd.Categorical | None = None
    """Its categories also list the areas that have no row."""
    period: pd.Categorical | None = None
    """Its categories run from the earliest to the latest, unless it is unordered because their order is ambiguous."""
    cluster_group: np.ndarray | None = None
    """For every sampled cluster, the group (0, 1, ...) that must share a fold; None if each cluster is its own."""
    extras: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Columns that are not predictors: case counts, subgroups, predefined folds."""
    unsampled: pd.DataFrame = field(default_factory=pd.DataFrame)
    """What is known of areas with no row: values of predictors and extras, indexed by the area's label."""
    labels: dict[str, str] = field(default_factory=dict)
    """Readable names of columns. An outcome's label names its event: 'not fully immunised'."""
    roles: dict[str, str] = field(default_factory=dict)
    """The source column of each of weight, cluster, stratum, area and period that the dataset has."""
    coding: Coding | None = None
    """How raw columns become these predictors; None if they are their own raw columns."""
    population: str = "rows"
    """Who the rows are, as a plural noun phrase: 'living children aged 12-23 months'."""
    definition: str = ""
    """The conditions behind the outcome and the population, which distinguish outcomes with the same name."""
    flow: tuple[tuple[str, int], ...] = ()
    """Pairs of a description and a row count: the rows read, then the rows left after each exclusion."""
    notes: tuple[Note, ...] = ()
    """Sentences that the user must see, such as a predictor that was not asked."""
    simulated: bool = False

    def __len__(self) -> int:
        return len(self.weight)

    @property
    def outcome(self) -> str:
        return str(self.outcomes.columns[0])

    @property
    def event(self) -> str:
        return self.get_label(self.outcome)

    @property
    def y(self) -> np.ndarray:
        return self.outcomes.iloc[:, 0].to_numpy(float)

    @property
    def stratum(self) -> np.ndarray:
        return self.cluster_stratum[self.cluster]

    @property
    def fold_group_of_cluster(self) -> np.ndarray:
        return np.arange(len(self.cluster_stratum)) if self.cluster_group is None else self.cluster_group

    @property
    def fold_group(self) -> np.ndarray:
        """Each row's group of clusters that share a fold."""
        return self.fold_group_of_cluster[self.cluster]

    @cached_property
    def grouped_design(self) -> Self:
        """The design that metrics resample: fold groups are the clusters, each in its first cluster's stratum."""
        if self.cluster_group is None:
            return self
        first_cluster = np.unique(self.cluster_group, return_index=True)[1]
        strata = pd.factorize(self.cluster_stratum[first_cluster])[0]
        return replace(self, cluster=self.fold_group, cluster_stratum=strata, cluster_group=None)

    def require_period_order(self, purpose: str) -> None:
        """Raise InputError if the periods' order is ambiguous. `purpose` names what depends on it."""
        if self.period is not None and not self.period.ordered and len(self.period.categories) > 1:
            remedy = f"'dataset.variables.{self.roles.get('period', 'period')}.codes=[...]'"
            raise InputError(f"{purpose}: {describe_unknown_order(list(self.period.categories), remedy)}")

    @property
    def note_texts(self) -> list[str]:
        return [note.text for note in self.notes]

    def add_notes(self, kind: NoteKind, *texts: str) -> Self:
        """Return a copy with a note of `kind` appended for each of `texts`."""
        return replace(self, notes=(*self.notes, *(Note(kind, text) for text in texts)))

    def get_label(self, column: str) -> str:
        """Return the readable name of `column`, or `column` itself if it has none."""
        return self.labels.get(column, column)

    def take(self, index: np.ndarray) -> Self:
        """Return the rows at `index` (integers or a mask), as a domain of the same design."""
        return replace(
            self,
            predictors=self.predictors.iloc[index].reset_index(drop=True),
            outcomes=self.outcomes.iloc[index].reset_index(drop=True),
            weight=self.weight[index],
            cluster=self.cluster[index],
            row=self.row[index],
            area=None if self.area is None else self.area[index],
            period=None if self.period is None else self.period[index],
            extras=self.extras if self.extras.empty else self.extras.iloc[index].reset_index(drop=True),
        )

    def drop_predictors(self, predictors: Sequence[str]) -> Self:
        """Return a copy without `predictors`, matched regardless of letter case and spacing."""
        dropped_names = set(map(normalize_name, predictors))
        return replace(
            self,
            predictors=self.predictors[
                [name for name in self.predictors if normalize_name(name) not in dropped_names]
            ],
        )

    def select_outcome(self, outcome: str) -> Self:
        """Return the rows on which `outcome` is known, with it as the modelled outcome."""
        reordered = self.outcomes[[outcome, *self.outcomes.columns.drop(outcome)]]
        is_known = reordered[outcome].notna().to_numpy()
        exclusion = () if is_known.all() else (("with a known outcome", int(is_known.sum())),)
        return replace(self, outcomes=reordered, flow=(*self.flow, *exclusion)).take(is_known)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of everything that a fit or a score can depend on."""
        roles = [pd.Series(role) for role in (self.area, self.period) if role is not None]
        frames = (self.predictors, self.outcomes, self.extras)
        columns = [*roles, *(column for frame in frames for _, column in frame.items())]
        digest = hashlib.sha256()
        for column in columns:
            levels = list(column.cat.categories) if column.dtype == "category" else None
            digest.update(repr((column.name, levels)).encode())
            digest.update(pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes())
        for array in (self.weight, self.cluster, self.cluster_stratum, self.cluster_group):
            digest.update(b"" if array is None else array.astype(float).tobytes())
        return digest.hexdigest()[:32]

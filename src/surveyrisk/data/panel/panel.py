"""Areas followed over periods: a Sample of the rows with known cases, and the predictors of the period to forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from surveyrisk.config.panel import PanelDataset
from surveyrisk.data.clusters import number_clusters
from surveyrisk.data.coding.encoding import drop_unused_levels
from surveyrisk.data.coding.schema import create_identity_coding
from surveyrisk.data.notes import Note, NoteKind
from surveyrisk.data.panel import air_travel, history
from surveyrisk.data.panel.neighbours import expand_to_second_order, sum_by_group
from surveyrisk.data.privacy import pool_rare_levels
from surveyrisk.data.readers.cells import Headers
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError, suggest_alternative

BUILDERS = {
    "us_measles": "panel.us_measles:build_us_panel",
    "area_periods": "panel.area_periods:build_table_panel",
    "simulated_counties": "simulated.counties:simulate_panel",
}
MIN_HISTORY_PERIODS = 3
"""Periods with known cases: the first has no history, the second trains and the third tests."""
LABELS = (
    air_travel.LABELS
    | history.LABELS
    | {
        "population": "Population",
        "log_population": "Population, log",
        "nearby_population": "Population within two borders, log",
        "share_of_nearby": "Share of the population within two borders, log",
        "share_of_group": "Share of its state's or region's population, log",
    }
)


@dataclass(frozen=True, eq=False)
class Panel:
    """One row per area and period, including the period to forecast."""

    dataset: PanelDataset
    areas: pd.DataFrame
    """Indexed by id, with `area_name` and `group` where they are known."""
    periods: list[str]
    """In order. The last is the one to forecast."""
    area: np.ndarray
    """Each row's index in `areas`, as `period` is its index in `periods`."""
    period: np.ndarray
    base_predictors: pd.DataFrame
    """The predictors that do not have to be derived, `population` among them."""
    cases: np.ndarray
    """NaN where unknown."""
    neighbours: csr_array | None = None
    is_trusted: np.ndarray | None = None
    """The rows to keep, if some are left out because their zero cannot be trusted."""
    row: np.ndarray | None = None
    """Each row's index in the input, if there is one table."""
    counts: dict[str, np.ndarray] = field(default_factory=dict)
    """The `counts` of `compute_history`, if more is known than `cases`."""
    extras: pd.DataFrame = field(default_factory=pd.DataFrame)
    default_extras: tuple[str, ...] = ()
    """The columns of `extras` that every sample carries, even if `keep` does not name them."""
    labels: dict[str, str] = field(default_factory=dict)
    codebook_labels: dict[str, Any] = field(default_factory=dict)
    """By column, the levels that come from value labels and so are never pooled."""
    notes: tuple[Note, ...] = ()
    forecast_notes: tuple[str, ...] = ()
    """Caveats to show beside the forecast."""
    row_description: str = "area-periods"
    """What the rows are, as a plural noun phrase."""
    simulated: bool = False

    @cached_property
    def predictors(self) -> pd.DataFrame:
        """The base predictors and those derived from them, for every row."""
        derived = self._compute_surroundings() if self.dataset.surroundings else {}
        if self.dataset.history:
            derived |= self._compute_history()
        if duplicates := derived.keys() & set(self.base_predictors):
            raise InputError(
                f"column '{min(duplicates)}' has the name of a predictor that is derived. Rename it."
            )
        return self.base_predictors.assign(
            **{name: grid[self.period, self.area] for name, grid in derived.items()}
        )

    @property
    def forecast_mask(self) -> np.ndarray:
        """A mask of the rows to forecast."""
        return self.period == len(self.periods) - 1

    def build_sample(self, keep: Sequence[str] = ()) -> Sample:
        """Return the rows with a known outcome, with the columns named in `keep` among the extras."""
        row_mask, flow = self._select_rows()
        notes = self.notes
        if self.dataset.history and len(self.periods) <= MIN_HISTORY_PERIODS:
            text = f"Earlier cases are no predictors, as that takes {MIN_HISTORY_PERIODS} periods with known cases."
            notes = (*notes, Note(NoteKind.DATA, text))
        extras = self.areas.iloc[self.area].reset_index(drop=True).astype("category").assign(cases=self.cases)
        unpooled_levels = self.codebook_labels | {name: extras[name].unique() for name in self.areas}
        columns = pd.concat([extras, self.extras, self.predictors], axis=1)
        columns = columns.loc[:, ~columns.columns.duplicated()]
        extras = extras.assign(
            **{name: columns[_find_column(name, columns)] for name in [*keep, *self.default_extras]}
        )
        ignored = [_find_column(name, columns) for name in self.dataset.ignore]
        predictors = _pool_categories(
            self.predictors.drop(columns=ignored, errors="ignore")[row_mask], self.codebook_labels
        )
        cluster, cluster_stratum = number_clusters(int(row_mask.sum()), self._get_cluster_ids()[row_mask])
        return Sample(
            name=self.dataset.name or self.row_description,
            predictors=predictors,
            outcomes=pd.DataFrame({"outbreak": (self.cases[row_mask] > 0).astype(float)}),
            weight=np.ones(row_mask.sum()),
            cluster=cluster,
            cluster_stratum=cluster_stratum,
            row=np.flatnonzero(row_mask) if self.row is None else self.row[row_mask],
            area=pd.Categorical.from_codes(self.area[row_mask], self.areas.index),
            period=pd.Categorical.from_codes(self.period[row_mask], self.periods[:-1], ordered=True),
            extras=_pool_categories(extras[row_mask], unpooled_levels),
            labels=LABELS | {"outbreak": "at least one case"} | self.labels,
            roles={"cluster": self.dataset.cluster, "area": "area", "period": "period"},
            coding=create_identity_coding(predictors),
            population=self.row_description,
            flow=tuple(flow),
            notes=notes,
            simulated=self.simulated,
        )

    def _select_rows(self) -> tuple[np.ndarray, list[tuple[str, int]]]:
        """Return a mask of the rows with a known, trusted count, and the row count after each exclusion."""
        row_mask = ~self.forecast_mask
        flow = [(self.row_description, int(row_mask.sum()))]
        for step, is_kept in (
            ("with a known count", ~np.isnan(self.cases)),
            ("with a trusted count", self.is_trusted),
        ):
            if is_kept is not None and (row_mask & ~is_kept).any():
                row_mask = row_mask & is_kept
                flow.append((step, int(row_mask.sum())))
        if not row_mask.any():
            raise InputError(f"there are no {self.row_description} {flow[-1][0]}.")
        return row_mask, flow

    def _get_cluster_ids(self) -> np.ndarray:
        if self.dataset.cluster == "area":
            return self.area
        if self._group is None:
            raise InputError("dataset.cluster=group needs dataset.group=, the column of states or regions.")
        return self._group[self.area]

    @cached_property
    def _group(self) -> np.ndarray | None:
        return pd.factorize(self.areas["group"], sort=True)[0] if "group" in self.areas else None

    @cached_property
    def _population(self) -> np.ndarray:
        """Periods x areas. An area with no row in a period has the population of its latest earlier row."""
        population = self._to_grid(self.base_predictors["population"].to_numpy())
        return pd.DataFrame(population).ffill().fillna(0).to_numpy()

    def _to_grid(self, values: np.ndarray) -> np.ndarray:
        """Return one value per row as a periods x areas array, NaN where there is no row."""
        grid = np.full((len(self.periods), len(self.areas)), np.nan)
        grid[self.period, self.area] = values
        return grid

    def _compute_history(self) -> dict[str, np.ndarray]:
        if len(self.periods) <= MIN_HISTORY_PERIODS:
            return {}
        counts = self.counts or {"last": self._to_grid(self.cases)}
        return history.compute_history(counts, self._population, self.neighbours, self._group)

    def _compute_surroundings(self) -> dict[str, np.ndarray]:
        """Return each area's log population, alone and relative to that of nearby areas and of its group."""
        log_population = np.log1p(self._to_grid(self.base_predictors["population"].to_numpy()))
        grids = {"log_population": log_population}
        if self.neighbours is not None:
            log_nearby = np.log1p(self._population @ expand_to_second_order(self.neighbours))
            grids |= {"nearby_population": log_nearby, "share_of_nearby": log_population - log_nearby}
        if self._group is not None:
            grids["share_of_group"] = log_population - np.log1p(sum_by_group(self._population, self._group))
        return grids


def load_panel(dataset: PanelDataset) -> Panel:
    """Return the dataset's panel, built from its source files even if `dataset.prepared` is set."""
    return resolve_name(f"surveyrisk.data.{BUILDERS[dataset.kind]}")(dataset)


def _pool_categories(frame: pd.DataFrame, unpooled_levels: dict[str, Any]) -> pd.DataFrame:
    """Return `frame` with the rare levels of each category pooled, except its `unpooled_levels`."""
    pooled = {
        str(name): pool_rare_levels(drop_unused_levels(column.array), unpooled_levels.get(str(name), ()))
        for name, column in frame.items()
        if column.dtype == "category"
    }
    return frame.reset_index(drop=True).assign(**pooled)


def _find_column(name: str, frame: pd.DataFrame) -> str:
    """Return the name that the column `name` has in `frame`, whatever its case and spacing."""
    if (column := Headers(frame.columns).find(name)) is None:
        raise InputError(f"the dataset has no column '{name}'. {suggest_alternative(name, frame.columns)}")
    return column

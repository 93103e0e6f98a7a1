"""The polygons of a boundary file, matched with the sample's areas."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from surveyrisk.areas.polygon_files import read_polygons
from surveyrisk.areas.us_states import STATES
from surveyrisk.data.readers.cells import NESTING_SEPARATOR, normalize_value
from surveyrisk.errors import InputError, suggest_alternative


@dataclass(frozen=True, eq=False)
class Boundaries:
    rings: list[list[np.ndarray]]
    """For each feature, its closed rings of (x, y): exterior rings anticlockwise, and holes clockwise."""
    key: str
    """The property that was matched with the areas."""
    values: np.ndarray
    """Each feature's value of `key`."""
    area: np.ndarray
    """Each feature's index among the areas, or -1."""
    unmatched_areas: list[str]
    """The areas that have no feature."""

    @property
    def unmatched_features(self) -> list[str]:
        """The `values` of the features that match no area."""
        return list(dict.fromkeys(value or "(blank)" for value in self.values[self.area < 0]))

    @property
    def ambiguous_areas(self) -> list[str]:
        """The areas with several features; none if that is typical, as it is for states made of counties."""
        feature_counts = pd.Series(self.values[self.area >= 0]).value_counts(sort=False)
        return list(feature_counts.index[feature_counts > 1]) if feature_counts.median() < 2 else []


def read_boundaries(path: Path, areas: Sequence[str], key: str | None = None) -> Boundaries:
    """Return the file's polygons, matched with `areas` by the property `key`, or else by the one that matches most."""
    rings, properties = read_polygons(path.expanduser())
    properties = _add_nested_names(_add_us_states(properties), areas)
    if key is not None and key not in properties:
        raise InputError(
            f"report.boundary_key: {path.name} has no property '{key}'. {suggest_alternative(key, properties)}"
        )
    matches = {name: _match_areas(properties[name], areas) for name in ([key] if key else properties)}
    match_counts = {name: len(set(area_index) - {-1}) for name, area_index in matches.items()}
    max_count = max(match_counts.values(), default=0)
    if not max_count:
        examples = ", ".join(f"{name}='{properties[name].iloc[0][:30]}'" for name in list(matches)[:8])
        raise InputError(
            f"no area, such as '{areas[0]}', is named in {path.name} ({examples or 'it has no properties'}).\n"
            "Give dataset.area a column with the same names or codes."
        )
    best_key, *tied_keys = (name for name, count in match_counts.items() if count == max_count)
    if conflicting_keys := [name for name in tied_keys if (matches[name] != matches[best_key]).any()]:
        raise InputError(
            f"'{best_key}' and '{conflicting_keys[0]}' of {path.name} match the areas equally well, but assign them "
            f"different polygons. Choose one, as in report.boundary_key={best_key}."
        )
    matched_indices = set(matches[best_key])
    unmatched_areas = [area for index, area in enumerate(areas) if index not in matched_indices]
    return Boundaries(rings, best_key, properties[best_key].to_numpy(), matches[best_key], unmatched_areas)


def create_hexagon_grid(areas: Sequence[str]) -> Boundaries:
    """Return a hexagon for each of `areas`, laid out row by row, for areas that have no boundary file."""
    area_index = np.arange(len(areas))
    row, column = np.divmod(area_index, int(np.ceil(np.sqrt(1.5 * len(areas)))))
    centers = np.sqrt(3) * (column + row % 2 / 2) - 1.5j * row
    # In thousands, so that the map does not project them as degrees.
    corners = 1000 * np.add.outer(centers, 1j * np.exp(1j * np.pi * np.arange(7) / 3))
    rings = [[np.column_stack([ring.real, ring.imag])] for ring in corners]
    return Boundaries(rings, "area", np.array(areas), area_index, [])


def _add_us_states(properties: pd.DataFrame) -> pd.DataFrame:
    """Return `properties`, with each feature's state if they are US counties, whose FIPS codes start with it."""
    for name, codes in properties.items():
        if len(codes) > 3000 and codes.is_unique and codes.str.fullmatch(r"\d{5}").all():
            state_codes = codes.str[:2]
            if state_codes.isin(STATES.index).all():
                return properties.join(STATES.loc[state_codes].reset_index().add_prefix(f"{name}_state_"))
    return properties


def _add_nested_names(properties: pd.DataFrame, areas: Sequence[str]) -> pd.DataFrame:
    """Return `properties` with one more that spells nested areas, joining the property that fits each level best.

    Where the file lacks a coarser level, a name of the finest that only one area has stands for that area.
    """
    levels = pd.Series(areas).str.split(NESTING_SEPARATOR, expand=True)
    if levels.shape[1] < 2 or levels.isna().any(axis=None) or properties.columns.empty:
        return properties
    normalized = properties.map(_strip_accents)
    match_counts = pd.DataFrame(
        {level: normalized.isin(set(names.map(_strip_accents))).sum() for level, names in levels.items()}
    )
    level_keys = list(match_counts.idxmax())
    if match_counts.max().all() and len(set(level_keys)) == len(level_keys):
        nested_names = properties[level_keys].agg(NESTING_SEPARATOR.join, axis=1)
        return properties.assign(**{NESTING_SEPARATOR.join(level_keys): nested_names})
    finest_key = level_keys[-1]
    area_by_name = pd.Series(areas, levels.iloc[:, -1].map(_strip_accents))
    area_by_name = area_by_name[~area_by_name.index.duplicated(keep=False)]
    return properties.assign(
        **{finest_key: normalized[finest_key].map(area_by_name).fillna(properties[finest_key])}
    )


def _match_areas(values: pd.Series, areas: Sequence[str]) -> np.ndarray:
    """Return each value's index in `areas`, or -1.

    Exact matches come first, then those that ignore case, spacing and leading zeros, then also accents.
    """
    area_index = np.full(len(values), -1)
    for normalize in (str, normalize_value, _strip_accents):
        index_by_name = pd.Series(range(len(areas)), [normalize(area) for area in areas])
        is_available = ~index_by_name.index.duplicated(keep=False) & ~index_by_name.isin(area_index)
        if available := index_by_name[is_available].to_dict():
            matches = values.map({value: available.get(normalize(value), -1) for value in values.unique()})
            area_index = np.where(area_index < 0, matches, area_index)
    return area_index


def _strip_accents(text: str) -> str:
    """Return `normalize_value(text)` without combining marks."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", normalize_value(text)))

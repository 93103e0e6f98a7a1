"""Build a survey's areas: which are reported, what is known of unsampled ones, and whether labels are consistent."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from surveyrisk.data.coding.codebook import Codebook
from surveyrisk.data.coding.encoding import drop_unused_levels
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.readers.cells import factorize_cells, normalize_name, normalize_value
from surveyrisk.data.survey.area_labels import (
    ADMINISTRATIVE_NAME,
    check_ambiguous_labels,
    check_areas_across_periods,
    describe_unlabelled_codes,
)
from surveyrisk.data.survey.design import RowDesign
from surveyrisk.data.survey.recipe import Recipe
from surveyrisk.data.survey.state import SurveyState
from surveyrisk.errors import InputError


def build_areas(survey: SurveyState, design: RowDesign, filter_mask: np.ndarray) -> pd.Categorical | None:
    """Return the area of each row in the study population, or None if the dataset has no area column.

    The categories are all the areas to report. `filter_mask` is what `select_rows` returns.
    """
    if not (name := survey.roles.get("area")):
        return None
    survey.require_variable(name, in_every_file=False)
    areas = survey.read_ids(name)
    if missing_count := int(areas.isna()[survey.row_mask].sum()):
        survey.add_notes(
            NoteKind.DATA, f"{missing_count:,} rows have no area, and are left out of the estimates by area."
        )
    rows = pd.DataFrame({"area": areas, "cluster": design.cluster})
    if design.period is not None:
        rows["period"] = design.period
    is_checked = (filter_mask if survey.dataset.filter else True) & (design.cluster >= 0)
    _check_area_labels(survey.codebook, survey.recipe, rows[is_checked].dropna())
    reported = _list_reported_areas(survey.codebook, name, filter_mask, is_sampled=~np.isnan(design.weight))
    return areas[survey.row_mask].set_categories(reported)


def describe_unsampled(
    survey: SurveyState, area: pd.Categorical | None, columns: Sequence[str]
) -> pd.DataFrame:
    """Return `columns` for each category of `area` that has no row in the study population.

    The values come from excluded rows, such as those with a missing outcome.
    """
    if area is None:
        return pd.DataFrame()
    areas = survey.read_ids(survey.roles["area"])
    row_mask = areas.isin(area.categories.difference(drop_unused_levels(area).categories))
    values = {column: survey.codebook[column].values[row_mask] for column in columns}
    return pd.DataFrame(values, np.asarray(areas[row_mask])).groupby(level=0).last()


def list_parent_candidates(recipe: Recipe) -> list[str]:
    """Return the columns that a single area column may be nested in: the strata, and administrative units."""
    dataset, area = recipe.dataset, recipe.role_columns.get("area", [])
    if len(area) != 1 or dataset.same_areas:
        return []
    administrative = [name for name in recipe.columns if ADMINISTRATIVE_NAME.fullmatch(normalize_name(name))]
    strata = [] if recipe.uses_survey_strata else recipe.role_columns.get("stratum", [])
    return [name for name in (*administrative, *strata) if normalize_name(name) != normalize_name(area[0])]


def _check_area_labels(codebook: Codebook, recipe: Recipe, rows: pd.DataFrame) -> None:
    """Raise InputError if a label may stand for several territories, or a territory may have several labels.

    `rows` has the `area`, `cluster` and, if any, `period` of the rows to check, indexed by their row index.
    """
    name, columns = recipe.roles["area"], recipe.role_columns["area"]
    # A list of codes, or a lookup table, states what each area is in every period.
    is_stated = recipe.dataset.same_areas or all(
        codebook[column].variable.codes or not _is_in_files(codebook, column) for column in columns
    )
    if "period" in rows and not is_stated:
        is_pooled = len(codebook.tables) > 1
        for column in columns if is_pooled else ():
            for index, table in enumerate(codebook.tables):
                labels = drop_unused_levels(codebook[column].text[codebook.file == index]).categories  # type: ignore[index]
                if len(labels) and labels.str.isdecimal().all() and labels.str.len().max() <= 3:
                    raise InputError(describe_unlabelled_codes(codebook.get_source(column), table.name))
        mapping = recipe.dataset.area_mapping
        mapped_labels = [
            label
            for label, new_label in mapping.items()
            if normalize_value(label) == normalize_value(new_label)
        ]
        check_areas_across_periods(rows, codebook.get_source(name), mapped_labels, is_pooled)
    for parent_name in list_parent_candidates(recipe):
        parent = codebook.read_labels(parent_name)
        # A stratum's label or a province's borders may change between periods.
        for _, period_rows in rows.groupby("period", observed=True) if "period" in rows else [(None, rows)]:
            check_ambiguous_labels(
                period_rows.assign(parent=parent[period_rows.index.to_numpy()]),
                codebook.get_source(name),
                parent_name,
            )


def _list_reported_areas(
    codebook: Codebook, name: str, filter_mask: np.ndarray, is_sampled: np.ndarray
) -> list[str]:
    """Return the areas to report, those with no row in the study too, unless the filter selects whole areas."""
    areas = codebook[name].text
    assert areas is not None
    included, excluded = (
        set(drop_unused_levels(areas[is_sampled & row_mask]).categories)
        for row_mask in (filter_mask, ~filter_mask)
    )
    if excluded and not included & excluded:
        return [area for area in areas.categories if area in included]
    reported = [area for area in areas.categories if area in included or area in excluded]
    if not _is_in_files(codebook, name):
        # A lookup table also lists the areas in which no cluster was sampled.
        known = {
            *map(normalize_value, areas.categories),
            *map(normalize_value, codebook[name].variable.rename),
        }
        for cells in filter(None, (lookup.table.get_cells(name) for lookup in codebook.lookups)):
            labels = (
                cells.codes.get(normalize_value(text), text) for text in factorize_cells(cells.values)[1]
            )
            labels_by_key = {normalize_value(label): label for label in labels if label}
            reported += [label for key, label in labels_by_key.items() if key not in known]
    return reported


def _is_in_files(codebook: Codebook, name: str) -> bool:
    sources = codebook.definitions.list_dependencies([name])
    return any(table.headers.find(source) for table in codebook.tables for source in sources)

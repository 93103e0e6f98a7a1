"""Area-level covariates and populations, read from the sample's columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.stats.design import estimate_domain_means

MAX_LEVELS = 60


def compute_area_covariates(sample: Sample, extra_names: Sequence[str]) -> pd.DataFrame:
    """Return a row for each area and a column for each (name, level); the level of a number is ''.

    The covariates are the area means of the extras in `extra_names`, and the predictors that are constant within
    areas. Numbers are standardised and level proportions are centred. Unknown values are NaN.
    """
    assert sample.area is not None
    columns = {name: sample.extras[name] for name in extra_names}
    for name, column in columns.items():
        if not _is_usable_covariate(column, sample):
            raise InputError(
                f"areas.covariates: '{name}' has {column.nunique():,} categories, too many to describe these "
                "areas. Give a number, or a coarser grouping such as the region."
            )
    for name, column in sample.predictors.items():
        if (
            name not in columns
            and _is_constant_within_areas(column, sample)
            and _is_usable_covariate(column, sample)
        ):
            columns[str(name)] = column
    covariates = {}
    for name, column in columns.items():
        unsampled_values = _get_unsampled_values(name, column, sample)
        if pd.api.types.is_numeric_dtype(column):
            means = _compute_area_means(column, sample).fillna(unsampled_values.astype(float))
            # One very large area would otherwise set the slope of a skewed covariate such as the population.
            if (means.dropna() > 0).all() and abs(np.log(means).skew()) + 1 < means.skew():
                means = np.log(means)
            if means.std() > 1e-9 * means.abs().max():
                covariates[name, ""] = ((means - means.mean()) / means.std()).clip(-4, 4)
        elif column.nunique() > 1:
            for level in column.dropna().unique():
                proportions = _compute_area_means((column == level).mask(column.isna()), sample)
                unsampled_indicator = (unsampled_values == level).astype(float).mask(unsampled_values.isna())
                proportions = proportions.fillna(unsampled_indicator)
                covariates[name, level] = proportions - proportions.mean()
    return pd.DataFrame(covariates, index=range(len(sample.area.categories)))


def get_area_populations(sample: Sample, name: str) -> np.ndarray:
    """Return each area's value in the extra column `name`."""
    column = sample.extras[name]
    if (
        not pd.api.types.is_numeric_dtype(column)
        or (column < 0).any()
        or not _is_constant_within_areas(column, sample)
    ):
        raise InputError(
            f"areas.population: '{name}' must hold one number, 0 or more, for each area in a period. "
            "Join it to the rows by area, or name another column."
        )
    unsampled_values = _get_unsampled_values(name, column, sample).astype(float)
    return _compute_area_means(column, sample).round(6).fillna(unsampled_values).to_numpy()


def is_area_id(column: pd.Series, sample: Sample) -> bool:
    """Return whether `column` is the area column, or a categorical that maps one-to-one to it."""
    assert sample.area is not None
    if column.name == sample.roles.get("area"):
        return True
    area_count = len(np.unique(sample.area.codes[sample.area.codes >= 0]))
    return (
        column.dtype == "category"
        and column.nunique() == area_count
        and _is_constant_within_areas(column, sample)
    )


def _is_usable_covariate(column: pd.Series, sample: Sample) -> bool:
    if pd.api.types.is_numeric_dtype(column):
        return True
    return column.nunique() <= MAX_LEVELS and not is_area_id(column, sample)


def _is_constant_within_areas(column: pd.Series, sample: Sample) -> bool:
    assert sample.area is not None
    row_mask = column.notna().to_numpy() & (sample.area.codes >= 0)
    values = (column.cat.codes if column.dtype == "category" else column).to_numpy()[row_mask]
    area_codes = sample.area.codes[row_mask]
    value_by_area = np.empty(len(sample.area.categories), values.dtype)
    value_by_area[area_codes] = values
    return bool((value_by_area[area_codes] == values).all())


def _get_unsampled_values(name: str, column: pd.Series, sample: Sample) -> pd.Series:
    """Return each area's value in `sample.unsampled`; all NaN unless `column` is constant within areas."""
    assert sample.area is not None
    is_usable = name in sample.unsampled and _is_constant_within_areas(column, sample)
    values = sample.unsampled[name] if is_usable else pd.Series()
    return values.astype(object).reindex(sample.area.categories).reset_index(drop=True)


def _compute_area_means(column: pd.Series, sample: Sample) -> pd.Series:
    return estimate_domain_means(column.to_numpy(float, na_value=np.nan), sample, sample.area)["estimate"]

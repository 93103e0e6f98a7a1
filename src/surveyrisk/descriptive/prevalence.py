"""Every outcome's prevalence, overall and by groups: the rows of prevalence.csv."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from surveyrisk.data.privacy import pool_rare_levels
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError
from surveyrisk.stats.design import estimate_prevalence, list_cautions, suppress_small_domains

MISSING_LABEL = "(blank)"
COLUMNS = (
    *("variable", "domain", "estimate", "se", "low", "high", "n", "by", "event"),
    *("coverage", "coverage_low", "coverage_high", "design_effect", "effective_n", "clusters", "flag"),
)


def tabulate_prevalence(sample: Sample, by: Sequence[str] = ()) -> pd.DataFrame:
    """Return each outcome's prevalence overall, by area, by period, and by each column of `sample.extras` in `by`."""
    roles = {"area": sample.area, "period": sample.period}
    groups = {sample.roles.get(role, role): levels for role, levels in roles.items() if levels is not None}
    role_names = {name.casefold() for name in groups}
    groups |= {name: _build_domain(sample.extras[name]) for name in by if name.casefold() not in role_names}
    domains = {"": None} | groups
    parts = []
    for outcome in sample.outcomes:
        outcome_sample = replace(sample, outcomes=sample.outcomes[[outcome]])
        for name, domain in domains.items():
            parts.append(
                estimate_prevalence(outcome_sample, domain).assign(
                    variable=outcome, by=name, event=outcome_sample.event
                )
            )
    table = suppress_small_domains(pd.concat(parts, ignore_index=True))
    return table.assign(
        coverage=1 - table["estimate"],
        coverage_low=1 - table["high"],
        coverage_high=1 - table["low"],
        flag=list_cautions(table),
    )[list(COLUMNS)]


def _build_domain(column: pd.Series) -> pd.Categorical:
    """Return `column` as text levels, with a level for missing values and rare long values pooled for privacy."""
    levels = pd.Categorical(column).remove_unused_categories()
    if len(levels.categories) > max(100, len(column) / 5):
        raise InputError(
            f"by={column.name} has {len(levels.categories):,} values in {len(column):,} rows, too many to "
            "estimate a prevalence for each. Name a categorical column with fewer levels."
        )
    names = [f"{level:.15g}" if isinstance(level, float) else str(level) for level in levels.categories]
    levels = levels.rename_categories(names)
    if column.dtype != "category":  # A long number may be someone's phone number.
        levels = pool_rare_levels(levels, [name for name in names if len(name.partition(".")[0]) < 7])
    if levels.isna().any() and MISSING_LABEL not in names:
        return levels.add_categories(MISSING_LABEL).fillna(MISSING_LABEL)
    return levels

"""Checks that one area label means one territory: within a survey, and across its periods."""

import re
from collections.abc import Collection
from difflib import get_close_matches

import numpy as np
import pandas as pd

from surveyrisk.data.readers.cells import normalize_name
from surveyrisk.data.survey.state import PERIOD_COLUMN
from surveyrisk.errors import InputError, abbreviate_list, format_argument

ADMINISTRATIVE_NAME = re.compile(
    r"(prov(ince|incia)?|r[eé]gi[oó]n|state|county|division|governorate|d[eé]part[ae]?mento?|district|distrito|oblast"
    r"|adm(in)? ?[12]) ?(name|nm|code|pcode|id|en|fr|es)?"
)
MIN_PARENT_PROPORTION = 0.2
"""Of an area's rows. Fewer under a second parent, in one cluster, lie on its border."""
MIN_EXPECTED_CLUSTER_COUNT = 5
"""An area that would get fewer clusters in a period may be absent from it by chance."""
SAME_AREAS_ARGUMENT = "dataset.same_areas=true"


def check_ambiguous_labels(rows: pd.DataFrame, area_name: str, parent_name: str) -> None:
    """Raise InputError if an area's label occurs under several parents although the areas should nest in them.

    `rows` has each row's `area`, `parent` and `cluster`. An administrative parent is taken to contain whole areas,
    unless it is the finer level; any other only if most areas lie under one.
    """
    labels = rows["parent"].str.replace(r"(?i)\W*\b(urban|rural)\b\W*", "", regex=True)
    counts = rows.groupby(["area", labels], observed=True)["cluster"].agg(["size", "nunique"])
    is_large = counts["size"] >= MIN_PARENT_PROPORTION * counts["size"].groupby(
        "area", observed=True
    ).transform("sum")
    has_clusters = (counts["nunique"] >= 2) & (counts["size"] >= 5 * counts["nunique"])
    pairs = counts.index[is_large | has_clusters].to_frame(index=False)
    is_shared = pairs["area"].duplicated(keep=False)
    shared = pairs[is_shared]
    if ADMINISTRATIVE_NAME.fullmatch(normalize_name(parent_name)):
        is_finer = pairs["parent"].duplicated(keep=False).mean() < 0.5
        ambiguous_labels = [] if is_finer else list(shared["area"])
    else:
        # Urban and rural strata share many areas, or have none of their own.
        is_ambiguous = (
            shared["parent"]
            .isin(pairs.loc[~is_shared, "parent"])
            .groupby(shared["area"], observed=True)
            .all()
        )
        has_few_shared = shared["area"].nunique() <= pairs["area"].nunique() / 4
        ambiguous_labels = list(is_ambiguous.index[is_ambiguous]) if has_few_shared else []
    if not ambiguous_labels:
        return
    label = ambiguous_labels[0]
    first, second, *_ = shared.loc[shared["area"] == label, "parent"]
    raise InputError(
        f"{area_name} '{label}' lies in {parent_name} '{first}' and in '{second}', so two areas may share that "
        f"name.\nKeep them apart with {format_argument('dataset.area', [parent_name, area_name])}, "
        f"or add {SAME_AREAS_ARGUMENT} if it is one area."
    )


def check_areas_across_periods(
    rows: pd.DataFrame, area_name: str, mapped_labels: Collection[str], is_pooled: bool
) -> None:
    """Raise InputError if an area is absent from a period, which suggests that it was renamed, split or merged.

    `rows` has each row's `area`, `period` and `cluster`. The labels in `mapped_labels` are accounted for. Unless
    `is_pooled` from several files, an absence that sampling can explain is accepted.
    """
    counts = rows.groupby(["area", "period"], observed=True)["cluster"].nunique().unstack(fill_value=0)
    proportion = counts.sum(axis=1) / ((counts > 0) @ counts.sum())
    is_absent = counts == 0
    if not is_pooled:
        is_absent &= np.outer(proportion, counts.sum()) >= MIN_EXPECTED_CLUSTER_COUNT
    irregular = [label for label in counts.index[is_absent.any(axis=1)] if label not in mapped_labels]
    if not irregular:
        return
    label = irregular[0]
    absent_period = is_absent.loc[label].idxmax()
    candidates = list(counts.index[counts[absent_period] > 0])
    closest = get_close_matches(label, candidates, n=1, cutoff=0.7) or ["OTHER"]
    examples = abbreviate_list(irregular, 8)
    raise InputError(
        f"the periods have different areas in '{area_name}' ({examples}): '{label}' is not in {absent_period}.\n"
        f"Map a renamed or split area to the one that all periods share, as in "
        f"{format_argument('dataset.area_mapping', [f'{label}={closest[0]}'])}, "
        f"or add {SAME_AREAS_ARGUMENT} if each label always means the same territory."
    )


def describe_unlabelled_codes(area_name: str, file_name: str) -> str:
    """Return the error message for pooled files whose area column has bare numeric codes."""
    return (
        f"area column '{area_name}' has codes without labels in {file_name}, and a code can change its meaning "
        f"between periods.\nName each period's areas in a table (dataset.lookup.path=, with "
        f"{format_argument('dataset.lookup.key', [PERIOD_COLUMN, area_name])}), "
        f"or add {SAME_AREAS_ARGUMENT} if the codes never change."
    )

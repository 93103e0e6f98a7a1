"""Checks of a sample before any fit: constants, ids, leakage, and too many predictors or too few events."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from surveyrisk.data.coding.schema import is_identifying
from surveyrisk.data.fold_groups import link_copies
from surveyrisk.data.leakage import check_leakage, describe_outcome_dependent_missingness
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.privacy import MIN_ROW_COUNT, RARE
from surveyrisk.data.readers.cells import normalize_name
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError, format_argument

MIN_EVENTS_PER_TERM = 10
MAX_PREDICTOR_COUNT, MAX_TERM_COUNT = 1_000, 2_500
"""The baseline's time grows with the cube of its terms: one for a number, one for each level of a category."""
MAX_LEVEL_COUNT = 200
"""Of a predictor with more categories, only the most frequent get a term, which bounds memory use."""
ID_NAME = re.compile(r"(^|[\W_])(?i:(case|hh|uu)?id|rownames)$|[a-z]I[Dd]$|^(?i:id[\W_]|unnamed: )")
UNIT_NAME = re.compile(
    r"(hh|house ?hold|family|dwelling|m[eé]nage|hogar|mother|mom|respondent|patient|(tele)?phone|tel|mobile)"
    r" ?(id|no|nr|num|number|code|key)?"
)


def has_id_name(name: str) -> bool:
    """Return whether a column's name suggests an id, such as `caseid` or `household number`."""
    return bool(ID_NAME.search(name) or UNIT_NAME.fullmatch(normalize_name(name)))


def check_predictor_count(
    dataset_name: str, count: int, limit: int = MAX_PREDICTOR_COUNT, noun: str = "predictors"
) -> None:
    """Raise InputError if `count` exceeds `limit`. `noun` names what was counted."""
    if count > limit:
        raise InputError(
            f"{dataset_name} has {count:,} {noun}, and a model takes at most {limit:,}. Name the predictors that you "
            "need in dataset.predictors, or leave some out with dataset.ignore."
        )


def check_sample(sample: Sample, allow: Sequence[str] = ()) -> Sample:
    """Return `sample` without its constant and id-like predictors, and with a note for each finding.

    Raise InputError for a predictor that leaks the outcome. Predictors named in `allow` are exempt from the checks
    for leakage and ids.
    """
    check_predictor_count(sample.name, sample.predictors.shape[1])
    sample, allowed = drop_identifiers(sample, allow), {name.casefold() for name in allow}
    constant_names = [name for name in sample.predictors if _is_constant(sample.predictors[name])]
    predictors = sample.predictors.drop(columns=constant_names)
    if predictors.columns.empty:
        raise InputError(
            "no predictor is left after excluding design columns, constants and ids. "
            "Add columns that differ between rows, or name them in dataset.predictors."
        )
    level_counts = [column.nunique() if column.dtype == "category" else 1 for _, column in predictors.items()]
    term_count = sum(min(count, MAX_LEVEL_COUNT) for count in level_counts)
    check_predictor_count(sample.name, term_count, MAX_TERM_COUNT, "numbers and category levels")
    checked_names = [name for name in predictors if name.casefold() not in allowed]
    check_leakage(sample, checked_names, allow)

    leakage_notes = [
        note for name in checked_names if (note := describe_outcome_dependent_missingness(name, sample))
    ]
    notes = []
    if constant_names:
        notes.append(
            f"Left out for having one value, or none, in every row: {', '.join(constant_names)}. If that is "
            "unexpected, check dataset.filter; otherwise add them to dataset.ignore."
        )
    if unknown := allowed - {name.casefold() for name in sample.predictors}:
        notes.append(
            f"dataset.allow names columns that are not predictors: {', '.join(sorted(unknown))}. Check the spelling."
        )
    sample = replace(sample, predictors=predictors).add_notes(NoteKind.LEAKAGE, *leakage_notes)
    sample = sample.add_notes(NoteKind.DATA, *notes)
    minority_count = int(min(sample.y.sum(), (1 - sample.y).sum()))
    coefficient_count = sum(max(count - 1, 1) for count in level_counts)
    if minority_count < MIN_EVENTS_PER_TERM * coefficient_count:
        minority_class = "events" if minority_count == sample.y.sum() else "non-events"
        sample = sample.add_notes(
            NoteKind.SAMPLE_SIZE,
            f"Too few events for the predictors: {minority_count:,} {minority_class} for {coefficient_count:,} "
            f"terms, where {MIN_EVENTS_PER_TERM} per term is the usual minimum, so the model may be unstable. "
            "Name fewer in dataset.predictors, pool periods, or use model=ridge.",
        )
    return link_copies(sample)


def drop_identifiers(sample: Sample, allow: Sequence[str] = ()) -> Sample:
    """Return `sample` without the predictors whose values identify people, which a model or Table 1 would list."""
    exempt_names = {name.casefold() for name in (*allow, *sample.roles.values())}
    id_names = [
        name for name in sample.predictors if name.casefold() not in exempt_names and _is_id(name, sample)
    ]
    sparse_names = [
        name
        for name, column in sample.predictors.items()
        if name not in id_names and _has_few_numbers(column)
    ]
    predictors = sample.predictors.drop(columns=[*id_names, *sparse_names])
    pooled_names = [
        str(name)
        for name, column in predictors.items()
        if column.dtype == "category" and RARE in column.cat.categories
    ]
    notes = {
        f"Left out for looking like an id, a date or free text: {', '.join(id_names)}. Add them to dataset.ignore, "
        f"or keep them with {format_argument('dataset.allow', [*allow, *id_names])}.": id_names,
        f"Left out for having fewer than {MIN_ROW_COUNT} values, which could identify people: "
        f"{', '.join(sparse_names)}.": sparse_names,
        f"Text that fewer than {MIN_ROW_COUNT} rows hold is pooled as '{RARE}' in {', '.join(pooled_names)}. Levels "
        "listed in dataset.variables.NAME.codes stay apart.": pooled_names,
    }
    return replace(sample, predictors=predictors).add_notes(
        NoteKind.PRIVACY, *(note for note, names in notes.items() if names)
    )


def _has_few_numbers(column: pd.Series) -> bool:
    """Return whether a numeric column has so few values that a model would store one, as a median or a split."""
    return column.dtype != "category" and 0 < column.count() < min(MIN_ROW_COUNT, len(column))


def _is_constant(column: pd.Series) -> bool:
    values = column.cat.codes.to_numpy() if column.dtype == "category" else column.to_numpy()
    return bool((values == values[:1]).all() or np.isnan(values).all())


def _is_id(name: str, sample: Sample) -> bool:
    column = sample.predictors[name]
    if has_id_name(name) and column.nunique() > max(20, len(column) / 20):
        return True
    if column.dtype == "category":
        return is_identifying(column) or (column == RARE).sum() > 0.8 * column.count()
    values = column.to_numpy()
    if _is_serial_number(values) or _is_long_code(values):
        return True
    # Ids may restart in each period.
    return sample.period is not None and _is_serial_number(
        values[sample.period.codes == sample.period.codes[0]]
    )


def _is_long_code(values: np.ndarray) -> bool:
    """Return whether `values` resemble telephone or identity numbers.

    Those are integers that are not rounded and that few rows share. Nearly all have nine or more digits, or all have
    seven, or all eight.
    """
    values = values[np.isfinite(values)]
    large_values = values[values >= 1e6]
    if len(large_values) < max(5, len(values) / 2) or (large_values % 1).any():
        return False
    digit_counts = np.floor(np.log10(large_values)) + 1
    is_uniform = np.ptp(digit_counts) == 0 and len(large_values) >= 0.9 * len(values)
    is_rare = pd.Series(large_values).value_counts().min() < MIN_ROW_COUNT
    has_id_format = (is_uniform and is_identifying(pd.Series(large_values))) or (
        np.mean(digit_counts >= 9) > 0.9 and is_rare
    )
    return bool(has_id_format and np.mean(large_values % 100 == 0) < 0.5)


def _is_serial_number(values: np.ndarray) -> bool:
    values = values[np.isfinite(values)]
    if len(values) < 30 or (values[:1000] % 1).any():
        return False
    # Integer measurements tie by chance, about this often. Serial numbers never do.
    expected_tie_count = len(values) ** 2 / (4 * np.subtract(*np.percentile(values, [75, 25])) + 1)
    tie_count = len(values) - len(pd.unique(values))
    return expected_tie_count >= 14 and tie_count <= min(expected_tie_count, len(values)) / 50

"""The columns that `dataset.anthropometry` adds to a table."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from surveyrisk.config.table import Measurements
from surveyrisk.data.anthropometry import (
    DAYS_PER_MONTH,
    MAX_AGE_MONTHS,
    PLAUSIBLE_RANGES,
    failures,
    flags,
    z_scores,
)
from surveyrisk.data.coding.encoding import Column
from surveyrisk.data.readers.cells import NO, YES, format_cell, normalize_value
from surveyrisk.errors import InputError

GROWTH_COLUMNS = tuple(
    f"who_{name}"
    for name in (*PLAUSIBLE_RANGES, "flag", "stunting", "underweight", "wasting", "ciaf", "ciaf_group")
)

# Each pair lists the spellings of 0, then those of 1.
_SEX_WORDS = (("male", "m", "boy", "1"), ("female", "f", "girl", "2"))
_POSITION_WORDS = (("standing", "h", "height", "2"), ("lying", "l", "length", "1"))
_OEDEMA_WORDS = ((*NO, "2"), YES)
_OEDEMA_Z_SCORE = -3.1


def list_measurement_columns(measurements: Measurements) -> list[str]:
    """Return the columns that would leak an undernutrition outcome."""
    names = measurements.scores or (measurements.weight, measurements.height, measurements.position)
    return [name for name in (*names, measurements.oedema) if name]


def list_growth_inputs(measurements: Measurements) -> list[str]:
    """Return every column that `compute_growth_columns` reads."""
    return [
        *list_measurement_columns(measurements),
        measurements.age,
        *([] if measurements.scores else [measurements.sex]),
    ]


def list_required_inputs(measurements: Measurements) -> list[str]:
    """Return the inputs without which no score can be computed."""
    return list(
        measurements.scores or (measurements.weight, measurements.height, measurements.age, measurements.sex)
    )


def is_in_hundredths(scores: np.ndarray) -> bool:
    """Return whether z-scores are stored in hundredths, as DHS stores them."""
    magnitudes = np.abs(scores[np.abs(scores) < 900])
    return len(magnitudes) > 0 and np.median(magnitudes) > 20 and not (magnitudes % 1).any()


def compute_growth_columns(
    measurements: Measurements, get_column: Callable[[str], Column], file_indices: np.ndarray
) -> pd.DataFrame:
    """Return GROWTH_COLUMNS, and as `raw_haz` and so on the scores before flagged ones were made missing.

    `file_indices` has each row's file: precomputed scores may be in hundredths in one file and not in another.
    """

    def read_numbers(name: str) -> np.ndarray:
        if text := get_column(name).uncoded:
            raise InputError(f"column '{name}' should hold numbers, but has {text}.")
        return get_column(name).number

    def read_binary(name: str | None, words: tuple[tuple[str, ...], ...]) -> np.ndarray:
        return _encode_binary(name, get_column(name), words) if name else np.full(len(file_indices), np.nan)

    days_per_unit = DAYS_PER_MONTH if measurements.age_unit == "months" else 1
    age, oedema = (
        get_column(measurements.age).number * days_per_unit,
        read_binary(measurements.oedema, _OEDEMA_WORDS),
    )
    is_too_old = age >= MAX_AGE_MONTHS * DAYS_PER_MONTH
    if measurements.scores:
        scores = pd.DataFrame(
            dict(zip(PLAUSIBLE_RANGES, map(read_numbers, measurements.scores), strict=True))
        )
        scores = scores.groupby(file_indices).transform(
            lambda z: z / 100 if is_in_hundredths(z.to_numpy()) else z
        )
        # With precomputed scores, a column that is mostly 60 or more is not the age in the stated unit.
        is_too_old &= is_too_old[scores.notna().any(axis=1)].mean() < 0.5
        scores.loc[is_too_old] = np.nan
        scores.loc[oedema == 1, ["waz", "whz"]] = np.nan
        remedy = f"Check that {', '.join(measurements.scores)} hold z-scores."
    else:
        female, lying = (
            read_binary(measurements.sex, _SEX_WORDS),
            read_binary(measurements.position, _POSITION_WORDS),
        )
        age = read_numbers(measurements.age) * days_per_unit
        scores = z_scores(
            age, female, read_numbers(measurements.weight), read_numbers(measurements.height), lying, oedema
        )
        remedy = (
            f"'{measurements.weight}' must be in kg, '{measurements.height}' in cm and '{measurements.age}' in "
            f"{measurements.age_unit} (see dataset.anthropometry.age_unit)."
        )
    is_flagged = flags(scores)
    if is_flagged.any(axis=1).sum() >= scores.notna().any(axis=1).sum() / 2:
        raise InputError(f"most z-scores are implausible. {remedy}")
    # Oedema leaves no z-score for weight, but it is a sign of severe acute malnutrition.
    adjusted_scores = scores.assign(
        **{z: np.where((oedema == 1) & ~is_too_old, _OEDEMA_Z_SCORE, scores[z]) for z in ("waz", "whz")}
    )
    growth_columns = pd.concat([scores.mask(is_flagged), failures(adjusted_scores)], axis=1)
    return (
        growth_columns.assign(flag=is_flagged.any(axis=1).astype(float))
        .add_prefix("who_")
        .join(scores.add_prefix("raw_"))
    )


def _encode_binary(name: str, column: Column, words: tuple[tuple[str, ...], ...]) -> np.ndarray:
    """Return 0 or 1 for each row by the group of `words` that has its label or code, and NaN if it is missing."""
    value_by_word = {word: value for value, group in enumerate(words) for word in group}
    index, answers = pd.factorize(pd.Series(column.values))
    values = []
    for answer_index, answer in enumerate(answers):
        code = column.number[np.argmax(index == answer_index)]
        values.append(
            value_by_word.get(normalize_value(format_cell(answer)), value_by_word.get(format_cell(code)))
        )
        if values[-1] is None:
            raise InputError(
                f"column '{name}' has '{format_cell(answer)}', which is neither {'/'.join(words[0])} nor "
                f"{'/'.join(words[1])}.\nDefine it in dataset.variables.{name}.codes or .missing."
            )
    return np.array([*values, np.nan], float)[index]

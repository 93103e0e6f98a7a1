"""Encoding of a column of answers as a binary outcome."""

import numpy as np
import pandas as pd

from surveyrisk.data.coding.encoding import NOT_APPLICABLE, Column
from surveyrisk.data.coding.expressions import quote_operand
from surveyrisk.data.readers.cells import NO, YES, format_cell, normalize_value, sort_naturally
from surveyrisk.errors import InputError, abbreviate_list, format_argument


def encode_event(
    name: str, column: Column, row_mask: np.ndarray, positive: str | None
) -> tuple[np.ndarray, str]:
    """Return the outcome of each row (1, 0, or NaN if it is missing), and the event's name.

    Only the rows under `row_mask`, the study population, get a value. `positive` is the label or code of the event;
    if it is None, the answers must be yes and no, or be coded 1 and 0.
    """
    index, values = pd.factorize(pd.Series(column.values).where(row_mask))
    observed_indices, first_rows = np.unique(index, return_index=True)
    answers = [format_cell(value) for value in values]
    codes = [format_cell(code) for code in column.number[first_rows[observed_indices >= 0]]]
    keys = [None if answer == NOT_APPLICABLE else _normalize_answer(answer) for answer in answers]
    answer_by_key = {key: answer for key, answer in zip(keys, answers, strict=True) if key is not None}
    distinct_answers = sort_naturally(answer_by_key.values())
    answer_list = abbreviate_list(distinct_answers, 6)
    if len(distinct_answers) > 2:
        example = _format_example_condition(quote_operand(name), column, distinct_answers[-1])
        raise InputError(
            f"outcome '{name}' has {len(distinct_answers):,} values ({answer_list}), and must have two.\n"
            f"Correct them, list some in dataset.variables.{name}.missing, or state the event: "
            f"{format_argument('dataset.outcome', example)}."
        )
    if len(distinct_answers) < 2:
        description = f"only the value {answer_list}" if distinct_answers else "no value"
        raise InputError(f"outcome '{name}' has {description} in the study population, and must have two.")
    keys_and_codes = [(key, code) for key, code in zip(keys, codes, strict=True) if key]
    if positive is not None:
        positive_key = _normalize_answer(positive)
        event_keys = [key for key, _ in keys_and_codes if key == positive_key] or [
            key for key, code in keys_and_codes if _normalize_answer(code) == positive_key
        ]
        if not event_keys:
            raise InputError(
                f"outcome '{name}' is never '{positive}' (dataset.positive). It is {answer_list}."
            )
    elif {key for key, _ in keys_and_codes} == {"0", "1"}:
        event_keys = ["1"]
    elif {code for _, code in keys_and_codes} == {"0", "1"}:
        event_keys = [key for key, code in keys_and_codes if code == "1"]
    else:
        raise InputError(
            f"outcome '{name}' is {distinct_answers[0]} or {distinct_answers[1]}. "
            f"Specify the event, such as {format_argument('dataset.positive', distinct_answers[1])}."
        )
    event_key = event_keys[0]
    outcome_by_answer = [np.nan if key is None else key == event_key for key in keys]
    event_name = column.variable.label or name
    if event_key != "1" or set(answer_by_key) != {"0", "1"}:
        event_name += f": {answers[keys.index(event_key)]}"
    return np.array([*outcome_by_answer, np.nan], float)[index], event_name


def _normalize_answer(answer: str) -> str:
    """Return the normalized `answer`, with '1' for every spelling of yes and '0' for no."""
    key = normalize_value(answer)
    return "1" if key in YES else "0" if key in NO else key


def _format_example_condition(name: str, column: Column, answer: str) -> str:
    return f"{name} >= {answer}" if column.text is None else f"{name} == {answer!r}"

"""A row's largest contributions as text, in the survey's labels."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

REASON_COLUMNS = ["reason_1", "reason_2", "reason_3"]
MIN_CONTRIBUTION = 1e-9
"""A smaller contribution is a rounding error, and no reason."""


def format_reasons(
    contributions: pd.DataFrame, predictors: pd.DataFrame, labels: Mapping[str, str], output_name: str
) -> pd.DataFrame:
    """Return REASON_COLUMNS: each row's contributions with the largest absolute values, or '' where it has fewer.

    `predictors` holds the rows' coded values, and `output_name` is 'risk' or 'score'.
    """
    values = contributions.to_numpy()
    order = np.argsort(-np.abs(values), axis=1, kind="stable")[:, : len(REASON_COLUMNS)]
    largest = np.take_along_axis(values, order, axis=1)
    reasons = np.full((len(values), len(REASON_COLUMNS)), "", object)
    for index, name in enumerate(contributions.columns):
        row_index, rank = np.nonzero((order == index) & (np.abs(largest) >= MIN_CONTRIBUTION))
        codes, answers = pd.factorize(predictors[name].iloc[row_index])
        texts = [f"{labels.get(name, name)} is {_format_answer(answer)}" for answer in [*answers, "missing"]]
        reasons[row_index, rank] = [
            f"{texts[code]}: associated with a {output_name} {_format_change(contribution)}"
            for code, contribution in zip(codes.tolist(), largest[row_index, rank].tolist(), strict=True)
        ]
    return pd.DataFrame(reasons, columns=REASON_COLUMNS)


def _format_answer(answer: str | float) -> str:
    if isinstance(answer, str):
        return answer
    return f"{answer:.0f}" if abs(answer) >= 1e5 else f"{answer:z.6g}"


def _format_change(contribution: float) -> str:
    size = 100 * abs(contribution)
    text = f"{size:.1f}" if size >= 0.1 else f"{size:.2f}" if size >= 0.01 else "under 0.01"
    return f"{text} percentage points {'higher' if contribution > 0 else 'lower'}"

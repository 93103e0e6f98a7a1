"""Predictors derived from earlier cases. Arrays are periods x areas; a period's row uses only the rows above it."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from surveyrisk.data.panel.neighbours import expand_to_second_order, sum_by_group

SCOPES = {
    "own": "the area",
    "neighbour": "its neighbours",
    "nearby": "areas within two borders",
    "group": "its state or region",
}
WINDOWS = {"last": "the period before", "earlier": "any earlier period", "recent": "the four weeks before"}
LABELS = {
    name: label
    for window, window_label in WINDOWS.items()
    for scope, scope_label in SCOPES.items()
    for name, label in {
        f"{scope}_cases_{window}": f"Cases in {scope_label} in {window_label}, log",
        f"{scope}_hit_{window}": f"Share of {scope_label} with a case in {window_label}",
        f"expected_cases_{window}": f"Its share, by population, of its "
        f"state's or region's cases in {window_label}, log",
    }.items()
}


def compute_history(
    counts: dict[str, np.ndarray],
    population: np.ndarray,
    neighbours: csr_array | None,
    group: np.ndarray | None,
) -> dict[str, np.ndarray]:
    """Return the predictors that `LABELS` describes. They are NaN in the first period, which has no history.

    `counts` has the cases of each period under `last`, and may have those of its final weeks under `recent`.
    Columns past the areas, one for each `group`, hold the cases known only by their group. A missing count adds
    nothing to a sum.
    """
    area_count = population.shape[1]
    sum_functions: dict[str, Callable[[np.ndarray], np.ndarray]] = {}
    if neighbours is not None:
        nearby = expand_to_second_order(neighbours)
        sum_functions["neighbour"] = lambda values: values @ neighbours
        sum_functions["nearby"] = lambda values: values @ nearby - values
    if group is not None:
        sum_functions["group"] = lambda values: sum_by_group(values, group)

    predictors: dict[str, np.ndarray] = {}
    cumulative = pd.DataFrame(counts["last"]).cumsum().ffill().to_numpy()
    for window, cases in (counts | {"earlier": cumulative}).items():
        lagged = np.roll(cases, 1, axis=0)
        known = np.nan_to_num(lagged[:, :area_count])
        totals = {"own": lagged[:, :area_count]}
        totals |= {scope: sum_over(known) for scope, sum_over in sum_functions.items()}
        if group is not None:
            if lagged.shape[1] > area_count:
                totals["group"] += lagged[:, area_count + group]
            proportion = population / sum_by_group(population, group).clip(1)
            # In hundredths of a case, because log1p is nearly linear below 1.
            totals["expected"] = 100 * proportion * totals["group"]
        predictors |= {f"{scope}_cases_{window}": np.log1p(total) for scope, total in totals.items()}
        if window != "recent":
            for scope, sum_over in sum_functions.items():
                scope_size = sum_over(np.ones((1, area_count))).clip(1)
                predictors[f"{scope}_hit_{window}"] = sum_over(np.sign(known)) / scope_size
    for values in predictors.values():
        values[0] = np.nan
    return predictors

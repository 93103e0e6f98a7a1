"""Exposure to cases that arrive by air."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from surveyrisk.data.panel.neighbours import expand_to_second_order

LABELS = {
    "air_passengers": "Passengers from abroad",
    "air_measles_exposure": "Passengers x incidence at their origin",
}


def compute_air_exposure(
    arrivals: pd.DataFrame, population: np.ndarray, neighbours: csr_array
) -> pd.DataFrame:
    """Return each area's passengers and exposure; NaN if `arrivals` is empty.

    `arrivals` has `area` (the index of the airport's area), `passengers` and `incidence` (cases per million at the
    origin; a missing value adds no exposure). An area's arrivals are distributed by population over it, its
    neighbours and theirs, so the totals are conserved.
    """
    if arrivals.empty:
        return pd.DataFrame(np.nan, range(len(population)), list(LABELS))
    nearby = expand_to_second_order(neighbours)
    known_population = np.nan_to_num(population)
    nearby_population = nearby @ known_population

    def distribute_arrivals(amounts: pd.Series) -> np.ndarray:
        totals = np.bincount(arrivals["area"], amounts.fillna(0), len(known_population))
        per_person = np.divide(
            totals, nearby_population, out=np.zeros(len(known_population)), where=nearby_population > 0
        )
        return known_population * (nearby @ per_person) + np.where(nearby_population > 0, 0, totals)

    exposure = arrivals["passengers"] * arrivals["incidence"] / 1e6
    return pd.DataFrame(
        dict(zip(LABELS, map(distribute_arrivals, (arrivals["passengers"], exposure)), strict=True))
    )

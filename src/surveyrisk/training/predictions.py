"""Out-of-fold risks: the only input of the evaluation's statistics."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from surveyrisk.data.sample import Sample


@dataclass(frozen=True, eq=False)
class OutOfFoldPredictions:
    """One entry for each time a row was tested: some rows have none (holdout), or several (repeats)."""

    sample: Sample
    index: np.ndarray
    """Each entry's row index in `sample`."""
    fold: np.ndarray
    risk: np.ndarray
    tuned_threshold: np.ndarray
    """The threshold that each entry's model chose on its own training rows."""

    @property
    def y(self) -> np.ndarray:
        return self.sample.y[self.index]

    @property
    def weight(self) -> np.ndarray:
        return self.sample.weight[self.index]

    @property
    def cluster(self) -> np.ndarray:
        """Each entry's cluster in `design`."""
        return self.design.cluster[self.index]

    @property
    def design(self) -> Sample:
        """The sample whose clusters and strata the variance estimates use."""
        return self.sample.grouped_design

    @cached_property
    def rows(self) -> Sample:
        """The sample's row for each entry."""
        return self.sample.take(self.index)

    def select_entries(self, entry_mask: np.ndarray) -> Self:
        """Return the entries under `entry_mask`, as a domain of the same design."""
        return replace(
            self,
            index=self.index[entry_mask],
            fold=self.fold[entry_mask],
            risk=self.risk[entry_mask],
            tuned_threshold=self.tuned_threshold[entry_mask],
        )

    def to_frame(self) -> pd.DataFrame:
        """Return the rows of predictions.csv, in the input's order."""
        columns = {
            "row": self.sample.row[self.index],
            "fold": self.fold,
            "outcome": self.y.astype(int),
            "risk": self.risk,
        }
        return pd.DataFrame(columns).sort_values(["row", "fold"], ignore_index=True)

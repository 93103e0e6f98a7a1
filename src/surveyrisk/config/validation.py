"""Settings of the outer cross-validation."""

from typing import Literal

from pydantic import Field

from surveyrisk.config.strict import StrictSettings

KINDS_BY_KEY = {
    "folds": ("clusters", "rows"),
    "repeats": ("clusters", "rows", "holdout"),
    "test_share": ("holdout",),
    "last": ("forward", "leave_period_out"),
    "column": ("predefined",),
}
"""The kinds of validation that read each key."""


class Validation(StrictSettings):
    kind: Literal["clusters", "rows", "holdout", "leave_period_out", "forward", "predefined"] = "clusters"
    """How rows are assigned to folds. The option's file sets it."""
    folds: int = Field(5, ge=2)
    """The number of cross-validation folds, for `clusters` and `rows`."""
    repeats: int = Field(1, ge=1)
    """The number of independent fold assignments, for `clusters`, `rows` and `holdout`."""
    test_share: float = Field(0.3, ge=0.05, le=0.95)
    """The proportion of the clusters in the test set of `holdout`, rounded to a fraction with a denominator up to
    20."""
    last: int | None = Field(None, ge=1)
    """The number of latest periods to test, for `forward` and `leave_period_out`. By default all."""
    column: str | None = None
    """The column of fold numbers for `predefined`. They count from 0, and rows in fold -1 are never tested."""

"""How raw columns become predictors: the part of a Sample that is saved with a model."""

from typing import Literal

from pydantic import BaseModel

from surveyrisk.config.table import Measurements, VariableSchema
from surveyrisk.data.readers.cells import Notation

ColumnKind = Literal["number", "category"]


class SavedLookup(BaseModel, frozen=True):
    key: list[str]
    """The survey's key columns."""
    index: list[list[str]]
    """Each row's normalised key."""
    columns: dict[str, list[str]]
    codes: dict[str, dict[str, str]]
    """Each column's value labels."""
    notation: Notation


class Coding(BaseModel, frozen=True):
    variables: dict[str, VariableSchema] = {}
    inputs: dict[str, dict[str, ColumnKind]] = {}
    """For each predictor, the raw columns that it was made from."""
    lookups: list[SavedLookup] = []
    thousands: str | None = None
    """The training file's thousands separator, if it was stated."""
    anthropometry: Measurements | None = None

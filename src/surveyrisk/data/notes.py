"""Typed notes about a sample, which are shown to the user."""

from dataclasses import dataclass
from enum import StrEnum, auto


class NoteKind(StrEnum):
    DATA = auto()
    """How the files were read, coded and joined."""
    DESIGN = auto()
    LEAKAGE = auto()
    PRIVACY = auto()
    SAMPLE_SIZE = auto()
    """Too few events for a model with one term for each predictor."""
    SIMULATION = auto()


@dataclass(frozen=True)
class Note:
    """Code branches on `kind`, never on `text`."""

    kind: NoteKind
    text: str

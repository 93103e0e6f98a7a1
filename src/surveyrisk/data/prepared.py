"""A Sample on disk, so that several commands need only one read of the raw files. It contains the survey's rows."""

import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from surveyrisk.data.coding.saved import Coding
from surveyrisk.data.notes import Note, NoteKind
from surveyrisk.data.sample import Sample
from surveyrisk.errors import InputError

ROW_FIELDS = ("weight", "cluster", "row", "area", "period")
CLUSTER_FIELDS = ("cluster_stratum", "cluster_group")


def save_sample(sample: Sample, directory: Path) -> None:
    """Write `sample` to `directory`. Arrow IPC keeps every dtype and unused category, and so the fingerprint."""
    directory.mkdir(parents=True, exist_ok=True)
    values = {field.name: getattr(sample, field.name) for field in fields(sample)}
    design = pd.DataFrame({name: column for name in ROW_FIELDS if (column := values.pop(name)) is not None})
    frames = {name: values.pop(name) for name in list(values) if isinstance(values[name], pd.DataFrame)}
    for name, frame in (frames | {"design": design}).items():
        frame.to_feather(directory / f"{name}.arrow")
    values |= {name: values[name].tolist() for name in CLUSTER_FIELDS if values[name] is not None}
    values["notes"] = [(note.kind, note.text) for note in sample.notes]
    values["coding"] = sample.coding and sample.coding.model_dump(mode="json")
    (directory / "sample.json").write_text(json.dumps(values), encoding="utf-8")


def load_prepared(directory: Path, keep: Sequence[str] = ()) -> Sample:
    """Return the Sample that `save_sample` wrote to `directory`. It must have the extras named in `keep`."""
    if not (directory / "sample.json").is_file():
        raise InputError(f"dataset.prepared={directory} holds no prepared sample. Run `dvc repro prepare`.")
    values: dict[str, Any] = json.loads((directory / "sample.json").read_text(encoding="utf-8"))
    values |= {file.stem: pd.read_feather(file) for file in directory.glob("*.arrow")}
    values |= {name: column.values for name, column in values.pop("design").items()}
    values |= {name: np.array(values[name]) for name in CLUSTER_FIELDS if values.get(name)}
    values |= {
        "flow": tuple(map(tuple, values["flow"])),
        "notes": tuple(Note(NoteKind(kind), text) for kind, text in values["notes"]),
    }
    values["coding"] = values["coding"] and Coding.model_validate(values["coding"])
    if missing := [name for name in keep if name not in values["extras"]]:
        raise InputError(
            f"the sample in {directory} was prepared without the column '{missing[0]}'. Prepare it again."
        )
    return Sample(**values)

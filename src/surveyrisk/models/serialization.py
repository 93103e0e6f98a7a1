"""A fitted pipeline as JSON, NumPy arrays and the boosters' own files. Loading executes no stored code."""

import io
import json
from collections.abc import Mapping
from inspect import signature
from pkgutil import resolve_name
from typing import Any

import numpy as np

from surveyrisk.models.stored_kinds import KINDS

PIPELINE_FILE, ARRAYS_FILE = "pipeline.json", "arrays.npz"
_KIND_BY_CLASS_PATH = {kind.class_path: name for name, kind in KINDS.items()}


def serialize_pipeline(pipeline: Any) -> dict[str, bytes]:
    """Return the contents of the pipeline's files, by relative path.

    In the JSON, a list or scalar is itself, and every JSON object is one of `{"kind", "state"}`, `{"dict"}`,
    `{"array"}` and `{"file"}`, so no column name can be taken for one of these keys.
    """
    arrays: dict[str, Any] = {}
    files: dict[str, bytes] = {}

    def encode_value(value: Any) -> Any:
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case list() | tuple():
                return list(map(encode_value, value))
            case dict():
                return {"dict": {key: encode_value(member) for key, member in value.items()}}
            case np.ndarray():
                arrays[name := str(len(arrays))] = value
                return {"array": name}
        kind = KINDS[name := find_kind(value)]
        state = {field: getattr(value, attribute) for field, attribute in kind.fields.items()}
        stored_files = {}
        if kind.file_suffix:
            files[path := f"boosters/{len(files)}{kind.file_suffix}"] = state.pop("booster").tobytes()
            stored_files["booster"] = {"file": path}
        return {
            "kind": name,
            "state": {field: encode_value(member) for field, member in state.items()} | stored_files,
        }

    document = json.dumps(encode_value(pipeline), ensure_ascii=False)
    np.savez_compressed(archive := io.BytesIO(), allow_pickle=False, **arrays)
    return files | {PIPELINE_FILE: document.encode(), ARRAYS_FILE: archive.getvalue()}


def deserialize_pipeline(files: Mapping[str, bytes]) -> Any:
    """Return the pipeline in `files`, the output of `serialize_pipeline`."""
    arrays = np.load(io.BytesIO(files[ARRAYS_FILE]), allow_pickle=False)

    def decode_value(value: Any) -> Any:
        match value:
            case list():
                return list(map(decode_value, value))
            case {"dict": members}:
                return {key: decode_value(member) for key, member in members.items()}
            case {"array": name}:
                return arrays[name]
            case {"file": path}:
                return np.frombuffer(files[path], np.uint8)
            case {"kind": name, "state": state}:
                return restore_object(name, {field: decode_value(member) for field, member in state.items()})
        return value

    return decode_value(json.loads(files[PIPELINE_FILE]))


def find_kind(value: object) -> str:
    """Return the stored kind of `value`: that of its class, or of its nearest base class that has one."""
    for cls in type(value).__mro__:
        if name := _KIND_BY_CLASS_PATH.get(f"{cls.__module__}:{cls.__name__}"):
            return name
    raise TypeError(f"{type(value).__name__} has no stored kind. Add one to surveyrisk.models.stored_kinds.")


def restore_object(kind_name: str, state: Mapping[str, Any]) -> Any:
    """Return an object of a stored kind. Constructor arguments that are not stored get their defaults."""
    if kind_name not in KINDS:
        raise ValueError(f"unknown kind '{kind_name}'")
    kind = KINDS[kind_name]
    cls = resolve_name(kind.class_path)
    attributes = {attribute: state[field] for field, attribute in kind.fields.items()}
    restored = cls(**{name: attributes[name] for name in signature(cls).parameters if name in attributes})
    vars(restored).update(attributes)
    return restored

"""Reading model format 1, a skops archive, as data: no class that it names is imported. See format_1.yaml."""

import io
import json
from importlib.resources import files
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import yaml

from surveyrisk.models.serialization import restore_object

PIPELINE_FILE = "pipeline.skops"


def read_format_1(file: Path) -> Any:
    """Return the pipeline in a `pipeline.skops`, or raise ValueError for anything that format 1 never stored."""
    migrations = yaml.safe_load(
        files("surveyrisk.models").joinpath("format_1.yaml").read_text(encoding="utf-8")
    )

    def decode_node(node: dict[str, Any]) -> Any:
        class_path = f"{node['__module__']}.{node['__class__']}"
        match node["__loader__"]:
            case "JsonNode":
                return json.loads(node["content"])
            case "ListNode" | "TupleNode":
                return list(map(decode_node, node["content"]))
            case "DictNode":
                return {key: decode_node(member) for key, member in node["content"].items()}
            case "NdArrayNode":
                return np.load(io.BytesIO(archive.read(node["file"])), allow_pickle=False)[()]
            case "ObjectNode" | "TreeNode" if class_path in migrations:
                kind_name, paths = migrations[class_path]
                state = {field: get_attribute(node["content"], path) for field, path in paths.items()}
                return restore_object(kind_name, state) if kind_name else state
        raise ValueError(f"it holds {class_path}, which no surveyrisk model needs")

    def get_attribute(attributes: dict[str, Any], path: str) -> Any:
        """Return the value at the dotted `path`. A trailing `?` makes an absent attribute None."""
        attribute, *keys = path.removesuffix("?").split(".")
        if attribute not in attributes["content"] and path.endswith("?"):
            return None
        value = decode_node(attributes["content"][attribute])
        for key in keys:
            value = value[key]
        return value

    with ZipFile(file) as archive:
        return decode_node(json.loads(archive.read("schema.json")))

"""Reading polygons and their properties from GeoJSON or a shapefile."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from surveyrisk.errors import InputError

MAX_FILE_BYTES = 300_000_000


def read_polygons(path: Path) -> tuple[list[list[np.ndarray]], pd.DataFrame]:
    """Return the rings of each polygon feature, and a row of its properties as text. Other features are skipped."""
    import shapefile

    if not path.is_file():
        raise InputError(f"dataset.boundaries: there is no file {path}. Name a .geojson, .shp or .zip file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path.name} is over {MAX_FILE_BYTES // 10**6} MB. Simplify its polygons first.")
    feature_rings, records = [], []
    try:
        if path.suffix.lower() in (".shp", ".zip"):
            with shapefile.Reader(path, encodingErrors="replace") as reader:
                features = [
                    record.__geo_interface__ for record in reader.iterShapeRecords() if record.shape.points
                ]
        else:
            features = json.loads(path.read_bytes())["features"]
        for feature in features:
            if rings := list(_iter_rings(feature["geometry"])):
                feature_rings.append(rings)
                records.append({"id": feature.get("id")} | (feature.get("properties") or {}))
    except (
        shapefile.ShapefileException,
        BadZipFile,
        struct.error,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(
            f"{path.name} cannot be read as boundaries ({type(error).__name__}: {str(error)[:150]}).\n"
            "Give a GeoJSON FeatureCollection, or a .shp with its .dbf beside it, or a .zip of one shapefile."
        ) from error
    if not feature_rings:
        raise InputError(f"{path.name} holds no polygons. Give the areas' outlines, not points or lines.")
    return feature_rings, pd.DataFrame(records, dtype=object).dropna(axis=1, how="all").fillna("").map(str)


def _iter_rings(geometry: dict[str, Any] | None) -> Iterator[np.ndarray]:
    """Yield the closed rings of a GeoJSON geometry: exterior rings anticlockwise, and holes clockwise."""
    if not geometry:
        return
    match geometry["type"]:
        case "GeometryCollection":
            for member in geometry["geometries"]:
                yield from _iter_rings(member)
        case "MultiPolygon":
            for polygon in geometry["coordinates"]:
                yield from _iter_polygon_rings(polygon)
        case "Polygon":
            yield from _iter_polygon_rings(geometry["coordinates"])


def _iter_polygon_rings(polygon: list[Any]) -> Iterator[np.ndarray]:
    for ring_index, points in enumerate(points for points in polygon if len(points) > 2):
        ring = np.array([*points, points[0]], float)[:, :2]
        if not np.isfinite(ring).all():
            raise ValueError("a coordinate is not a number")
        # Files use either winding order, despite RFC 7946.
        is_anticlockwise = ring[:-1, 0] @ ring[1:, 1] > ring[1:, 0] @ ring[:-1, 1]
        yield ring if is_anticlockwise == (ring_index == 0) else ring[::-1]

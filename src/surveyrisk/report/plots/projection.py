"""Equal-area projection of longitudes and latitudes to page coordinates."""

from typing import NamedTuple

import numpy as np


class Inset(NamedTuple):
    name: str
    west: float
    east: float
    south: float
    north: float
    scale: float
    x: float
    y: float
    """The position of the inset's centre, in Earth radii from the centre of the mainland."""


US_MAINLAND = Inset("", -126, -66, 24, 50, 1, 0, 0)
US_INSETS = (
    Inset("Alaska", -190, -129, 50, 72, 0.35, -0.285, -0.165),
    Inset("Hawaii", -179, -154, 18, 29, 1, -0.13, -0.19),
    Inset("Puerto Rico", -68, -64, 17, 19, 1.5, 0.36, -0.19),
    Inset("Guam", -216, -213, 13, 21, 1, 0.40, -0.08),
    Inset("American Samoa", -172, -168, -15, -10, 1, 0.16, -0.19),
)


def project_points(points: np.ndarray) -> tuple[np.ndarray, list[tuple[str, float, float]]]:
    """Return `points` in page coordinates, and the name and bottom centre of each inset.

    Points that are not in degrees are returned unchanged. A map of the whole United States gets its usual insets.
    """
    longitude, latitude = points.T
    if np.abs(longitude).max() > 361 or np.abs(latitude).max() > 90.5:
        return points, []
    west_longitude = longitude % 360 - 360
    masks = [
        (west_longitude >= inset.west)
        & (west_longitude <= inset.east)
        & (latitude >= inset.south)
        & (latitude <= inset.north)
        for inset in (US_MAINLAND, *US_INSETS)
    ]
    if not (np.any(masks, axis=0).all() and masks[0].any() and np.ptp(west_longitude[masks[0]]) > 45):
        return _project_equal_area(_unwrap_longitudes(longitude), latitude), []
    page_points, labels = np.empty_like(points), []
    for inset, mask in zip((US_MAINLAND, *US_INSETS), masks, strict=True):
        if mask.any():
            projected = _project_equal_area(west_longitude[mask], latitude[mask])
            page_points[mask] = (
                projected - (projected.min(axis=0) + projected.max(axis=0)) / 2
            ) * inset.scale + (inset.x, inset.y)
            labels += [(inset.name, inset.x, page_points[mask, 1].min())] if inset.name else []
    return page_points, labels


def _unwrap_longitudes(longitude: np.ndarray) -> np.ndarray:
    """Return `longitude` wrapped at its widest gap, so that Fiji stays contiguous. A world map is unchanged."""
    occupied_degrees = np.unique(np.floor(longitude % 360))
    gaps = np.diff(occupied_degrees, append=occupied_degrees[0] + 360)
    if gaps.max() < 60:
        return longitude
    return (longitude - occupied_degrees[gaps.argmax()] - gaps.max() / 2) % 360


def _project_equal_area(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """Return Lambert's azimuthal projection about the centre, or Hammer's for more than a hemisphere.

    Snyder, "Map projections: a working manual".
    """
    stretch = 2 if np.ptp(longitude) > 180 else 1
    longitude_offset = np.radians(longitude - (longitude.min() + longitude.max()) / 2) / stretch
    phi = np.radians(latitude)
    phi_0 = np.radians(latitude.min() + latitude.max()) / 2 if stretch == 1 else 0
    k = np.sqrt(
        2 / (1 + np.sin(phi_0) * np.sin(phi) + np.cos(phi_0) * np.cos(phi) * np.cos(longitude_offset))
    )
    x = stretch * k * np.cos(phi) * np.sin(longitude_offset)
    return np.column_stack(
        [x, k * (np.cos(phi_0) * np.sin(phi) - np.sin(phi_0) * np.cos(phi) * np.cos(longitude_offset))]
    )

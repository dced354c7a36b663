"""Scores that need no truth: the roughness of tables and walls."""

from collections.abc import Sequence

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.evaluation.geometry import SMALLEST_PLANE, fitted_plane, true_planes
from ntrans_ros.geometry.camera import Camera

_SENSOR_FLATNESS = 0.01  # of the depth
_REACH = 2  # pixels to each side, between which a normal is taken


def large_planes(raw: Array, camera: Camera) -> list[tuple[Array, Array]]:
    """The mask and the normal of each large plane in a sensor's depth. Noise averages out over so many readings."""
    points = camera.points(raw)
    masks = (mask & (raw > 0) for mask in true_planes(raw, camera, flatness=_SENSOR_FLATNESS))
    return [(mask, fitted_plane(points[mask].T.astype(float))[0]) for mask in masks if mask.mean() >= SMALLEST_PLANE]


def normal_errors(depth: Array, planes: Sequence[tuple[Array, Array]], camera: Camera) -> dict[str, float]:
    """The mean angle in degrees between each pixel's own normal and its plane's."""
    points = np.pad(camera.points(np.where(depth > 0, depth, np.nan)), [(_REACH,) * 2] * 2 + [(0, 0)], "edge")
    inner, span = slice(_REACH, -_REACH), 2 * _REACH
    normals = np.cross(points[inner, span:] - points[inner, :-span], points[span:, inner] - points[:-span, inner])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    cosines = np.concatenate([[], *(np.abs(normals[mask] @ normal) for mask, normal in planes)])
    angles = np.degrees(np.arccos(cosines[np.isfinite(cosines)].clip(max=1)))
    return {"normal_error": float(angles.mean())} if angles.size else {}

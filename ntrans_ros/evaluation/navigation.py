"""How much of what a sensor missed the obstacle cloud recovers, how much it invents, and how steady it is."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.files.folders import list_data_set
from ntrans_ros.files.images import read_colour, read_depth
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import is_measured, resize_depth, to_metres
from ntrans_ros.inference.completer import Completer
from ntrans_ros.inference.completion import Completion
from ntrans_ros.products.navigation import Navigation
from ntrans_ros.stream.settings import Settings

_NEAR = 0.15  # metres


def score_obstacles(completion: Completion, camera: Camera, truth: Array, settings: Settings) -> dict[str, float]:
    """Counts of hidden pixels and of filled marking voxels, where the truth is known."""
    navigation, known = Navigation(completion, camera, settings.thresholds()), is_measured(truth)
    obstacles, surface = navigation.obstacles(), camera.points(truth)
    hidden = known & ~completion.measured
    # Recovered: the pixel itself may mark, at the right depth, and a published point lies there.
    right = hidden & navigation.markable() & (np.abs(completion.depth - truth) < _NEAR)
    filled = obstacles.points[:, hidden.take(obstacles.pixels)]
    return {
        "hidden": int(hidden.sum()),
        "recovered": int(right.sum()) - _count_far(surface[right].T, obstacles.points),
        "filled": filled.shape[1],
        "phantom": _count_far(filled, surface[known].T),
    }


def score_navigation(folder: Path, completer: Completer, settings: Settings) -> Iterator[dict[str, float]]:
    """Each frame's counts. Frames with no truth are taken as a sequence, and compared with the one before."""
    before: dict[str, Array] = {}
    for frame in list_data_set(folder):
        if frame.raw is None or frame.camera is None:
            raise NTransError(f"scoring obstacles needs raw/, and fx, fy, cx and cy in frames.csv, for {frame.rgb}")
        completion = completer.complete(read_colour(frame.rgb), read_depth(frame.raw))
        if frame.truth:
            truth = resize_depth(to_metres(read_depth(frame.truth)), completion.depth.shape)
            yield score_obstacles(completion, frame.camera, truth, settings)
            continue
        counts: dict[str, float] = {}
        for name, rule in (("all", settings), ("measured", replace(settings, max_uncertainty=0.0))):
            points = Navigation(completion, frame.camera, rule.thresholds()).obstacles().points
            if name in before:
                counts |= {name: points.shape[1], f"{name} new": _count_far(points, before[name])}
            before[name] = points
        yield counts


def _count_far(points: Array, others: Array) -> int:
    """How many of the 3xN points have none of the others near."""
    distance = KDTree(others.T, balanced_tree=False).query(points.T, distance_upper_bound=_NEAR)[0]
    return int(np.isinf(distance).sum())

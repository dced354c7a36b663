"""Rectified stereo pairs with true disparities, as in Middlebury's third-size sets: a folder for each scene."""

from pathlib import Path

import numpy as np

from ntrans_ros.errors import NTransError
from ntrans_ros.files.images import read_colour, read_labels
from ntrans_ros.geometry.camera import typical_camera
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.training.scene import Scene

SIDES = ("left", "right")
_LEVELS_AT_1M = np.float32(200)  # the pairs have no calibration, and the network needs no unit


def list_stereo_pairs(folder: Path) -> list[Path]:
    """The scenes' folders, which hold left.jpg, right.jpg, left_disparity.png and right_disparity.png."""
    return sorted(file.parent for file in folder.glob("*/left_disparity.png"))


def read_stereo_pair(folder: Path, side: str) -> Scene:
    """One view with the other to its right. The right view is mirrored to make that so."""
    order = 1 if side == "left" else -1
    view, other = (read_colour(folder / f"{name}.jpg")[:, ::order].copy() for name in SIDES[::order])
    levels = read_labels(folder / f"{side}_disparity.png")[:, ::order]
    if not view.shape == other.shape == (*levels.shape, 3):
        raise NTransError(f"the views and the grey disparity images in {folder} must be of one size")
    depth = _LEVELS_AT_1M / np.maximum(levels, 1) * (levels > 0)
    return Scene(view, depth, shot=Shot(view, depth, typical_camera(depth.shape).fx, right=other))

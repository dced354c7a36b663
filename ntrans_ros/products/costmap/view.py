"""One frame, sampled on the lattice and placed around the robot."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import is_measured
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.inference.completion import Completion
from ntrans_ros.products.costmap.lattice import lattice_for
from ntrans_ros.products.thresholds import SAME_SURFACE, Thresholds

_NAN = np.float32("nan")
_SURE = 0.03  # a reading has its full weight while sigma is under this share of its depth
_SMALLEST_HOLE = np.ones((3, 3), np.uint8)  # samples
_LARGEST_STRAY = np.ones((3, 3), np.uint8)


class View:
    """Maps are the lattice's rows x columns. Distances are over the ground, from the camera, and NaN if unknown.

    The repair may erase a real thing or a real drop. So where it rejected a reading, the view keeps the reading and
    gives it no weight; and a hole stays a hole unless it is too small to hide anything.
    """

    def __init__(
        self, completion: Completion, camera: Camera, mount: Pose, thresholds: Thresholds, *, sparse: bool
    ) -> None:
        """`mount` is the camera's optical frame in the robot's."""
        self.lattice = lattice = lattice_for(camera, completion.raw.shape, mount.rotation)
        self.eye = mount.translation.astype(np.float32)
        self.sparse = sparse
        """The sensor gives scattered points, as a lidar does, so its holes mean nothing."""
        pixels = lattice.pixels_with(_far_to_near(completion.raw)) if self.sparse else lattice.pixels
        raw, repaired, sigma = (
            image.take(pixels) for image in (completion.raw, completion.depth, completion.uncertainty)
        )
        self.measured = is_measured(raw) & np.isfinite(repaired) & lattice.inside
        self.too_near, self.open_air = (raw == -np.inf) & lattice.inside, (raw == np.inf) & lattice.inside
        self.hole = np.zeros_like(self.measured) if self.sparse else _large_holes(~self.measured & lattice.inside)
        """Where a dense sensor gave no distance, with the stray readings in such places."""

        raw[~self.measured] = _NAN
        repaired[np.isinf(repaired)] = _NAN
        rejected = np.abs(raw - repaired) > SAME_SURFACE * repaired
        filled = ~self.hole & (sigma < thresholds.max_uncertainty)
        self.depth = np.where(self.measured | filled, repaired, _NAN)
        np.copyto(self.depth, raw, where=rejected)
        self.distance = self.depth * lattice.spread
        self.z = self.eye[2] + self.distance * lattice.slopes
        """The height in the robot's frame."""
        self.raw_z = self.eye[2] + raw * lattice.spread * lattice.slopes
        """The same, of the reading as the sensor gave it."""
        self.repaired_distance = repaired * lattice.spread
        self.weight = np.minimum(_SURE * repaired / np.maximum(sigma, 1e-6), 1)
        """From 0 to 1: how far a reading can be relied on."""
        self.weight[rejected] = 0
        self.too_far = rejected & (raw > repaired)
        """The repair sees something in front of this reading."""

    def places(self, columns: Array, distances: Array, z: Array | float) -> Array:
        """3xN points in the robot's frame."""
        points = np.empty((3, len(columns)), np.float32)
        points[:2], points[2] = self.eye[:2, None] + self.lattice.ahead.take(columns, axis=1) * distances, z
        return points


def _far_to_near(raw: Array) -> Array:
    pixels = np.flatnonzero(raw > 0)
    return pixels[np.argsort(-raw.take(pixels))]


def _large_holes(missing: Array) -> Array:
    large = cv2.morphologyEx(missing.view(np.uint8), cv2.MORPH_OPEN, _SMALLEST_HOLE)
    return np.asarray(cv2.morphologyEx(large, cv2.MORPH_CLOSE, _LARGEST_STRAY) > 0)

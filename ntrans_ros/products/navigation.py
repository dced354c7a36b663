"""Clouds and a scan for a costmap. A guessed pixel must never clear a real obstacle, or plant a phantom one."""

import math
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.inference.completion import Completion
from ntrans_ros.products.costmap.footprint import outside
from ntrans_ros.products.costmap.lattice import over_ground
from ntrans_ros.products.costmap.survey import Survey
from ntrans_ros.products.nearness import nearest_around
from ntrans_ros.products.thresholds import SAME_SURFACE, Thresholds
from ntrans_ros.products.voxels import occupied_voxels, one_per_voxel

_SAMPLING_FOCAL_LENGTH = 250  # pixels are sampled so that 2 cm at 2 m still spans two or more
_NEARER_THAN_EVIDENCE = 0.8  # a filled pixel may mark down to this share of the nearest solid measurement
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_LARGEST_SPECKLE = 9  # sampled pixels across
_LIFT = 0.05  # metres above min_height at which a mark with no height of its own is published
_ABOVE_STEP = 0.02  # metres; a lower mark would be dropped with the floor
_CLOSE_BY = 1.0  # metres from the robot
SCAN_BINS = 720


class Obstacles(NamedTuple):
    """One point for each occupied voxel."""

    points: Array
    """3xN, in the optical frame."""
    pixels: Array
    """Each point's flat index in the image."""


class Navigation:
    """The marking and the clearing points of one completed frame."""

    def __init__(
        self,
        completion: Completion,
        camera: Camera,
        thresholds: Thresholds,
        survey: Survey | None = None,
        earlier: Array | None = None,
    ) -> None:
        """`survey` is the mapper's for this frame, if the camera's pose is known. `earlier` is the last raw depth."""
        self._completion, self._camera, self._thresholds = completion, camera, thresholds
        self._survey, self._earlier = survey, earlier
        self._stride = max(1, int(min(camera.fx, camera.fy) / _SAMPLING_FOCAL_LENGTH))
        self._beyond = np.float32(2 * thresholds.max_range + 1e3)

    @cached_property
    def marks(self) -> Array:
        """3xN points that mark, in the optical frame. Where the costmap judges, they are its lethal cells'."""
        thresholds, survey, obstacles = self._thresholds, self._survey, self.obstacles()
        kept = self._is_no_speckle(obstacles)
        if survey is None:
            return np.asarray(obstacles.points[:, kept])
        points = survey.mount.apply(obstacles.points)
        judged = (points[2] > thresholds.step_height) & (points[2] < thresholds.max_height)
        judged &= over_ground(points - survey.mount.translation[:, None]) < thresholds.reach
        kept = np.where(judged, survey.is_lethal(points), kept) & outside(thresholds.footprint, points)
        readings = survey.readings.compress(survey.is_lethal(survey.readings), axis=1)
        to_camera = survey.mount.inverse()
        seen = to_camera.apply(np.hstack([points.compress(kept, axis=1), readings])).astype(np.float32)
        mapped = to_camera.apply(_one_per_lethal_cell(survey, thresholds))
        return np.hstack([one_per_voxel(seen, thresholds.voxel_size), mapped.astype(np.float32)])

    def markable(self, stride: int = 1) -> Array:
        """Of every `stride`th pixel: measured and no speckle; or filled, confident, and not between two surfaces."""
        depth, median, uncertainty, measured = self._sample(stride)
        relief = cv2.morphologyEx(self._finite_depth, cv2.MORPH_GRADIENT, _NEIGHBOURS)[::stride, ::stride]
        trusted = (uncertainty < self._thresholds.max_uncertainty) & (relief < SAME_SURFACE * depth)
        trusted &= depth > _NEARER_THAN_EVIDENCE * self._nearest_solid_measurement(depth.shape)
        agrees = np.abs(depth - median) < SAME_SURFACE * depth
        return np.asarray((trusted | measured & agrees) & (depth <= self._thresholds.max_range))

    def obstacles(self) -> Obstacles:
        """Voxels that enough markable pixels of this frame support."""
        stride = self._stride
        markable = self.markable(stride)
        points = (self._rays(stride) * self._finite_depth[::stride, ::stride]).reshape(3, -1)
        first, support = occupied_voxels(points, markable.ravel(), self._thresholds.voxel_size)
        area = support * (stride * points[2].take(first)) ** 2 / (self._camera.fx * self._camera.fy)
        # Near the camera a voxel spans hundreds of pixels, so a few of them prove little; hence the area too.
        kept = first[(support >= self._thresholds.min_voxel_pixels) & (area >= self._thresholds.min_voxel_area)]
        rows, columns = np.divmod(kept, markable.shape[1])
        return Obstacles(points.take(kept, axis=1), stride * (rows * self._finite_depth.shape[1] + columns))

    def free_space(self) -> Array:
        """3xN ends of rays that are surely free, and of those through what the costmap has just seen leave.

        Each is one pixel's own ray, since an average could cross something. None passes a reading, even a rejected one.
        """
        thresholds, stride = self._thresholds, 3 * self._stride
        depth, median, uncertainty, measured = self._sample(stride)
        depth = np.where(measured, np.minimum(depth, self._completion.raw[::stride, ::stride]), depth)
        open_air = np.minimum(depth, median) == self._beyond  # +Inf: nothing is in range
        uncertainty = np.where(open_air, np.float32(0), uncertainty)
        reach = np.minimum(
            np.minimum(depth, median) - thresholds.clearing_sigmas * np.minimum(uncertainty, 1e6), thresholds.max_range
        )
        usable = (reach > 0) & (np.isfinite(uncertainty) if thresholds.clear_through_filled else measured | open_air)
        points = (self._rays(stride) * reach).reshape(3, -1).compress(usable.ravel(), axis=1)
        if self._survey:
            vacated = self._survey.mount.inverse().apply(self._survey.rays_through_vacated())
            points = np.hstack([points, vacated.astype(np.float32)])
        return one_per_voxel(points, thresholds.voxel_size)

    @cached_property
    def _finite_depth(self) -> Array:
        return np.asarray(self._completion.depth.clip(0, self._beyond))

    @cached_property
    def _median(self) -> Array:
        return cv2.medianBlur(self._finite_depth, 3)

    def _is_no_speckle(self, obstacles: Obstacles) -> Array:
        """Whether each point is of something too tall or wide for speckle, or that the last frame had nearby."""
        stride, line = self._stride, np.ones((_LARGEST_SPECKLE, 1), np.uint8)
        depth = np.ascontiguousarray(self._finite_depth[::stride, ::stride])
        nearest = np.minimum(*(cv2.morphologyEx(depth, cv2.MORPH_CLOSE, kernel) for kernel in (line, line.T)))
        if self._earlier is not None and self._earlier.shape == self._finite_depth.shape:
            earlier = self._earlier[::stride, ::stride]
            nearest = np.minimum(nearest, cv2.erode(np.where(earlier > 0, earlier, self._beyond), line * line.T))
        rows, columns = np.unravel_index(obstacles.pixels, self._finite_depth.shape)
        return np.asarray(nearest[rows // stride, columns // stride] < (1 + SAME_SURFACE) * obstacles.points[2] + 0.1)

    def _nearest_solid_measurement(self, shape: tuple[int, ...]) -> Array:
        """The nearest depth among wholly measured 3x3 patches, within about 5° of each sample.

        In an empty region the network takes speckle for a sparse sensor's points, and fills a confident surface.
        """
        step = 3 * self._stride
        solid = cv2.erode(self._completion.measured.view(np.uint8), _NEIGHBOURS)[::step, ::step]
        nearest = nearest_around(self._median[::step, ::step], solid, (15, 15))
        return cv2.resize(nearest, shape[::-1], interpolation=cv2.INTER_NEAREST)

    def _sample(self, stride: int) -> list[Array]:
        maps = self._finite_depth, self._median, self._completion.uncertainty, self._completion.measured
        return [np.ascontiguousarray(image[::stride, ::stride]) for image in maps]

    def _rays(self, stride: int) -> Array:
        shape = self._finite_depth.shape
        return self._camera.rays(shape).reshape(3, *shape)[:, ::stride, ::stride]


def _one_per_lethal_cell(survey: Survey, thresholds: Thresholds) -> Array:
    """Also for cells out of view: a collision monitor remembers nothing, and rays over a low thing erase its voxel.

    Readings that are far off to the side are left out. The thing may have gone, and once Nav2 has cleared its costmap,
    the robot can turn to look.
    """
    points, view = survey.witnesses.copy(), survey.view
    columns = view.lattice.columns(*(points[:2] - view.eye[:2, None]))
    ahead = (columns >= 0) & (columns < view.z.shape[1])
    lowest = np.maximum(points[2], thresholds.step_height + _ABOVE_STEP)
    points[2] = np.where(survey.measured, lowest, thresholds.min_height + _LIFT)
    return points.compress(ahead | (over_ground(points) < _CLOSE_BY) | ~survey.measured, axis=1)


def scan_ranges(obstacles: Array, camera_pose: Pose, thresholds: Thresholds) -> Array:
    """The nearest obstacle in each of SCAN_BINS directions from -π, around the base frame; NaN where none is known."""
    x, y, z = camera_pose.apply(obstacles)
    in_band = (z >= thresholds.min_height) & (z <= thresholds.max_height)
    distance = np.hypot(x[in_band], y[in_band])
    bins = np.rint((np.arctan2(y[in_band], x[in_band]) / math.tau + 0.5) * SCAN_BINS).astype(int) % SCAN_BINS
    by_distance = np.argsort(distance)
    bins, nearest = np.unique(bins[by_distance], return_index=True)
    distance = distance[by_distance[nearest]]
    # A point stands for a whole voxel; else a far wall would show between the points of a near, low obstacle.
    half_width = np.arctan2(thresholds.voxel_size, distance) * SCAN_BINS / math.tau
    first, count = np.rint([bins - half_width, 2 * half_width + 1]).astype(int)
    ranges = np.full(2 * SCAN_BINS, np.nan, np.float32)
    for reach, start, length in sorted(
        zip(distance.tolist(), (first % SCAN_BINS).tolist(), count.tolist(), strict=True), reverse=True
    ):
        ranges[start : start + length] = reach
    return np.asarray(np.fmin(ranges[:SCAN_BINS], ranges[SCAN_BINS:]))

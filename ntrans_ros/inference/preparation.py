"""A caller's arrays as an engine takes them, and the engine's answer as a result."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import check_plausible, is_measured, resize_depth, to_metres
from ntrans_ros.geometry.enlargement import enlarge_depth
from ntrans_ros.geometry.limits import MIN_MEASURED_PIXELS, check_size
from ntrans_ros.inference.completion import Completion
from ntrans_ros.inference.engines import Task
from ntrans_ros.inference.exposure import brightened
from ntrans_ros.inference.options import Options
from ntrans_ros.inference.reach import doubt_unreached, is_scanned, widen_for_scan
from ntrans_ros.model.architecture import SPARSE, Architecture
from ntrans_ros.removal.hiding import hide_object

_ABSURD = 200  # a reading this many times the median, or this small a part of it, is no evidence of anything


class Prepared(NamedTuple):
    """One frame on its way through an engine."""

    rgb: Array
    guide: Array
    """The colour as the network sees it."""
    raw: Array
    hidden: Array | None
    """The removed pixels."""
    task: Task | None
    """None if there are too few readings to complete."""
    blind: bool
    answers: int
    """How many of `raw`'s pixels are not 0."""
    infinite: Array
    """The flat indices of REP 117's infinities."""
    options: Options

    def finish(self, maps: list[Array] | None, camera: Camera | None) -> Completion:
        """The result, from the engine's answer to `task`."""
        depth, sigma, indeterminacy = maps or (np.full_like(self.raw, value) for value in (math.nan, math.inf, 1))
        if maps and is_scanned(self.raw, self.answers):
            widen_for_scan(sigma, depth, self.options.noise[0])
            doubt_unreached(sigma, depth, self.raw)
        if self.options.keep_measured and maps:
            measured = is_measured(self.raw)
            np.hypot(sigma, self.raw - depth, out=sigma, where=measured)
            np.copyto(depth, self.raw, where=measured)
        depth.flat[self.infinite], sigma.flat[self.infinite] = self.raw.flat[self.infinite], math.inf
        return Completion(depth, sigma, indeterminacy, self.raw, camera, blind=self.blind, options=self.options)


def prepare(rgb: Array, depth: Array, remove: Array | None, options: Options, architecture: Architecture) -> Prepared:
    """Check the arrays, bring the depth to metres at the colour's size, and decide what the network sees of it."""
    rgb, depth = np.asarray(rgb), np.asanyarray(depth)
    shape = _checked_shape(rgb, depth)
    rgb, raw, hidden = np.ascontiguousarray(rgb), resize_depth(to_metres(depth), shape), None
    if remove is not None:
        rgb, raw, hidden = hide_object(rgb, raw, np.ma.filled(remove, 0))
    # An enlarged depth image holds no more readings than it did before.
    fewest = MIN_MEASURED_PIXELS * max(1, raw.size / depth.size)
    blind_below = max(fewest, options.min_valid_fraction * raw.size)
    median = check_plausible(raw, "give depth as uint16 millimetres or as float metres", blind_below)
    usable = (raw > median / _ABSURD) & (raw < median * _ABSURD)
    answers, readings = cv2.countNonZero(raw), np.count_nonzero(usable)
    evidence, infinite = raw, np.zeros(0, int)
    if readings < answers:
        evidence, infinite = np.where(usable, raw, np.float32(0)), np.flatnonzero(np.isinf(raw))
    guide = brightened(rgb) if architecture.repair else rgb
    if architecture.repair and np.less(depth.shape, shape).all():
        evidence = enlarge_depth(cv2.resize(evidence, depth.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), guide)

    blind = answers < blind_below
    factor = architecture.reduction_factor(*shape, sparse=bool(answers < SPARSE * raw.size))
    task = None if blind or readings < fewest else Task(guide, evidence, options.noise, factor)
    return Prepared(rgb, guide, raw, hidden, task, blind, answers, infinite, options)


def _checked_shape(rgb: Array, depth: Array) -> tuple[int, int]:
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
        raise NTransError(f"rgb must be HxWx3 uint8, not {rgb.dtype} of shape {rgb.shape}")
    if depth.ndim != 2:
        raise NTransError(f"depth must be HxW, not of shape {depth.shape}")
    check_size("the colour image", *rgb.shape[:2])
    check_size("the depth image", *depth.shape, smallest=(1, 1))
    return rgb.shape[0], rgb.shape[1]

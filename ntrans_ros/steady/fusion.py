"""Fusing a frame's depth with the memory, pixel by pixel: a Kalman filter that gives way to any real change.

Each pass over a whole frame costs time, so the arithmetic is done in place.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.steady.change import depth_changes, drift, median, picture_changes
from ntrans_ros.steady.flow import Flow
from ntrans_ros.steady.glance import Glance, enlarged
from ntrans_ros.steady.memory import Memory

_FADING_AT_REST = 0.6  # seconds in which the memory's variance grows e-fold
_FADING_IN_MOTION = 0.15
_LEAST_STEP = 1 / 30  # seconds; faster frames repeat more of their error, so they must not shrink sigma further
_REPEATED_ERROR = 3.5  # a sensor repeats most of its error in every frame, so sigma is this much more than Kalman's
_GATE = 3.0  # sigmas between a reading and the memory, past which the reading is taken alone
_NEARER = 0.8  # and so is a reading under this share of the remembered depth, whatever its sigma
_DOUBT = 0.03  # of the square of a pixel's step, added to its variance, so that strays and wild fills count for little
_DRIFT = 2.0  # times the square of a region's drift, added to the memory's variance
_OWN_SPEED = 0.15  # depths a second at which a thing that moves by itself may be coming nearer
_CALMING = 0.15  # seconds in which unrest falls e-fold
_UNREST_WINDOW = (7, 7)
_SLIPPING = 10.0  # unrest for each share of the readings that have jumped
_MISPLACEMENT = 0.8  # of an edge's height
_LEAST_EDGE = 0.1  # of the median depth
_CUT_SHARE = 0.5  # of the picture


class Estimate(NamedTuple):
    """One frame's depth, as HxW maps."""

    depth: Array
    """float32 metres. What is not finite passes through, and is not remembered."""
    sigma: Array
    measured: Array
    """bool; where the depth comes from a reading."""


def first_memory(frame: Estimate, glance: Glance) -> Memory:
    """The memory of a single frame."""
    return Memory(frame.depth.copy(), np.square(frame.sigma), glance.rgb, np.zeros_like(glance.depth))


def fuse(
    frame: Estimate, glance: Glance, memory: Memory, flow: Flow, elapsed: float, *, keep_measured: bool
) -> tuple[Estimate, Memory]:
    """The steadied frame, and the new memory. The old one must be in this frame's view, and is used up."""
    shape, depth, variance = frame.depth.shape, memory.depth, memory.variance
    growth = math.exp(max(elapsed, _LEAST_STEP) / (_FADING_IN_MOTION if flow.camera_moves else _FADING_AT_REST))
    own_variance, step = np.square(frame.sigma), frame.depth - depth
    square = np.square(step)
    spare = cv2.addWeighted(own_variance, _GATE**2, variance, growth * _GATE**2, 0)
    jumped = square > spare
    jumped |= frame.depth < np.multiply(depth, _NEARER, out=spare)
    jumped &= frame.measured

    changed = picture_changes(glance, memory.rgb) | depth_changes(jumped, frame.measured)
    if np.count_nonzero(changed) > _CUT_SHARE * changed.size:
        return frame, first_memory(frame, glance)
    slack = _DRIFT * np.square(drift(glance, step, frame.measured & ~jumped))
    slack += flow.own * np.square(_OWN_SPEED * elapsed * glance.depth)
    slack[changed] = np.nan  # which voids the memory there
    cv2.scaleAdd(variance, growth, enlarged(slack, shape), variance)
    # The inside of a plain thing looks the same as it moves. Its outline has just passed there, though.
    stirred = cv2.blur(changed.astype(np.float32), _UNREST_WINDOW)
    unrest = np.maximum(memory.unrest * math.exp(-elapsed / _CALMING), stirred)
    if flow.by_depth:  # which misses a slide along floor and walls. Readings elsewhere then jump, and holes cannot.
        unrest = np.maximum(unrest, min(1.0, _SLIPPING * _share(jumped, frame.measured)))
    cv2.accumulateProduct(enlarged(np.square(unrest), shape), square, variance)

    _doubt_edges(variance, frame.depth, _LEAST_EDGE * median(glance.depth[::6, ::6]), flow, spare)

    cv2.scaleAdd(square, _DOUBT, own_variance, own_variance)
    gain = np.divide(variance, np.add(variance, own_variance, out=spare), out=spare)
    cv2.accumulateProduct(gain, step, depth)
    np.multiply(gain, own_variance, out=variance)
    sigma = np.multiply(variance, _REPEATED_ERROR**2, out=step)
    cv2.sqrt(np.minimum(sigma, own_variance, out=sigma), sigma)

    alone = np.isnan(variance) | (frame.measured if keep_measured else jumped)
    for source, target in ((frame.depth, depth), (frame.sigma, sigma), (own_variance, variance)):
        cv2.copyTo(source, alone.view(np.uint8), target)  # eight times as quick as np.copyto
    return Estimate(depth.copy(), sigma, frame.measured), Memory(depth, variance, glance.rgb, unrest, memory.age + 1)


def _share(part: Array, whole: Array) -> float:
    return int(np.count_nonzero(part)) / max(1, int(np.count_nonzero(whole)))


def _doubt_edges(variance: Array, depth: Array, least_height: float, flow: Flow, spare: Array) -> None:
    """Add to the memory's variance along edges that move, since they are carried only to within a pixel."""
    if flow.is_still():
        return
    heights = np.square(cv2.Laplacian(depth, -1, spare, scale=_MISPLACEMENT), out=spare)
    edges = (heights > least_height**2).view(np.uint8)
    if not flow.camera_moves:
        edges &= enlarged(cv2.dilate(flow.own.view(np.uint8), np.ones((3, 3), np.uint8)), depth.shape)
    cv2.accumulate(heights, variance, edges)

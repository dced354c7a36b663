"""Fusing a frame's depth with the memory, pixel by pixel: a Kalman filter that gives way to any real change.

Each pass over a whole frame costs time, so the arithmetic is done in place.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.steady.change import depth_changes, drift, picture_changes
from ntrans_ros.steady.glance import Glance, enlarged
from ntrans_ros.steady.memory import Memory

_FADING = 0.3  # seconds in which the memory's variance grows e-fold
_LEAST_STEP = 1 / 30  # seconds; faster frames repeat more of their error, so they must not shrink sigma further
_CALMING = 0.15  # seconds in which unrest falls e-fold
_GATE = 3.0  # sigmas between a reading and the memory, past which the reading is taken alone
_UNCONFIRMED = 0.1  # of a jump's square, added to its variance so that a stray reading is not remembered for long
_FILL_DOUBT = 0.25  # of the square of a fill's distance from the memory, added to its variance
_REPEATED_ERROR = 2.5  # a sensor repeats most of its error in every frame, so sigma is this much more than Kalman's
_DRIFT = 1.0
_CUT_SHARE = 0.5  # of the picture
_UNREST_WINDOW = (7, 7)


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
    frame: Estimate, glance: Glance, memory: Memory, elapsed: float, *, keep_measured: bool
) -> tuple[Estimate, Memory]:
    """The steadied frame, and the new memory. The old one must be in this frame's view, and is used up."""
    shape, variance = frame.depth.shape, memory.variance
    variance *= math.exp(max(elapsed, _LEAST_STEP) / _FADING)
    own_variance, step = np.square(frame.sigma), frame.depth - memory.depth
    square = np.square(step)
    jumped = square > cv2.addWeighted(own_variance, _GATE**2, variance, _GATE**2, 0)
    jumped &= frame.measured

    changed = (picture_changes(glance, memory.rgb) | depth_changes(jumped, frame.measured)).view(np.uint8)
    if np.count_nonzero(changed) > _CUT_SHARE * changed.size:
        return frame, first_memory(frame, glance)
    changed = cv2.dilate(changed, np.ones((3, 3), np.uint8)).astype(np.float32)
    # The inside of a plain thing looks the same as it moves. Its outline has just passed there, though.
    unrest = np.maximum(memory.unrest * math.exp(-elapsed / _CALMING), cv2.blur(changed, _UNREST_WINDOW))
    cv2.accumulateProduct(enlarged(np.square(unrest), shape), square, variance)
    variance += enlarged(_DRIFT * np.square(drift(glance, step, frame.measured & ~jumped)), shape)

    # A fill is a guess, so one that contradicts the memory counts for less, where a reading would win.
    doubted = cv2.scaleAdd(square, _FILL_DOUBT, own_variance)
    _take(own_variance, frame.measured, doubted)
    gain = np.divide(variance, variance + doubted, out=variance)
    depth = memory.depth
    cv2.accumulateProduct(gain, step, depth)
    variance = np.multiply(gain, doubted, out=gain)
    sigma = np.multiply(variance, _REPEATED_ERROR**2, out=step)
    cv2.sqrt(np.minimum(sigma, doubted, out=sigma), sigma)

    alone = jumped | (enlarged(changed, shape) > 0.5) | ~np.isfinite(depth + sigma)
    if keep_measured:
        alone |= frame.measured
    _take(frame.depth, alone, depth)
    _take(frame.sigma, alone, sigma)
    _take(own_variance, alone, variance)
    _take(cv2.scaleAdd(square, _UNCONFIRMED, own_variance), jumped, variance)
    return Estimate(depth.copy(), sigma, frame.measured), Memory(depth, variance, glance.rgb, unrest)


def _take(source: Array, where: Array, target: Array) -> None:
    cv2.copyTo(source, where.view(np.uint8), target)  # eight times as quick as np.copyto

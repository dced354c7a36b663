"""What the filter remembers of a frame, and how that is carried into the next frame's view."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.steady.glance import HEIGHT, WIDTH, enlarged
from ntrans_ros.steady.motion import Flow


class Memory(NamedTuple):
    """It owns its arrays. The first two have the frame's size, and the others a glance's."""

    depth: Array
    """Metres; not finite where nothing is known."""
    variance: Array
    """As if each frame's error were independent. It weighs the memory, but is too small to report."""
    rgb: Array
    unrest: Array
    """1 where something has just moved, fading to 0."""


def carried(memory: Memory, flow: Flow) -> Memory:
    """The memory as the camera would see it now."""
    shape = memory.depth.shape
    columns, rows = _sources(flow, shape)
    depth = cv2.remap(memory.depth, columns, rows, cv2.INTER_LINEAR, borderValue=(np.nan,))
    variance = cv2.remap(memory.variance, columns, rows, cv2.INTER_NEAREST)
    # Interpolation is right on a slope, but leaves a pixel in mid-air at an edge. Such a pixel must count for little.
    blend: Array = cv2.remap(memory.depth, columns, rows, cv2.INTER_NEAREST)
    blend -= depth
    cv2.accumulateSquare(blend, variance)
    depth *= enlarged(flow.ratio, shape)
    columns, rows = _sources(flow, (HEIGHT, WIDTH))
    rgb, unrest = (
        cv2.remap(image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for image in (memory.rgb, memory.unrest)
    )
    return Memory(depth, variance, rgb, unrest)


def _sources(flow: Flow, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The column and the row where each pixel of an image of this size was before."""
    columns, rows = enlarged(flow.right * (shape[1] / WIDTH), shape), enlarged(flow.down * (shape[0] / HEIGHT), shape)
    own_rows, own_columns = _indices(shape)
    columns += own_columns
    rows += own_rows
    return columns, rows


@lru_cache(maxsize=4)
def _indices(shape: tuple[int, ...]) -> Array:
    return np.indices(shape, np.float32)

"""What the filter remembers of a frame, and how that is carried into the next frame's view."""

from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.steady.flow import Flow, moved
from ntrans_ros.steady.glance import enlarged

_DITHER = (0.7549, 0.5698)  # the multiples of these spread evenly over a pixel


class Memory(NamedTuple):
    """It owns its arrays. The first two have the frame's size, and the others a glance's."""

    depth: Array
    """Metres; not finite where nothing is known."""
    variance: Array
    """As if each frame's error were independent. It weighs the memory, but is too small to report."""
    rgb: Array
    unrest: Array
    """1 where something has just changed, fading to 0."""
    age: int = 0
    """In frames."""


def carried(memory: Memory, flow: Flow) -> Memory:
    """The memory as the camera would see it now."""
    if flow.is_still():
        return memory
    # Whole pixels are moved, since a blend of two surfaces hangs in mid-air. Dither lets a slow motion add up.
    across, down = (0.98 * ((memory.age * step + 0.5) % 1 - 0.5) for step in _DITHER)
    sources = flow.sources(memory.depth.shape, (across, down))
    depth: Array = cv2.remap(memory.depth, *sources, cv2.INTER_NEAREST, borderValue=(np.nan,))
    variance = cv2.remap(memory.variance, *sources, cv2.INTER_NEAREST)
    if flow.camera_moves:
        depth *= enlarged(flow.ratio, depth.shape)
    rgb, unrest = (moved(image, *flow.of_picture) for image in (memory.rgb, memory.unrest))
    return Memory(depth, variance, rgb, unrest, memory.age)

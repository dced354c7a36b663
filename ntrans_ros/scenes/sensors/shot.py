"""What a simulated sensor looks at."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array


class Shot(NamedTuple):
    """One view of a scene, with its truth. Maps are HxW."""

    rgb: Array
    """HxWx3 uint8."""
    depth: Array
    """The truth, in float32 metres, and 0 where it is unknown."""
    focal_length: float
    """In pixels; the principal point is in the middle."""
    finish: Array | None = None
    """Each pixel's `Finish`."""
    apparent: Array | None = None
    """The depth that light suggests: behind glass, or inside a reflection. Elsewhere it equals `depth`."""
    right: Array | None = None
    """A real, rectified view from the right, which a stereo camera uses instead of making one."""

    def grey(self) -> Array:
        """Brightness from 0 to 1."""
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY) * np.float32(1 / 255)

    def distance(self) -> float:
        """The depth of the nearer things in view, which a sensor is chosen to suit."""
        known = self.depth[::4, ::4][self.depth[::4, ::4] > 0]
        return float(np.percentile(known, 25)) if known.size else 1.0

    def surfaces(self) -> Array:
        """Depth with no holes, since a sensor sees something there too. Each takes the nearest known depth."""
        unknown = self.depth <= 0
        if not unknown.any():
            return self.depth
        if unknown.all():
            return np.ones_like(self.depth)
        _, nearest = cv2.distanceTransformWithLabels(
            unknown.view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        return np.asarray(self.depth[~unknown].take(nearest.astype(np.intp) - 1))


Sensor: TypeAlias = Callable[[Shot, Generator], Array]
"""A device with fixed settings. Each call draws one frame's noise, and gives float32 metres with 0 for no reading."""

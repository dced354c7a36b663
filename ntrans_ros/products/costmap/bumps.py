"""Small things that a sensor has rounded off.

A stereo matcher's window is as large as an 8 cm cube at 2 m, so the cube reads as a bump of half its height, which the
repair may flatten further. That is within the error of the floor's height. But the bump stands out from the raw
readings beside it, which share that error.
"""

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.view import View

_BESIDE = np.array([[-12], [-10], [-8], [8], [10], [12]])  # columns from a bump's top to the floor on either side
_AROUND = np.mgrid[-2:3:2, -2:3:2].reshape(2, -1, 1)  # rows and columns from its top to its slopes
_ROUNDING = 0.006  # metres of height that a small thing may lose for each metre of distance
_LOWEST = 0.6  # of the step height
_FARTHEST = 2.5  # metres; beyond, a stereo camera's noise makes such bumps too
_CONTRAST = 2  # times the unevenness of the floor beside it; a real D435's ripples stay under this


def find_bumps(view: View, floor: Floor, step_height: float) -> Array:
    """The flat indices of the samples that pass for floor, and rise clearly above even floor on both sides."""
    level, lowest = floor.on & view.measured, _LOWEST * step_height
    height = floor.height + (view.raw_z - view.z)
    samples = np.flatnonzero(level & (height > lowest) & (view.distance < _FARTHEST))
    samples = samples[level.take(samples + _BESIDE, mode="clip").all(axis=0)]
    # Speckle has no slopes, and the false readings on a hole's rim have a NaN among theirs.
    slopes = height.take(samples + _AROUND[0] * height.shape[1] + _AROUND[1], mode="clip")
    samples = samples[slopes.mean(axis=0) > lowest / 2]
    beside = view.raw_z.take(samples + _BESIDE, mode="clip")
    rise = view.raw_z.take(samples) - beside.mean(axis=0)
    tall = rise > np.maximum(step_height - _ROUNDING * view.distance.take(samples), lowest)
    return np.asarray(samples[tall & (rise > _CONTRAST * np.ptp(beside, axis=0))])

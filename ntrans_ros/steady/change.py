"""Where the scene itself has changed, judged at a glance's size once the camera's motion is taken out."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.steady.glance import Glance, averaged, sampled

_LEAST_CHANGE = 5  # grey levels
_NOISE_MARGIN = 3  # times the median difference, which is the camera's noise
_MOST_NOISE = 6  # grey levels; beyond this it is another picture
_MISALIGNMENT = 0.25  # of the local contrast
_MOST_EXPOSURE_STEP = 1.25
_JUMPED_SHARE = 0.5
_DRIFT_WINDOW = (15, 15)
_DRIFT_PRIOR = 100.0  # the weight of no drift: that of readings with a sigma of 10%
_FEW = np.s_[::6, ::6]


def picture_changes(now: Glance, remembered: Array) -> Array:
    """bool; where the colour differs by more than noise, exposure and a slight misalignment explain."""
    exposure = median((now.rgb[_FEW][..., 1] + 1.0) / (remembered[_FEW][..., 1] + 1.0))
    exposure = min(max(exposure, 1 / _MOST_EXPOSURE_STEP), _MOST_EXPOSURE_STEP)
    red, green, blue = cv2.split(cv2.absdiff(now.rgb, cv2.convertScaleAbs(remembered, alpha=exposure)))
    difference = np.maximum(np.maximum(red, green), blue)
    least = _LEAST_CHANGE + _NOISE_MARGIN * min(median(difference[_FEW]), _MOST_NOISE)
    contrast = cv2.morphologyEx(now.grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.asarray(difference > cv2.convertScaleAbs(contrast, alpha=_MISALIGNMENT, beta=least))


def depth_changes(jumped: Array, measured: Array) -> Array:
    """bool; where most of the readings nearby have jumped, as they do on a thing with its background's colour."""
    jumps, readings = (cv2.blur(averaged(mask.view(np.uint8) * np.uint8(255)), (3, 3)) for mask in (jumped, measured))
    return np.asarray(jumps > cv2.convertScaleAbs(readings, alpha=_JUMPED_SHARE))


def drift(now: Glance, step: Array, usable: Array) -> Array:
    """Metres by which whole regions of readings have left the memory. Noise averages out of this, and motion stays."""
    weights = np.square(now.depth / now.sigma)
    steps = weights * sampled(step)
    left_out = ~(np.isfinite(steps) & (sampled(usable.view(np.uint8)) > 0))
    steps[left_out] = weights[left_out] = 0
    return np.asarray(cv2.blur(steps, _DRIFT_WINDOW) / (cv2.blur(weights, _DRIFT_WINDOW) + _DRIFT_PRIOR))


def median(values: Array) -> float:
    """That of the finite values, or 0. For so few, it is several times as quick as NumPy's."""
    finite = np.sort(values[np.isfinite(values)])
    return float(finite[finite.size // 2]) if finite.size else 0.0

"""Brightening a dim picture, in which the network would miss the edges and take everything for black."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array

_BRIGHT_PARTS = 0.9  # a quantile, so that neither a lamp nor a black thing in a lit room sets the gain
_WELL_EXPOSED = 100  # their level; hardly any training picture is dimmer
_MOST_GAIN = 4.0  # beyond this, noise does more harm than the contrast does good


def brightened(rgb: Array) -> Array:
    """An HxWx3 uint8 picture, with more gain if it is dim. A well-exposed one is returned itself."""
    levels = np.sort(cv2.resize(rgb, (32, 24), interpolation=cv2.INTER_NEAREST), axis=None, kind="stable")
    level = int(levels[int(_BRIGHT_PARTS * levels.size)])
    if level >= _WELL_EXPOSED:
        return rgb
    return cv2.convertScaleAbs(rgb, alpha=min(_WELL_EXPOSED / max(level, 1), _MOST_GAIN))

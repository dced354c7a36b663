"""False matches beside a thing's outline, where a stereo matcher's window spans the thing and its background."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.view import View
from ntrans_ros.products.nearness import nearest_around

_BESIDE = (5, 45)  # samples: 11° to either side, which holds the shadow of a thing half a metre away
_BEHIND = 0.15  # metres
_BELIEVED = 0.5  # a weight
_GAP = np.ones((1, 7), np.uint8)  # samples to one side, in which a background is looked for
_BACKGROUND = 1.08  # times a sample's distance


def find_fringe(view: View, chosen: Array) -> Array:
    """Which of the chosen samples hang between a nearer, believed thing and its background.

    A smear runs from the one to the other. So whatever has a background on both sides is a thing of its own.
    """
    nearest_believed = nearest_around(view.distance, chosen & (view.weight > _BELIEVED), _BESIDE)
    distance = cv2.patchNaNs(view.distance.astype(np.float32), 0)
    left, right = (cv2.dilate(distance, _GAP, anchor=(column, 0)) for column in (0, _GAP.size - 1))
    stands_clear = np.minimum(left, right) > _BACKGROUND * distance
    return np.asarray(chosen & (distance > nearest_believed + _BEHIND) & ~stands_clear)

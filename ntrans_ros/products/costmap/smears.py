"""False matches beside a thing's outline, where a stereo matcher's window spans the thing and its background."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.view import View

_BESIDE = np.ones((5, 25), np.uint8)  # samples: 6° to either side, which holds a shadow and half a matcher's window
_BEHIND = 0.15  # metres
_DOUBTED, _BELIEVED = 0.3, 0.5  # weights


def find_smears(view: View, floor: Floor, chosen: Array) -> Array:
    """Which of the chosen samples are doubted, or only bumps, and lie beside and behind a thing that is believed."""
    believed = np.where(chosen & (view.weight > _BELIEVED), view.distance, np.float32(1e9))
    faint = chosen & ((view.weight < _DOUBTED) | floor.on)
    return np.asarray(faint & (view.distance > cv2.erode(believed, _BESIDE) + _BEHIND))

"""False matches beside a thing's outline, where a stereo matcher's window spans the thing and its background."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.view import View
from ntrans_ros.products.nearness import nearest_around

_BESIDE = (5, 25)  # samples: 6° to either side, which holds half a matcher's window and a narrow shadow
_ACROSS_A_SHADOW = (5, 51)  # that of a thing half a metre away
_RIM = np.ones((3, 7), np.uint8)
_BEHIND = 0.15  # metres
_DOUBTED, _BELIEVED = 0.3, 0.5  # weights


def find_smears(view: View, floor: Floor, chosen: Array) -> Array:
    """Which of the chosen samples are doubted, or only bumps, and lie beside and behind a thing that is believed."""
    return np.asarray(((view.weight < _DOUBTED) | floor.on) & _behind_a_thing(view, chosen, _BESIDE))


def find_shadowed(view: View, chosen: Array) -> Array:
    """Which of the chosen samples lie in a nearer thing's shadow, or on its rim."""
    by_a_hole = cv2.dilate((~view.measured).view(np.uint8), _RIM).view(bool)
    return np.asarray(by_a_hole & _behind_a_thing(view, chosen, _ACROSS_A_SHADOW))


def _behind_a_thing(view: View, chosen: Array, window: tuple[int, int]) -> Array:
    nearest_believed = nearest_around(view.distance, chosen & (view.weight > _BELIEVED), window)
    return np.asarray(chosen & (view.distance > nearest_believed + _BEHIND))

"""False matches on a shiny floor, where a stereo matcher's window spans the floor and a reflection in it."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.lattice import STEP
from ntrans_ros.products.costmap.view import View

_WINDOW = np.ones((11, 11), np.uint8)  # samples; a wider one also catches faint 8 cm cubes
_FEWEST_REFLECTED = 20  # samples below the floor; fewer are strays
_TINY, _SMALL, _LARGEST = 0.0006, 0.003, 0.01  # square metres; an 8 cm cube's face is 0.0064
_FLAT, _LOW = 0.03, 0.25  # metres above the floor


def find_scraps(view: View, floor: Floor, chosen: Array) -> Array:
    """For each chosen sample, whether it is a scrap. Only a view with reflections has any.

    A scrap is a patch that is tiny, or that the repair lays flat on the floor, or a small, low, rejected one next to
    a reflection.
    """
    reflected, samples = floor.below & view.measured, np.flatnonzero(chosen)
    if not len(samples) or np.count_nonzero(reflected) < _FEWEST_REFLECTED:
        return np.zeros(len(samples), bool)
    patches: Array = np.take(cv2.connectedComponents(chosen.view(np.uint8))[1], samples)

    def anywhere_in_patch(found: Array) -> Array:
        return np.asarray(np.bincount(patches, found.take(samples))[patches] > 0)

    area = np.bincount(patches)[patches] * np.square(STEP * view.distance.take(samples))
    repaired_height = floor.height + (view.repaired_distance - view.distance) * view.lattice.slopes
    flattened = ~anywhere_in_patch(repaired_height > _FLAT)
    touching = anywhere_in_patch(cv2.dilate(reflected.view(np.uint8), _WINDOW))
    rejected = (view.weight.take(samples) == 0) & (floor.height.take(samples) < _LOW)
    return np.asarray((area < _TINY) | (flattened & (area < _LARGEST)) | (touching & rejected & (area < _SMALL)))

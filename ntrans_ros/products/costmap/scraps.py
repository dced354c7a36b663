"""False matches on a shiny floor, where a stereo matcher's window spans the floor and a reflection in it."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.lattice import STEP
from ntrans_ros.products.costmap.view import View

_WINDOW = np.ones((11, 11), np.uint8)  # samples; a wider one also catches faint 8 cm cubes
_FEWEST_REFLECTED = 20  # samples below the floor; fewer are strays
_TINY, _SMALL = 0.0015, 0.003  # square metres; a quarter and a half of an 8 cm cube's face
_HIGHEST = 0.25  # metres


def find_scraps(view: View, floor: Floor, chosen: Array, faint: Array) -> Array:
    """For each chosen sample, whether it is a scrap. `faint` says which of them are doubted, or only bumps.

    In a view with reflections, any tiny, faint patch is one. Next to a reflection, so is a small, low, rejected one.
    """
    reflected, samples = floor.below & view.measured, np.flatnonzero(chosen)
    if not faint.any() or np.count_nonzero(reflected) < _FEWEST_REFLECTED:
        return np.zeros_like(faint)
    patches = np.take(cv2.connectedComponents(chosen.view(np.uint8))[1], samples)
    area = np.bincount(patches)[patches] * np.square(STEP * view.distance.take(samples))
    touching = np.bincount(patches, cv2.dilate(reflected.view(np.uint8), _WINDOW).take(samples))[patches] > 0
    low_and_rejected = (view.weight.take(samples) == 0) & (floor.height.take(samples) < _HIGHEST)
    return np.asarray((faint & (area < _TINY)) | (touching & low_and_rejected & (area < _SMALL)))

"""False matches beside a reflection in the floor, where a stereo matcher's window spans both."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.lattice import STEP
from ntrans_ros.products.costmap.view import View

_WINDOW = np.ones((11, 11), np.uint8)  # samples; a wider one also catches faint 8 cm cubes
_FEWEST_REFLECTED = 20  # samples below the floor; fewer are strays
_LARGEST = 0.003  # square metres; half of an 8 cm cube's face
_HIGHEST = 0.25  # metres


def find_scraps(view: View, floor: Floor, chosen: Array) -> Array:
    """Which of the chosen samples are low, rejected by the repair, and in a small patch next to a reflection."""
    scraps, reflected = np.zeros_like(chosen), floor.below & view.measured
    samples = np.flatnonzero(chosen & (view.weight == 0) & (floor.height < _HIGHEST))
    if len(samples) and np.count_nonzero(reflected) >= _FEWEST_REFLECTED:
        patches: Array = cv2.connectedComponents(chosen.view(np.uint8))[1]
        own, every = patches.take(samples), patches[chosen]
        small = np.bincount(every)[own] * np.square(STEP * view.distance.take(samples)) < _LARGEST
        touching = np.bincount(every, cv2.dilate(reflected.view(np.uint8), _WINDOW)[chosen])[own] > 0
        scraps.put(samples[small & touching], True)
    return scraps

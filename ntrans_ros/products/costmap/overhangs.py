"""Overhangs that have lost their support.

From afar a low camera marks a person's body. From nearer it sees only the legs leave, and the body's cells would stay
for ever. A table top must stay, so only a patch that is joined to nothing else is let go.
"""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.products.costmap.grid import Grid, Kind
from ntrans_ros.products.costmap.view import View

_FOOT, _HIP = 0.3, 0.6  # metres up in the robot's frame
_FEWEST = 2  # cells that a leg leaves; one alone may have been noise
_AROUND = (15, 15)  # cells: 35 cm to each side of a leg
_GAP = np.ones((3, 3), np.uint8)  # so that a table's edge is one piece though some of its cells are missing


def find_unsupported(grid: Grid, vacated: Array, view: View, robot: Pose) -> Array:
    """The cells of the lethal patches that are wholly high, out of view, and above feet that have left.

    Args:
        grid: The memory.
        vacated: The cells that were lethal a moment ago.
        view: This frame.
        robot: The robot's frame in the grid's.
    """
    low = grid.witnesses(vacated, robot)[2] < _FOOT
    feet = vacated[low & (grid.kind[vacated] != Kind.TOO_NEAR)]
    if len(feet) < _FEWEST:
        return np.zeros(0, np.intp)
    left: Array = np.zeros(grid.shape, np.uint8)
    left.put(feet, 1)
    is_lethal = (grid.occupied >= 1).reshape(grid.shape)
    lethal = np.flatnonzero(is_lethal)
    points = grid.witnesses(lethal, robot)
    loose = (points[2] > _HIP) & (grid.kind[lethal] == Kind.MEASURED)
    loose &= cv2.boxFilter(left, -1, _AROUND, normalize=False).take(lethal) >= _FEWEST
    loose &= ~view.lattice.inside[view.lattice.locate(points - view.eye[:, None])]
    if not loose.any():
        return np.zeros(0, np.intp)
    patches: Array = np.take(cv2.connectedComponents(cv2.dilate(is_lethal.view(np.uint8), _GAP))[1], lethal)
    return np.asarray(lethal[np.bincount(patches, ~loose)[patches] == 0])

"""Edges where the floor falls away.

A shiny floor also gives readings below the floor: those of its reflections. But they come in patches, and they lie
underneath floor that is seen further on, where no real thing could be seen.

Dark stairs give no readings, but the wall beyond them reaches below the floor. The edge may then be anywhere in the
hole before that wall, so it is marked where the floor was last seen.
"""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.lattice import STEP, per_column
from ntrans_ros.products.costmap.view import View

_FEWEST = 4  # readings below the floor in a column
_NARROWEST = 0.4  # metres along an edge
_EDGE_ERROR = 0.25  # metres; from low and far, an edge is placed worse than this
_RAGGED = 2  # samples that a ragged margin may take from a column
_SHINY = 0.15  # with this share of impossible columns among those that dip, none of them is believed


def find_edges(view: View, floor: Floor, margin: Array) -> Array:
    """3xN points on the floor, in the robot's frame: the first place of each bearing where it is missing.

    A bearing that runs into the image's blind `margin` says nothing of the edge's place.
    """
    below = floor.below & view.measured & ~view.hole
    columns = np.flatnonzero(per_column(below) >= _FEWEST)
    if not len(columns):
        return np.zeros((3, 0), np.float32)
    below, distance, meeting = below[:, columns], view.distance[:, columns], floor.meeting[:, columns]
    rows, each = np.arange(len(below), dtype=np.int16)[:, None], np.arange(len(columns))
    first = np.argmax(below[:-1] & below[1:], axis=0).astype(np.int16)
    on = (floor.on & view.measured & ~view.hole)[:, columns]

    resumes = np.where(on & (rows > first), distance, np.inf).min(axis=0)
    impossible = per_column(below & (distance > 1.1 * resumes + 0.1)) >= 2
    if np.count_nonzero(impossible) > _SHINY * len(columns):
        return np.zeros((3, 0), np.float32)

    # The edge's own samples may read a little low, so the floor ends where it was last at its full height.
    last = (rows * (on & (rows < first) & (floor.height[:, columns] > -0.03))).max(axis=0)
    edge = distance[last, each] * meeting[last + 1, each] / meeting[last, each]
    between = (rows > last) & (rows < first)
    hidden_by_thing = (floor.above[:, columns] & between).any(axis=0)
    in_margin = per_column((view.hole & margin)[:, columns] & between) > _RAGGED
    found = (last > 0) & ~impossible & ~hidden_by_thing & ~in_margin
    found &= (edge < floor.reach) & (STEP * edge**2 / floor.clearance < _EDGE_ERROR)

    widths = np.zeros(view.z.shape[1], np.float32)
    widths[columns[found]] = STEP * edge[found]
    joined = cv2.dilate((widths > 0)[None].view(np.uint8), np.ones((1, 3), np.uint8))[0]
    stretches = np.cumsum(joined == 0)
    found &= np.bincount(stretches, widths)[stretches[columns]] > _NARROWEST
    return floor.places(columns[found], edge[found])

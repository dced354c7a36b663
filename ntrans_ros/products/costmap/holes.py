"""What the holes in a view mean.

A black box, a black mat and dark stairs all give no depth. Only the box rises in front of what lies behind it. So a
hole that hides a background is a thing, which stands where the hole meets the floor. Any other hole is only suspected.
"""

from typing import NamedTuple

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.lattice import STEP
from ntrans_ros.products.costmap.view import View

_BEHIND = 0.2  # metres from a thing's foot to anything that counts as its background
_WIDEST_SHADOW = 0.15  # metres at the thing that casts it, which is the sensor's baseline
_WIDEST_MARGIN = 36  # columns at the side of the image that a sensor may never measure
_FOOT_ERROR = 0.25  # metres; from low and far, a foot is placed worse than this


class Holes(NamedTuple):
    """Points are 3xN, on the floor, in the robot's frame."""

    feet: Array
    """Of the holes that are things."""
    somewhere: Array
    """Places where a thing may stand whose foot is below the view."""
    hidden: Array
    """The samples of holes, without the image's blind margins."""


def read_holes(view: View, floor: Floor) -> Holes:
    """Judge each unbroken run of a hole up a column."""
    hole, inside = view.hole & view.lattice.inside, view.lattice.inside
    left, right = _sides(hole)
    first, last = (np.argmax(half, axis=1)[:, None] for half in (inside, inside[:, ::-1]))
    at_margin = (left < first + 4) | (right > inside.shape[1] - last - 5)
    hidden = hole & ~(at_margin & (right - left < _WIDEST_MARGIN))

    columns, edges = np.nonzero((hole[1:] != hole[:-1]).T)
    columns, under, over = columns[::2], edges[::2], edges[1::2] + 1  # the samples next to each run
    foot = np.minimum(floor.meeting[under + 1, columns], 1e3)
    stands = floor.on[under, columns]
    foot[stands] = view.distance[under, columns][stands] * (foot / floor.meeting[under, columns])[stands]

    def is_background(rows: Array, columns: Array) -> Array:
        """The hole's rim may be a few samples too wide, so a background must be clearly higher than the floor."""
        distance = view.distance[rows, columns]
        raised = floor.height[rows, columns] > 0.05 + 3 * STEP * distance
        return np.asarray(raised & (distance > foot + _BEHIND) & view.measured[rows, columns])

    row = np.maximum(over - 2, under + 1)
    beside = left[row, columns], right[row, columns]
    behind_top = is_background(over, columns)
    behind_left, behind_right = (is_background(row, side) for side in beside)
    # What casts a shadow is beside it, so a narrow hole needs the background on both sides.
    caster = np.fmin(*(view.distance[row, side] for side in beside))
    wide = (beside[1] - beside[0] - 2) * STEP * np.fmin(caster, foot) > _WIDEST_SHADOW
    ends_on_floor = floor.height[over, columns] < 0.05 + 3 * STEP * view.distance[over, columns]
    thing = (behind_left & behind_right & ~ends_on_floor) | (behind_top & (behind_left | behind_right) & wide)
    thing &= ~view.open_air[row, columns]

    lower = np.maximum(under - 2, 0)
    on_flank = hole[lower, columns - 1] | hole[lower, columns + 1]  # a ragged side is no foot
    placed = thing & stands & ~on_flank & (foot < floor.reach) & (2 * STEP * foot**2 / floor.clearance < _FOOT_ERROR)
    footless = thing & ~inside[under, columns] & (foot < 2 * floor.reach)
    along = np.linspace(0.1, 1, 60, dtype=np.float32)[:, None] * np.minimum(foot[footless], floor.reach)
    somewhere = floor.places(np.tile(columns[footless], len(along)), along.ravel())
    return Holes(floor.places(columns[placed], foot[placed]), somewhere, hidden)


def _sides(hole: Array) -> tuple[Array, Array]:
    """For each sample, the nearest columns to either side that are no hole."""
    columns = np.arange(hole.shape[1], dtype=np.int16)
    left = np.maximum.accumulate(columns * ~hole, axis=1)
    right = columns[-1] - np.maximum.accumulate(columns * ~hole[:, ::-1], axis=1)[:, ::-1]
    return left, right

"""What the holes in a view mean.

A black box, a black mat and dark stairs all give no depth. Only the box rises in front of what lies behind it. So a
hole that hides a background is a thing, which stands where the hole meets the floor. Any other hole is suspected,
until `parallax` shows that it stands up.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.lattice import STEP
from ntrans_ros.products.costmap.spans import Spans
from ntrans_ros.products.costmap.view import View

_BEHIND = 0.2  # metres from a thing's foot to anything that counts as its background
_BEYOND = np.array([[0], [2], [4], [8], [12]])  # columns from a hole's edge at which its background is looked at
_SHARES = np.linspace(0.1, 1, 60, dtype=np.float32)[:, None]  # of the way to the nearest floor in view
_BELOW_CEILING = np.array(0.1)  # the slope of the highest ray along which a background is looked for
_WIDEST_SHADOW = 0.15  # metres at the thing that casts it, which is the sensor's baseline
_NARROWEST_DOOR = 0.6  # metres
_FOOT_ERROR = 0.25  # metres; from low and far, a foot is placed worse than this


class Blots(NamedTuple):
    """The runs of holes up a column that begin on the floor."""

    columns: Array
    under: Array
    over: Array
    """With `under`, the rows next to each run."""
    foot: Array
    """The distance over the ground at which each begins."""
    foot_error: Array


class Holes(NamedTuple):
    """Points are 3xN, on the floor, in the robot's frame."""

    feet: Array
    """Of the holes that are things."""
    somewhere: Array
    """Places where a thing may stand whose foot is below the view."""
    margin: Array
    """The samples at the image's sides where the sensor is blind."""
    hidden: Array
    """Those of holes and of readings below the floor, outside that margin."""
    blots: Blots
    spans: Spans


def read_holes(view: View, floor: Floor) -> Holes:
    """Judge each unbroken run of a hole up a column."""
    lattice = view.lattice
    hole = view.hole & lattice.inside
    spans = Spans(hole)
    columns, edges = np.divmod(np.flatnonzero((hole[1:] != hole[:-1]).T), len(hole) - 1)
    columns, under, over = columns[::2], edges[::2], edges[1::2] + 1  # the samples next to each run

    lower = np.maximum(under - 1, 0)
    base = np.where(floor.on[under, columns], under, lower)  # a hole's rim is often unsure
    stands = floor.on[base, columns] & ~floor.above[under, columns]
    stretch = np.where(stands, view.distance[base, columns] / floor.meeting[base, columns], 1)
    foot = np.minimum(floor.meeting[under + 1, columns] * stretch, 1e3)

    # The top of the image is curved on the lattice, so a run is judged no higher than the view reaches beside it.
    top_beside = cv2.erode(lattice.tops[None].astype(np.float32), np.ones((1, 41), np.uint8))[0, columns].astype(
        np.intp
    )
    row = np.minimum((top_beside - 1).clip(over - 6, over - 2), lattice.rows(_BELOW_CEILING))
    row = np.maximum(row, under + 1)
    thing = _hides_background(view, floor, foot, (over, columns), row, spans.sides(row, columns))
    thing &= ~view.open_air[row, columns]
    foot_error = 2 * STEP * foot**2 / floor.clearance
    if thing.any():
        middle = (under + 1 + row) // 2  # higher up, a patchy far wall can pass for a background
        sides = spans.sides(middle, columns)
        thing &= ~(stands & _is_doorway(view, floor, foot, columns, middle, sides, np.minimum(foot_error, _FOOT_ERROR)))

    on_flank = hole[lower - 1, columns - 1] | hole[lower - 1, columns + 1]  # a ragged side is no foot
    has_foot = stands & ~on_flank & (foot < floor.reach) & (foot_error < _FOOT_ERROR)
    placed = thing & has_foot
    blots = Blots(*(values[has_foot] for values in (columns, under, over, foot, foot_error)))
    footless = thing & ~lattice.inside[under, columns]
    along = _SHARES * np.minimum(foot[footless], floor.reach)
    somewhere = floor.places(np.tile(columns[footless], len(along)), along.ravel())

    # Stray readings break a margin up.
    margin = cv2.dilate(spans.margins(lattice).view(np.uint8), np.ones((11, 5), np.uint8)).view(bool)
    feet = floor.places(columns[placed], foot[placed])
    return Holes(feet, somewhere, margin, (hole | floor.below) & ~margin, blots, spans)


def _hides_background(
    view: View, floor: Floor, foot: Array, top: tuple[Array, Array], row: Array, sides: tuple[Array, Array]
) -> Array:
    """Whether each run has a background on two of its three sides, and does not end on the floor.

    Args:
        view: The frame.
        floor: Its floor.
        foot: The distance at which each run meets the floor.
        top: The row and the column of the sample above each.
        row: One high up in each.
        sides: The columns where the hole ends in that row, to either side.
    """
    raised, top_distance, _ = _look(view, floor, top[0] + _BEYOND // 4, top[1])
    above, ends_on_floor = raised & (top_distance > foot + _BEHIND), np.isfinite(top_distance) & ~raised
    behind, joins_top, caster = [], np.zeros_like(above), foot
    for side in (sides[0] - _BEYOND, sides[1] + _BEYOND):
        raised, distance, nearest = _look(view, floor, row, side)
        # A door's jambs and a corridor's walls are far only at the hole's edge, and come nearer beside it.
        behind.append(raised & (nearest > foot + _BEHIND) & (nearest > 0.8 * distance))
        joins_top |= behind[-1] & above & (top_distance < 1.5 * distance)
        caster = np.fmin(caster, distance)
    # What casts a shadow is beside it, so a narrow hole needs the background on both sides.
    wide = (sides[1] - sides[0] - 2) * STEP * caster > _WIDEST_SHADOW
    return np.asarray((behind[0] & behind[1] & ~ends_on_floor) | (joins_top & wide))


def _is_doorway(
    view: View, floor: Floor, foot: Array, columns: Array, row: Array, sides: tuple[Array, Array], error: Array
) -> Array:
    """Whether each run's foot, give or take its `error`, lies on the line between two jambs at the ends of its row."""
    (left_raised, _, left), (right_raised, _, right) = (
        _look(view, floor, row, side) for side in (sides[0] - _BEYOND, sides[1] + _BEYOND)
    )
    to_left, to_right = STEP * (columns - sides[0]), STEP * (sides[1] - columns)
    threshold = np.sin(to_left + to_right) / (np.sin(to_left) / right + np.sin(to_right) / left)
    wide = (to_left + to_right) * foot > _NARROWEST_DOOR
    return np.asarray(left_raised & right_raised & wide & (np.abs(threshold - foot) < _BEHIND + error))


def _look(view: View, floor: Floor, rows: Array, columns: Array) -> tuple[Array, Array, Array]:
    """Along lines of samples: whether the first reading is raised, its distance, and the least distance.

    A hole's rim has stray readings, so those that the repair rejects are skipped. The rim may also be a few
    samples too wide, so only what is clearly higher than a wall's foot is raised.
    """
    samples = np.ravel_multi_index((rows, columns), view.z.shape, mode="clip")
    distances = np.where(view.weight.take(samples) > 0, view.distance.take(samples), np.nan)
    first = np.argmax(np.isfinite(distances), axis=0), np.arange(samples.shape[1])
    raised = floor.height.take(samples[first]) > 0.05 + 3 * STEP * distances[first]
    return raised, distances[first], np.fmin.reduce(distances, axis=0)

"""Low black things, told from black mats by what they hide.

Both are a hole with floor around it. But as the camera comes nearer, it sees more and more of the floor behind a
thing, and never the floor under a mat. A reflection gives way too, but its near edge does not stay in place.
"""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.holes import Blots, Holes
from ntrans_ros.products.costmap.lattice import STEP, over_ground
from ntrans_ros.products.costmap.view import View

_STRIDE = 0.15  # metres of travel between one set of tracks and the next
_MOST_TRACKS = 600
_SLACK = 0.06  # metres by which odometry and a hole's ragged rim may move a foot
_UNCOVERED = 0.08  # metres of floor that must come into view
_RIM = 2  # samples by which a hole may seem larger than it is
_FEWEST, _NEARBY = 4, 3  # so many blots must agree, within so many columns to each side
_UP_A_RUN = np.array([[1], [0.9], [0.8], [0.65], [0.5]])  # shares of a blot's rows at which its far end is tried
_BESIDE = np.array([2, 4, 8, 12])[:, None, None]  # columns from a hole's edge
_UNFRAYED = np.ones((5, 1), np.uint8)  # samples that must all be measured, since a sensor's far limit is ragged

# A track is five places on the floor: one on each side of a blot's foot, and three across its far end.
_PLACES, _BEFORE, _WITHIN, _BEHIND = 5, 0, 1, slice(2, None)
# Metres to the side for each, so that a track that drifts off a mat's side keeps one place on it.
_ASIDE = np.array([[0], [0], [-0.15], [0], [0.15]])


class Parallax:
    """Tracks each column of a hole in the floor, for as long as its foot stays in place."""

    def __init__(self) -> None:
        self._tracks: Array = np.zeros((3, _PLACES, 0), np.float32)
        self._last_start: Array = np.full((3, 1), np.inf, np.float32)

    def find_feet(self, holes: Holes, view: View, floor: Floor, robot: Pose) -> Array:
        """3xN, in the robot's frame: the feet of the holes behind which floor has come into view."""
        blots, eye = holes.blots, robot.apply(view.eye[:, None])
        standing = self._follow(blots, view, floor, robot) if self._tracks.size else np.zeros(0, np.intp)
        if blots.columns.size and over_ground(eye - self._last_start)[0] > _STRIDE:
            new = robot.apply(_new_tracks(holes, view, floor)).reshape(3, _PLACES, -1)
            self._tracks, self._last_start = np.dstack([self._tracks, new])[..., -_MOST_TRACKS:], eye
        return floor.places(blots.columns[standing], blots.foot[standing])

    def _follow(self, blots: Blots, view: View, floor: Floor, robot: Pose) -> Array:
        """Drop the tracks whose foot has gone, and return the indices of the blots that the others show to stand."""
        lattice = view.lattice
        offsets = robot.inverse().apply(self._tracks.reshape(3, -1)) - view.eye[:, None]
        columns = lattice.nearest_columns(offsets).reshape(_PLACES, -1)
        distances = over_ground(offsets).reshape(_PLACES, -1)
        # The floor may be tilted in the robot's frame, so a place's height is not remembered.
        sample = lattice.rows(floor.slopes(columns, np.maximum(distances, _SLACK))), columns
        hole = view.hole[sample] & lattice.inside[sample]
        bare = floor.on[sample] & view.measured[sample] & ~hole
        in_place = hole[_WITHIN] & ~hole[_BEFORE]
        self._tracks = self._tracks[..., in_place]

        proved = in_place & bare[_BEFORE] & bare[_BEHIND].all(axis=0)
        feet = blots.foot[:, None]
        same = (feet > distances[_BEFORE, proved]) & (feet < distances[_WITHIN, proved])
        standing = np.flatnonzero((same & (np.abs(blots.columns[:, None] - columns[_WITHIN, proved]) <= 1)).any(axis=1))
        agreeing = np.abs(blots.columns[standing] - blots.columns[standing, None]) <= _NEARBY
        return np.asarray(standing[agreeing.sum(axis=1) >= _FEWEST])


def _new_tracks(holes: Holes, view: View, floor: Floor) -> Array:
    """Their places in the robot's frame: the first of every track, then the second, and so on."""
    blots = holes.blots
    slack, behind = _SLACK + blots.foot_error / 2, _farthest_hidden(holes, view, floor) - _UNCOVERED
    long_enough = behind > blots.foot + slack + _SLACK
    distances = np.stack([blots.foot - slack, blots.foot + slack, behind, behind, behind])[:, long_enough]
    columns = blots.columns[long_enough] + np.rint(_ASIDE / (STEP * np.maximum(distances, _SLACK))).astype(np.intp)
    return floor.places(columns.clip(0, view.z.shape[1] - 1).ravel(), distances.ravel())


def _farthest_hidden(holes: Holes, view: View, floor: Floor) -> Array:
    """The distance of the farthest floor that each blot hides, or 0.

    Far floor may give no depth by itself, so it must be measured on both sides of the hole.
    """
    columns, under, over = holes.blots.columns, holes.blots.under, holes.blots.over
    rows = np.maximum(under + (_UP_A_RUN * (over - _RIM - under)).astype(np.intp), under + 1)
    left, right = holes.spans.sides(rows, columns)
    beside = rows, np.concatenate([left - _BESIDE, right + _BESIDE]).clip(0, view.z.shape[1] - 1)
    solid = cv2.erode((view.measured | ~view.lattice.inside).view(np.uint8), _UNFRAYED).view(bool) & view.measured
    on_floor = floor.on[beside]
    stretch = np.where(on_floor, view.distance[beside] / floor.meeting[beside], 0).sum(axis=0)
    distances = floor.meeting[rows, columns] * stretch / np.maximum(on_floor.sum(axis=0), 1)
    return np.asarray(np.where(solid[beside].all(axis=0) & (distances < floor.reach), distances, 0).max(axis=0))

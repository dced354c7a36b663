"""Things that are too near to measure."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.footprint import Footprint
from ntrans_ros.products.costmap.lattice import per_column
from ntrans_ros.products.costmap.view import View

_NEAR_LIMIT = 0.75  # metres of depth; common depth cameras read from here on, and most from nearer
_LARGEST_SCRAP = np.ones((7, 7), np.uint8)  # samples
_NARROWEST = np.ones((1, 25), np.uint8)  # columns; a leg at the near limit is about this wide
_FEWEST = 5  # samples of -Inf in a column
_PLACES = np.arange(0.1, 0.31, 0.04, dtype=np.float32)  # metres from the camera at which such a thing is marked


class Cover:
    """Follows which bearings are covered. Darkness alone gives the same hole, so what counts is how the hole came."""

    def __init__(self) -> None:
        self.nearest = _NEAR_LIMIT
        """The least depth that this sensor is known to read."""
        self._ominous: Array = np.zeros(0, bool)
        """The columns that were covered in the last frame, or nearly so."""
        self._always_near: Array = np.zeros(0, bool)
        self._faced_things = False

    def update(self, view: View, floor: Floor, floor_was_seen: Array, footprint: Footprint) -> Array:
        """3xN points in front of the camera, in the robot's frame, on the bearings that are covered.

        Args:
            view: The next frame.
            floor: Its floor.
            floor_was_seen: For each column, whether the nearest floor in view was measured a moment ago.
            footprint: If there is one, what has been too near in every frame is taken for the robot's body.
        """
        lengths = view.lattice.lengths
        self._learn_range(view)
        if self._always_near.shape != view.too_near.shape:
            self._always_near, self._ominous = view.too_near, np.zeros(len(lengths), bool)
        self._always_near = self._always_near & view.too_near

        tall = lengths > lengths.max() / 2  # the image's corners see too little to tell
        blank = tall & _is_blank(view, lengths)
        all_at_once = self._faced_things and np.count_nonzero(blank) > 0.9 * np.count_nonzero(tall)
        suspects = blank & (self._ominous | floor_was_seen | all_at_once)
        covered = cv2.morphologyEx(suspects[None].view(np.uint8), cv2.MORPH_OPEN, _NARROWEST)[0] > 0
        if view.too_near.any():
            floor_is_too_near = floor.meeting < 1.1 * self.nearest * view.lattice.spread
            body = self._always_near & bool(footprint)
            covered |= per_column(view.too_near & ~floor_is_too_near & ~body) >= _FEWEST

        things = np.count_nonzero(floor.above & view.measured)
        approaching = per_column(floor.above & (view.depth < self.nearest + 0.15)) > 0.1 * lengths
        self._ominous = covered | approaching | suspects
        self._faced_things = things > 0.25 * lengths.sum()
        columns = np.flatnonzero(covered)
        return view.places(np.repeat(columns, len(_PLACES)), np.tile(_PLACES, len(columns)), float(view.eye[2]))

    def _learn_range(self, view: View) -> None:
        """A few near readings may be false, but not a hundred that the repair believes."""
        nearer = view.depth[view.measured & (view.weight == 1) & (view.depth < self.nearest)]
        if len(nearer) > 100:
            self.nearest = float(np.partition(nearer, 100)[100])


def _is_blank(view: View, lengths: Array) -> Array:
    """Which columns are mostly hole, with only scraps: a stereo camera finds false matches on what is too near."""
    hole = view.hole & ~view.open_air
    if np.count_nonzero(hole) < 0.05 * lengths.sum():
        return np.zeros(len(lengths), bool)
    solid = cv2.morphologyEx((view.lattice.inside & ~hole).view(np.uint8), cv2.MORPH_OPEN, _LARGEST_SCRAP)
    counts = np.array([per_column(hole), per_column(solid)], np.float32)
    holes, solids = cv2.blur(counts, (9, 1))
    return np.asarray((holes > 0.6 * lengths) & (solids < 0.1 * lengths))

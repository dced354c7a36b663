"""From a camera's completed frames to a costmap."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.pose import IDENTITY, Pose
from ntrans_ros.inference.completion import Completion
from ntrans_ros.inference.reach import is_scattered
from ntrans_ros.products.costmap.cover import Cover
from ntrans_ros.products.costmap.drops import find_edges
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.floor_tracker import FloorTracker
from ntrans_ros.products.costmap.footprint import outside
from ntrans_ros.products.costmap.forgetting import rates_of_loss
from ntrans_ros.products.costmap.grid import Grid, Kind
from ntrans_ros.products.costmap.holes import read_holes
from ntrans_ros.products.costmap.lattice import STEP
from ntrans_ros.products.costmap.overhangs import find_unsupported
from ntrans_ros.products.costmap.parallax import Parallax
from ntrans_ros.products.costmap.survey import LETHAL, SUSPECTED, UNKNOWN, Costmap, Survey
from ntrans_ros.products.costmap.things import Things
from ntrans_ros.products.costmap.view import View
from ntrans_ros.products.thresholds import Thresholds

# A cell is lethal once its evidence reaches 1.
_GLIMPSE = 0.4  # what a first sight gives
_SEEN_ONCE = 1e-6  # the gain of such a sight, which marks the cell and adds nothing
_GAIN = 8.0  # what each further second gives, from sure readings
_DOUBTED = 0.6  # the least share of that gain, so that even a rejected reading marks within 0.2 s
_SLOW_GAIN = 0.8  # from readings that may well be false matches, which must last for 0.75 s
_MOST_EVIDENCE = 1.5
_ENOUGH, _UNMISTAKABLE = 4, 40  # sure samples in a cell for the whole gain, and for more than speckle can give
_LONGEST_FRAME = 0.1  # seconds that one frame counts for, however long ago the last one was
_USUAL_FRAME = 1 / 30  # seconds that a frame with a repeated stamp counts for
_A_MOMENT = 0.5  # seconds
_VACATED = 1.5  # seconds for which rays clear a cell, since Nav2's global costmap takes one cloud a second
_PIXELS_PER_SAMPLE = 4  # at the focal length at which min_voxel_pixels is counted


class Mapper:
    """Gathers one camera's evidence over time."""

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        self._grid, self._floors, self._cover, self._parallax = Grid(), FloorTracker(), Cover(), Parallax()
        self._seconds = -np.inf
        self._odometry: Pose | None = None
        self._things: Things | None = None
        self._is_camera = False

    def update(
        self,
        completion: Completion,
        camera: Camera,
        thresholds: Thresholds,
        *,
        seconds: float,
        mount: Pose,
        odometry: Pose | None,
    ) -> Survey:
        """Add the next frame.

        Args:
            completion: The frame, which may be blind.
            camera: Its intrinsics.
            thresholds: They may differ from one frame to the next.
            seconds: Its stamp. If time goes back, the map starts again.
            mount: The camera's optical frame in the robot's, whose z points up from about the floor.
            odometry: The robot's frame in a fixed one. With None, the map holds this frame alone, around the robot.
        """
        if seconds < self._seconds or (odometry is None) != (self._odometry is None):
            self._start()
        elapsed = min(seconds - self._seconds, 1e3) or _USUAL_FRAME
        span, grid, robot = min(elapsed, _LONGEST_FRAME), self._grid, odometry or IDENTITY

        view = View(completion, camera, mount, thresholds, sparse=self._is_lidar(completion))
        grid.advance(robot.apply(view.eye[:, None])[:, 0], elapsed)
        floor = self._floors.find(view, thresholds, span)
        things, holes = Things(view, floor, thresholds), read_holes(view, floor)
        covered = self._cover.update(view, floor, self._saw_nearest_floor(view, floor, robot), thresholds.footprint)
        no_floor = np.hstack([holes.feet, find_edges(view, floor, holes.margin)])
        if odometry:
            no_floor = np.hstack([no_floor, self._parallax.find_feet(holes, view, floor, odometry)])

        gain = np.zeros_like(grid.occupied)
        for kind, points in ((Kind.TOO_NEAR, covered), (Kind.NO_FLOOR, no_floor)):
            if points.size:
                points = points[:, outside(thresholds.footprint, points)]
                cells = grid.cells(robot.apply(points))
                gain[cells] = _GAIN * span
                # A thing that was measured before it came too near must outlast the guess at where it is now.
                noted = (grid.occupied[cells] < 1) | (kind != Kind.TOO_NEAR)
                grid.note(kind, cells[noted], points[:, noted], view.eye, robot)
        dubious = self._weigh(things, gain, view, thresholds, span, odometry)
        self._gather(gain, dubious, view, floor, span, odometry)
        vacated = np.flatnonzero((grid.lethal_age > 0) & (grid.lethal_age < _VACATED))
        grid.occupied[find_unsupported(grid, vacated, view, robot)] = 0
        grid.note_floor(*floor.sweep(holes.hidden, self._cover.nearest, grid, robot), span, odometry)
        self._seconds, self._odometry, self._things = seconds, odometry, things

        costmap = self._costmap(grid.cells(robot.apply(holes.somewhere)), remember=odometry is not None)
        lethal = np.flatnonzero(grid.occupied >= 1)
        witnesses, measured = grid.witnesses(lethal, robot), grid.kind[lethal] == Kind.MEASURED
        gone = grid.witnesses(vacated, robot)
        return Survey(costmap, mount, odometry, view, things.points, witnesses, measured, gone)

    def _is_lidar(self, completion: Completion) -> bool:
        """A covered camera's false matches are scattered too, so a sensor that has once given surfaces is no lidar."""
        if completion.blind or self._is_camera:
            return False
        self._is_camera = not is_scattered(completion.raw, cv2.countNonZero(completion.raw))
        return not self._is_camera

    def _saw_nearest_floor(self, view: View, floor: Floor, robot: Pose) -> Array:
        """For each column, whether floor near the bottom of the view was measured a moment ago."""
        columns = np.arange(view.z.shape[1])
        bottom = np.maximum(floor.meeting[view.lattice.bottoms, columns], self._cover.nearest)
        places = floor.places(columns, np.minimum(bottom + 0.3, floor.reach))
        return np.asarray(self._grid.floor_age[self._grid.cells(robot.apply(places))] < _A_MOMENT)

    def _weigh(
        self, things: Things, gain: Array, view: View, thresholds: Thresholds, span: float, odometry: Pose | None
    ) -> Array:
        """Set the gain of the cells that hold readings, and return which cells may hold only false matches.

        Speckle is small, and never twice in the same place.
        """
        grid, robot = self._grid, odometry or IDENTITY
        cells = grid.cells(robot.apply(things.points))
        kept = outside(thresholds.footprint, things.points)
        count = np.bincount(cells)[cells]
        dubious = things.dubious(cells, count)
        if not view.sparse:
            area = count * np.square(STEP * things.distances)
            kept &= (count * _PIXELS_PER_SAMPLE >= thresholds.min_voxel_pixels) & (area >= thresholds.min_voxel_area)
        cells, points = cells[kept], things.points.compress(kept, axis=1)
        total = np.bincount(cells, things.weights[kept])[cells]
        gains, slow = np.where(total < _UNMISTAKABLE, _SEEN_ONCE, 1), np.zeros(gain.shape, bool)
        if self._things is not None:
            small = np.flatnonzero(total < _UNMISTAKABLE)
            if not view.sparse:  # a lidar's beams need not come back to a place, but they give no speckle either
                motion = self._odometry.inverse().after(robot) if self._odometry else None
                small = small[self._things.saw(points.take(small, axis=1), motion)]
            gains[small] = _GAIN * span * np.clip(total[small] / _ENOUGH, _DOUBTED, 1)
            slow[cells[small]] = np.bincount(cells, np.where(dubious[kept], 1, -1))[cells[small]] > 0
            gains[slow[cells]] = _SLOW_GAIN * span
        # Speckle above a remembered thing must not become its witness, or both would be cleared.
        confirmed = gains > _SEEN_ONCE
        noted = confirmed | (grid.occupied[cells] < 1)
        grid.note(Kind.MEASURED, cells[noted], points.compress(noted, axis=1), view.eye, robot)
        gain[cells] = np.maximum(gain[cells], _SEEN_ONCE)
        gain[cells[confirmed]] = gains[confirmed]
        return slow

    def _gather(
        self, gain: Array, dubious: Array, view: View, floor: Floor, span: float, odometry: Pose | None
    ) -> None:
        """Add to the evidence of the marked cells, and take from that of the others."""
        grid = self._grid
        marked, others = np.flatnonzero(gain > 0), np.flatnonzero((grid.occupied > 0) & (gain == 0))
        # Noise moves a thing to the next cell, and motion that is not known moves it further.
        window = np.ones((3, 3) if odometry else (7, 7), np.uint8)
        nearby = cv2.dilate(grid.occupied.reshape(grid.shape), window).take(marked)
        # False matches wander from cell to cell, so they must last in one.
        most = np.where(dubious[marked], _GLIMPSE, 0.75) if odometry else 0.99
        before = np.maximum(grid.occupied[marked], np.minimum(nearby, most))
        grid.occupied[marked] = np.clip(before + gain[marked], _GLIMPSE, _MOST_EVIDENCE)
        if odometry:
            loss = span * rates_of_loss(grid, others, view, floor, odometry, self._cover.nearest)
            grid.occupied[others] = np.maximum(grid.occupied[others] - loss, 0)
        else:
            grid.occupied[others] = 0
        grid.lethal_age[grid.occupied >= 1] = 0

    def _costmap(self, suspected: Array, *, remember: bool) -> Costmap:
        grid = self._grid
        occupied = grid.occupied * (grid.occupied > _GLIMPSE + 0.01)  # most things that are seen once are speckle
        costs = np.maximum(occupied * (LETHAL - 1), grid.doubt * SUSPECTED).astype(np.uint8).view(np.int8)
        seen = grid.floor_age < np.inf if remember else grid.floor_age == 0
        costs[(costs == 0) & ~seen] = UNKNOWN
        costs[suspected] = np.maximum(costs[suspected], SUSPECTED)
        costs[grid.occupied >= 1] = LETHAL
        return Costmap(costs.reshape(grid.shape), grid.origin)

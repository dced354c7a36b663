"""The cells around the robot, and what each remembers."""

from enum import IntEnum

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.products.costmap.lattice import over_ground

RESOLUTION = 0.05
"""The side of a cell, in metres."""
_SIDE = 200  # cells
_STRIDE = 20  # cells by which the grid moves; Nav2 logs a line for each move
_DOUBTING = 8.0  # doubt gained or lost in a second
_FADING = 2.0  # lost in a second by a doubt that has not become whole


class Kind(IntEnum):
    """Why a cell is marked, which decides what can clear it."""

    MEASURED = 0
    NO_FLOOR = 1
    """A black thing's foot, or the edge of a drop."""
    TOO_NEAR = 2


class Grid:
    """A square of cells that stays around the robot. Arrays have one value for each cell, row by row along x."""

    shape = (_SIDE, _SIDE)

    def __init__(self) -> None:
        self._corner = np.zeros(2, int)
        self.occupied = np.zeros(_SIDE**2, np.float32)
        """Evidence of an obstacle. From 1 on it is certain, and stays until it is contradicted."""
        self.doubt = np.zeros(_SIDE**2, np.float32)
        """From 0 to 1: evidence that the floor here gives no depth, or a false one."""
        self.floor_age = np.full(_SIDE**2, np.inf, np.float32)
        """Seconds since the floor was seen here."""
        self.lethal_age = np.full(_SIDE**2, np.inf, np.float32)
        """Seconds since the cell was lethal."""
        self.kind = np.zeros(_SIDE**2, np.uint8)
        self.witness = np.zeros((3, _SIDE**2), np.float32)
        """The lowest point that marked the cell. To learn whether the thing is still there, the camera looks at it."""
        self.marked_from = np.zeros(_SIDE**2, np.float32)
        """The camera's distance from the witness at that time."""

    @property
    def origin(self) -> tuple[float, float]:
        """The x and y of the first cell's outer corner."""
        x, y = (self._corner * RESOLUTION).tolist()
        return x, y

    def advance(self, position: Array, seconds: float) -> None:
        """Let time pass, and move the grid if the position is far from its middle. What falls off is forgotten."""
        self.floor_age += seconds
        self.lethal_age += seconds
        off_middle = position[:2] / RESOLUTION - _SIDE / 2 - self._corner
        if np.abs(off_middle).max() < _STRIDE:
            return
        shift = np.rint(off_middle / _STRIDE).astype(int) * _STRIDE
        self._corner += shift
        x, y = np.indices(self.shape)[::-1].reshape(2, -1) + shift[:, None]
        kept = (x >= 0) & (x < _SIDE) & (y >= 0) & (y < _SIDE)
        sources, empty = np.where(kept, y * _SIDE + x, 0), Grid()
        for name in ("occupied", "doubt", "floor_age", "lethal_age", "kind", "witness", "marked_from"):
            setattr(self, name, np.where(kept, getattr(self, name).take(sources, axis=-1), getattr(empty, name)))

    def cells(self, points: Array) -> Array:
        """The cell of each of the 2xN or 3xN points. Those beyond the grid get one on its rim."""
        x, y = (
            (points[:2] * (1 / RESOLUTION) - self._corner[:, None].astype(np.float32))
            .clip(0, _SIDE - 1)
            .astype(np.intp)
        )
        return np.asarray(y * _SIDE + x)

    def around(self, points: Array, eye: Array, robot: Pose) -> tuple[Array, Array, Array]:
        """The box of cells around the `eye` and 3xN points, and their x and y from the eye, in the robot's frame."""
        places = robot.apply(np.column_stack([eye, points]))
        rows, columns = (np.arange(at.min(), at.max() + 1) for at in np.divmod(self.cells(places), _SIDE))
        first_x, first_y = ((self._corner + 0.5) * RESOLUTION - places[:2, 0]).tolist()
        x, y = (first_x + RESOLUTION * columns).astype(np.float32), (first_y + RESOLUTION * rows).astype(np.float32)
        (a, b), (c, d) = robot.rotation[:2, :2].tolist()
        return rows[:, None] * _SIDE + columns, a * x + c * y[:, None], b * x + d * y[:, None]

    def witnesses(self, cells: Array, robot: Pose) -> Array:
        """3xN: those of these cells, in the robot's frame."""
        return robot.inverse().apply(self.witness.take(cells, axis=1))

    def note(self, kind: Kind, cells: Array, points: Array, eye: Array, robot: Pose) -> None:
        """Make the first point in each cell its witness. The points and the camera's `eye` are in the robot's frame."""
        first = np.empty(_SIDE**2, np.intp)
        first[cells[::-1]] = np.arange(len(cells))[::-1]
        chosen = np.flatnonzero(first[cells] == np.arange(len(cells)))
        cells, points = cells[chosen], points.take(chosen, axis=1)
        self.kind[cells], self.witness[:, cells] = kind, robot.apply(points)
        self.marked_from[cells] = over_ground(points - eye[:, None])

    def note_floor(self, seen: Array, doubtful: Array, seconds: float, odometry: Pose | None) -> None:
        """Record the cells whose floor a frame saw, and those where it should have. Only odometry keeps old doubts."""
        self.floor_age[seen] = 0
        if odometry:
            unconfirmed = np.flatnonzero((self.doubt > 0) & (self.doubt < 1))
            self.doubt[unconfirmed] = np.maximum(self.doubt[unconfirmed] - _FADING * seconds, 0)
            self.doubt[seen] = np.maximum(self.doubt[seen] - _DOUBTING * seconds, 0)
            self.doubt[doubtful] = np.minimum(self.doubt[doubtful] + _DOUBTING * seconds, 1)
        else:
            self.doubt[:], self.doubt[doubtful] = 0, 1

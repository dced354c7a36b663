"""Whether the things that the grid remembers are still there."""

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.grid import RESOLUTION, Grid, Kind
from ntrans_ros.products.costmap.lattice import over_ground
from ntrans_ros.products.costmap.view import View
from ntrans_ros.products.thresholds import SAME_SURFACE

_WHEN_GONE = 1 / 0.15  # evidence lost in a second
_WHEN_SILENT = 1 / 0.5


def rates_of_loss(grid: Grid, cells: Array, view: View, floor: Floor, robot: Pose, nearest: float) -> Array:
    """The evidence that each cell loses in a second. It is 0 for an obstacle that is hidden, too near or out of view.

    Args:
        grid: The memory.
        cells: Those that hold evidence, and that this frame has not marked.
        view: This frame.
        floor: Its floor.
        robot: The robot's frame in the grid's.
        nearest: The least depth that the sensor is known to read.
    """
    offsets = grid.witnesses(cells, robot) - view.eye[:, None]
    sample, distance, kind = view.lattice.locate(offsets), over_ground(offsets), grid.kind[cells]
    measured, reading = view.measured[sample], view.distance[sample]
    on_floor = measured & floor.on[sample]

    seen_through = (
        on_floor | view.open_air[sample] | (measured & (reading > (1 + SAME_SURFACE) * distance + RESOLUTION))
    )
    floor_is_there = on_floor & ~view.hole[sample] & (np.abs(reading - distance) < 0.1 * distance)
    gone = np.where(kind == Kind.MEASURED, seen_through, floor_is_there | (kind == Kind.TOO_NEAR))

    # With nothing in range behind it, a thing that leaves only stops giving readings.
    silent = ~measured & view.lattice.inside[sample]
    if view.sparse:  # the same beams would hit it again only from the same place
        silent &= np.abs(distance - grid.marked_from[cells]) < 0.01
    else:
        silent &= distance > 1.1 * nearest * view.lattice.spread[sample]
    fading = (silent & (kind == Kind.MEASURED)) | (grid.occupied[cells] < 1)
    return np.asarray(np.where(gone, _WHEN_GONE, fading * _WHEN_SILENT))

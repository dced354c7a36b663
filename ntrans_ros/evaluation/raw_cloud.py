"""The baseline for the obstacle course: a camera's own cloud in a voxel layer like Nav2's."""

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import is_measured
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.products.costmap.grid import RESOLUTION
from ntrans_ros.products.costmap.survey import FREE, LETHAL, UNKNOWN, Costmap

_ORIGIN = np.array([[-5], [-5], [-0.1]], np.float32)
_VOXEL = np.array([[RESOLUTION], [RESOLUTION], [0.125]], np.float32)
_SHAPE = (200, 200, 16)
_MARKING_HEIGHTS = (0.1, 1.5)
_RANGE = 4.0


class RawCloudMap:
    """Each frame's rays clear the voxels that they cross, and then each point in the band of heights marks its own."""

    def __init__(self) -> None:
        self._voxels = np.full(_SHAPE, UNKNOWN, np.int8)

    def update(self, raw: Array, camera: Camera, pose: Pose) -> Costmap:
        """Add a frame in metres. `pose` is the optical frame in the map, which reaches 5 m from its origin."""
        rays, eye = camera.rays(raw.shape).reshape(3, *raw.shape), pose.translation[:, None]
        some = np.zeros(raw.shape, bool)
        some[::4, ::4] = True
        ends = pose.apply(rays[:, is_measured(raw)] * raw[is_measured(raw)]) - eye
        lengths = np.linalg.norm(ends, axis=0)
        tracing = some[is_measured(raw)]
        directions = ends[:, tracing] / lengths[tracing]
        for step in np.arange(0, _RANGE, RESOLUTION).tolist():
            self._set(eye + step * directions[:, lengths[tracing] > step], FREE)
        points = (eye + ends)[:, lengths < _RANGE]
        self._set(points[:, (points[2] > _MARKING_HEIGHTS[0]) & (points[2] < _MARKING_HEIGHTS[1])], LETHAL)
        return Costmap(self._voxels.max(axis=2).T, (float(_ORIGIN[0, 0]), float(_ORIGIN[1, 0])))

    def _set(self, points: Array, cost: int) -> None:
        x, y, z = np.floor((points - _ORIGIN) / _VOXEL).astype(np.intp)
        inside = (x >= 0) & (x < _SHAPE[0]) & (y >= 0) & (y < _SHAPE[1]) & (z >= 0) & (z < _SHAPE[2])
        self._voxels[x[inside], y[inside], z[inside]] = cost

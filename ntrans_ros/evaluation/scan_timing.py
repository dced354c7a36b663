"""A cloud to time the reading and projecting of a scan with."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import cast

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.pose import OPTICAL_IN_BODY
from ntrans_ros.geometry.scans import Sweep, project_scan
from ntrans_ros.messages.protocols import PointCloud
from ntrans_ros.messages.scans import decode_points, decode_times

_RINGS, _COLUMNS, _POINT_STEP = 128, 1024, 48


def scan_stage(camera: Camera, shape: tuple[int, ...], *, moving: bool) -> Callable[..., Array]:
    """Reads and projects 131,072 points in an Ouster's layout; with `moving`, each at its own time."""
    azimuth, elevation = np.meshgrid(np.linspace(0, 2 * np.pi, _COLUMNS), np.radians(np.linspace(22, -22, _RINGS)))
    distance = 4 + np.sign(np.sin(20 * azimuth))
    numbers = np.zeros((_RINGS, _COLUMNS, _POINT_STEP // 4), "<f4")
    numbers[..., :3] = (distance * np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])).transpose(1, 2, 0)
    numbers.view("<u4")[..., 5] = azimuth / (2 * np.pi) * 1e8
    fields = [("x", 0, 7), ("y", 4, 7), ("z", 8, 7), ("t", 20, 6)]
    message = SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=0)),
        height=_RINGS,
        width=_COLUMNS,
        fields=[SimpleNamespace(name=name, offset=offset, datatype=kind) for name, offset, kind in fields],
        is_bigendian=False,
        point_step=_POINT_STEP,
        row_step=_COLUMNS * _POINT_STEP,
        data=numbers.tobytes(),
    )
    cloud = cast(PointCloud, message)
    pose = OPTICAL_IN_BODY.inverse()._replace(translation=np.array([0.2, 0, 0], np.float32))

    def stage(*_: object) -> Array:
        seconds = decode_times(cloud) if moving else None
        sweep = None if seconds is None else Sweep(seconds, pose, pose)
        return project_scan(decode_points(cloud), camera, shape, pose, sweep)

    return stage

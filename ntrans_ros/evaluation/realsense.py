"""The RealSense SDK's own depth filters as a baseline, run on a software device with no camera."""

from collections.abc import Sequence

import numpy as np
import pyrealsense2 as rs

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.depth import MILLIMETRES

_FILTERS = {"spatial": rs.spatial_filter, "temporal": rs.temporal_filter, "holes": rs.hole_filling_filter}
_RATE = 30  # frames a second


class RealSenseFilters:
    """A chain of filters at the SDK's defaults, for one camera. The temporal filter remembers the earlier frames."""

    def __init__(self, shape: tuple[int, ...], names: Sequence[str] = tuple(_FILTERS)) -> None:
        """Open a software camera.

        Args:
            shape: The height and width of every frame.
            names: Any of spatial, temporal and holes, in the order to run them.
        """
        self._filters = [_FILTERS[name]() for name in names]
        self._device, self._queue, self._count = rs.software_device(), rs.frame_queue(1), 0
        self._sensor = self._device.add_sensor("depth")
        self._sensor.add_read_only_option(rs.option.depth_units, 1 / MILLIMETRES)
        stream = rs.video_stream()
        stream.type, stream.fmt, stream.bpp, stream.fps = rs.stream.depth, rs.format.z16, 2, _RATE
        stream.height, stream.width = shape
        self._profile = self._sensor.add_video_stream(stream).as_video_stream_profile()
        self._sensor.open(self._profile)
        self._sensor.start(self._queue)

    def __call__(self, millimetres: Array) -> Array:
        """Filter the next frame. Both it and the result are HxW uint16, with 0 for missing."""
        if millimetres.dtype != np.uint16 or millimetres.shape != (self._profile.height(), self._profile.width()):
            raise ValueError(f"a frame must be uint16 of the camera's size, not {millimetres.dtype}{millimetres.shape}")
        self._count += 1
        sent = rs.software_video_frame()
        sent.pixels, sent.stride, sent.bpp = np.ascontiguousarray(millimetres), 2 * millimetres.shape[1], 2
        sent.profile, sent.depth_units = self._profile, 1 / MILLIMETRES
        sent.frame_number, sent.timestamp = self._count, 1000 * self._count / _RATE
        self._sensor.on_video_frame(sent)
        frame = self._queue.wait_for_frame()
        for step in self._filters:
            frame = step.process(frame)
        return np.array(frame.get_data())

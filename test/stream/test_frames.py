from types import SimpleNamespace

import numpy as np
import pytest

from ntrans_ros import Camera, NTransError
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.messages.camera_info import fill_camera_info
from ntrans_ros.messages.images import image_fields
from ntrans_ros.stream.frames import read_frame
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.settings import Settings


def edge_column(depth_frame, depth_focal_length, pose, depth_info_shape=(60, 80)):
    """Where a step at column 50 of the depth image ends up, for a colour camera with a focal length of 100."""

    def image(pixels, frame):
        return SimpleNamespace(header=SimpleNamespace(frame_id=frame), **image_fields(pixels))

    def info(focal_length, shape):
        region = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
        empty = SimpleNamespace(binning_x=0, binning_y=0, roi=region, d=[])
        return fill_camera_info(empty, Camera(focal_length, focal_length, 39.5, 29.5), shape)

    depth = np.tile(np.uint16([4000] * 50 + [2000] * 30), (60, 1))
    images = image(np.zeros((60, 80, 3), np.uint8), "colour"), image(depth, depth_frame)
    capture = Capture(*images, info(100, (60, 80)), info(depth_focal_length, depth_info_shape))
    poses = SimpleNamespace(find=lambda *_: Pose.parse(pose))
    return np.argmax(read_frame(capture, Settings(), poses).metres[30] == 2)


@pytest.mark.parametrize(
    ("frame", "focal_length", "pose", "column"),
    [
        pytest.param("colour", 101, None, 50, id="aligned"),
        pytest.param("depth", 100, "0.2 0 0 0 0 0 1", 50, id="aligned, but labelled with its own frame"),
        pytest.param("colour", 50, None, 60, id="one frame, and a wider view"),
        pytest.param("depth", 101, "0.2 0 0 0 0 0 1", 60, id="another camera"),
    ],
)
def test_what_is_registered(frame, focal_length, pose, column):
    assert edge_column(frame, focal_length, pose) == pytest.approx(column, abs=1)


def test_a_stale_camera_info_stops_only_depth_that_needs_it():
    assert edge_column("colour", 50, None, depth_info_shape=(30, 40)) == 50
    with pytest.raises(NTransError, match="40x30"):
        edge_column("depth", 50, None, depth_info_shape=(30, 40))

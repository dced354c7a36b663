"""Each driver's quirks, against the real node with that sensor's preset."""

import struct
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("rclpy")

from sensor_msgs.msg import CameraInfo, CompressedImage

from ntrans_ros import Camera
from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.messages.camera_info import fill_camera_info
from ntrans_ros.messages.images import depth_from_message
from ntrans_ros.node.building import image_message

CAMERA = Camera(130, 130, 80, 60)


def image(pixels, encoding=None, frame=""):
    message = image_message(pixels)
    message.encoding, message.header.frame_id = encoding or message.encoding, frame
    return message


@pytest.mark.parametrize("sensor", ["realsense", "orbbec", "zed", "zed_legacy", "azure_kinect", "oak", "gazebo"])
def test_a_sensor(running, completer, small, sensor):
    rgb, depth = small
    preset = yaml.safe_load((Path(__file__).parents[2] / f"config/sensors/{sensor}.yaml").read_text())["parameters"]
    info, colour = fill_camera_info(CameraInfo(), CAMERA, depth.shape), image(rgb)
    if sensor.startswith(("zed", "azure")):
        colour = image(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), "bgra8")
    if sensor == "oak":
        colour = image(rgb[..., ::-1], "bgr8")
    if sensor == "realsense":
        depth[:9][depth[:9] == 0] = 65535
    if sensor in ("zed", "gazebo"):
        depth = np.where(depth, to_metres(depth), np.float32("nan"))
        depth[:5], depth[-5:] = np.inf, -np.inf
    if unsynchronised := sensor in ("orbbec", "azure_kinect", "oak"):
        info.distortion_model = "plumb_bob" if sensor == "orbbec" else "rational_polynomial"
        info.d = [0.1, -0.1, 0.0, 0.0, 0.01, 0.02, 0.0, 0.0]
    with running(preset) as probe:
        probe.announce(info)
        probe.listen("obstacles")
        sent = image(depth, "mono16" if sensor == "zed_legacy" else None)
        probe.exchange(colour, sent, topics=("depth", "obstacles"), colour_offset=12_000_000 * unsynchronised)
    assert_array_equal(depth_from_message(probe.latest["depth"]), completer.complete(rgb, depth).depth)
    points = np.frombuffer(probe.latest["obstacles"].data, np.float32).reshape(-1, 3)
    assert len(points) > 100
    assert 2 < points[:, 2].min() < points[:, 2].max() <= preset["max_range"]


def test_compressed_topics_with_depth_at_half_the_resolution(running, completer, small):
    rgb, depth = small[0], small[1][::2, ::2]
    topics = {"rgb/image": "rgb/image/compressed", "depth/image": "depth/image/compressedDepth"}
    pair = (
        CompressedImage(format="rgb8; png compressed bgr8", data=cv2.imencode(".png", rgb[..., ::-1])[1].tobytes()),
        CompressedImage(
            format="16UC1; compressedDepth",
            data=struct.pack("<iff", 0, 0, 0) + cv2.imencode(".png", depth)[1].tobytes(),
        ),
    )
    with running({}, remap=topics) as probe:
        probe.colour, probe.depth = (probe.node.create_publisher(CompressedImage, name, 5) for name in topics.values())
        probe.exchange(*pair)
    assert_array_equal(depth_from_message(probe.latest["depth"]), completer.complete(rgb, depth).depth)


@pytest.mark.parametrize("pose", ["", "0.2 0 0 0 0 0 1"])
def test_unregistered_depth_is_registered_or_refused(running, small, pose):
    depth = np.full((100, 100), 4000, np.uint16)
    depth[40:60, 40:60] = 2000
    pair = image(small[0]), image(depth, frame="depth_optical_frame")
    with running({"depth_pose": pose}) as probe:
        probe.announce(fill_camera_info(CameraInfo(), CAMERA, (120, 160)))
        probe.announce(fill_camera_info(CameraInfo(), Camera(70, 70, 49.5, 49.5), (100, 100)), "depth")
        if pose:
            probe.exchange(*pair)
            # The square's middle moves 130 * 0.2 / 2 = 13 pixels to the right, and it is 37 pixels wide.
            assert_allclose(depth_from_message(probe.latest["depth"])[60, [50, 79, 107, 118]], [4, 2, 2, 4])
            return
        for _ in range(150):
            probe.send(*pair, time.time_ns())
            if probe.wait(0.2, lambda: "depth_pose" in probe.log()):
                break
        assert "turn on the driver's alignment" in probe.log()
        assert not probe.latest

"""The node against tf2's own broadcasters."""

import math
import time

import numpy as np
import pytest

pytest.importorskip("tf2_ros")

import tf2_ros
from geometry_msgs.msg import TransformStamped
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo
from tf2_msgs.msg import TFMessage

from ntrans_ros import Camera
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.messages.camera_info import fill_camera_info
from ntrans_ros.node.building import image_message
from ntrans_ros.node.demo_camera import FRAME_ID
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.poses import Poses

S = 10**9


def link(parent, child, numbers, stamp=0):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.header.stamp = parent, Time(nanoseconds=stamp).to_msg()
    at, turn = message.transform.translation, message.transform.rotation
    at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = map(float, numbers)
    return message


def test_our_poses_are_tf2_s():
    random, buffer, poses = np.random.default_rng(0), tf2_ros.Buffer(), Poses()
    for stamp in range(S, 3 * S, S // 4):
        for parent, child in ("ab", "bc", "ad"):
            turn = random.normal(size=4)
            message = link(parent, child, [*random.normal(size=3), *turn / math.hypot(*turn)], stamp)
            buffer.set_transform(message, "test")
            poses.add([message], stamp, static=False)
    image = image_message(np.zeros((2, 2), np.uint16))
    for stamp in random.integers(S, 2.7 * S, 20).tolist():
        image.header.stamp = Time(nanoseconds=stamp).to_msg()
        ours = poses.find("d", "c", Capture(image, image, received=stamp))
        theirs = Pose.from_transform(buffer.lookup_transform("d", "c", Time(nanoseconds=stamp)).transform)
        np.testing.assert_allclose(np.column_stack(ours), np.column_stack(theirs), atol=1e-4)


def test_late_transforms_in_a_namespace_and_a_reset(running):
    pair = image_message(np.full((120, 160, 3), 190, np.uint8)), image_message(np.full((120, 160), 2000, np.uint16))
    with running({}) as probe:
        fixed = tf2_ros.StaticTransformBroadcaster(probe.node)
        fixed.sendTransform(link("mast", FRAME_ID, [0, 0, 0.5, -0.5, 0.5, -0.5, 0.5]))
        moving = probe.node.create_publisher(TFMessage, "tf", 100)
        probe.announce(fill_camera_info(CameraInfo(), Camera(130, 130, 80, 60), (120, 160)))
        probe.listen("camera_info")
        probe.exchange(*pair, topics=["camera_info"])
        probe.listen("scan")
        assert probe.wait(30, moving.get_subscription_count)
        while_starting = link("base_link", "mast", [0, 0, 0, 0, 0, 0, 1], time.time_ns())
        probe.wait(1)
        moving.publish(TFMessage(transforms=[while_starting]))
        probe.wait(3)  # so that the next fault is logged
        probe.exchange(*pair)  # images do not need the transforms that are missing
        probe.wait(2)
        start, logged = time.time_ns(), len(probe.log())
        for x in (0, 1):  # the same stamps come twice, as after a simulator's reset
            for stamp in range(start, start + 2 * S, S // 2):
                probe.arrivals["scan"].pop(stamp, None)
                probe.send(*pair, stamp)
                probe.wait(0.25)
                moving.publish(TFMessage(transforms=[link("base_link", "mast", [x, 0, 0, 0, 0, 0, 1], stamp)]))
                assert probe.wait(10, lambda stamp=stamp: stamp in probe.arrivals["scan"])
                assert probe.latest["scan"].ranges[360] == pytest.approx(2 + x, abs=0.1)
                probe.wait(0.4)
        assert "is late" in probe.log()[:logged]
        assert "cannot publish" not in probe.log()[logged:]

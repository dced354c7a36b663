"""The real node, started as each launch file starts it, against a camera with that driver's topics and quirks."""

import os
import struct
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("rclpy")

import rclpy
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2, PointField

from ntrans_ros import Camera
from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.launching.plan import plan_launch
from ntrans_ros.messages.camera_info import fill_camera_info
from ntrans_ros.messages.images import depth_from_message
from ntrans_ros.node.building import image_message, new_message
from ntrans_ros.node.node import NTransNode

CONFIG = Path(__file__).parents[2] / "config"
CAMERA = Camera(130, 130, 80, 60)
# What each driver publishes, by its source: a prefix, then colour, its camera_info and depth.
ALIGNED = "aligned_depth_to_color/image_raw"
DRIVERS = {
    "any": ("/my", "colour", "camera_info", "depth"),
    "azure_kinect": ("", "rgb/image_raw", "rgb/camera_info", "depth_to_rgb/image_raw"),
    "demo": ("/demo", "rgb/image", "rgb/camera_info", "depth/image"),
    "gazebo": ("/rgbd_camera", "image", "camera_info", "depth_image"),
    "oak": ("/oak", "rgb/image_rect", "rgb/camera_info", "stereo/image_raw"),
    "oak_v3": ("/oak", "rgb/image_raw", "rgb/camera_info", "stereo/image_raw"),
    "orbbec": ("/camera", "color/image_raw", "color/camera_info", "depth/image_raw"),
    "realsense": ("/camera/camera", "color/image_raw", "color/camera_info", ALIGNED),
    "realsense_d405": ("/camera/camera", "color/image_raw", "color/camera_info", ALIGNED),
    "realsense_d405_legacy": ("/camera/camera", "color/image_rect_raw", "color/camera_info", ALIGNED),
    "zed": ("/zed/zed_node", "rgb/color/rect/image", "rgb/color/rect/camera_info", "depth/depth_registered"),
    "zed_legacy": ("/zed/zed_node", "rgb/image_rect_color", "rgb/camera_info", "depth/depth_registered"),
}


def image(pixels, encoding=None, frame=""):
    message = image_message(pixels)
    message.encoding, message.header.frame_id = encoding or message.encoding, frame
    return message


def command_line(program, folder):
    """The ROS arguments that launch_ros makes of a program."""
    words = ["--ros-args", "-r", f"__ns:={program.namespace}"]
    for place, parameters in enumerate([*program.parameters, {"device": "cpu"}]):
        if isinstance(file := parameters, dict):
            (file := folder / f"{place}.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
        words += ["--params-file", str(file)]
    return words + [word for rule in program.remappings.items() for word in ("-r", ":=".join(rule))]


@pytest.fixture
def answers(tmp_path):
    """Runs a plan's node in this process, and sends it messages until it answers with depth and obstacles."""

    def run(plan, messages):
        rclpy.init(
            args=command_line(plan.node, tmp_path),
            domain_id=180 + os.getpid() % 30,
            signal_handler_options=rclpy.SignalHandlerOptions.NO,
        )
        nodes = NTransNode(), rclpy.create_node("camera", use_global_arguments=False)
        executor, camera, found = SingleThreadedExecutor(), nodes[1], {}
        for node in nodes:
            executor.add_node(node)
        for name, kind in (("depth", Image), ("obstacles", PointCloud2)):
            camera.create_subscription(kind, f"ntrans/{name}", lambda got, name=name: found.setdefault(name, got), 5)
        publishers = {topic: camera.create_publisher(type(message), topic, 5) for topic, message in messages.items()}

        def send():
            for topic, message in messages.items():
                message.header.stamp.sec += 1
                publishers[topic].publish(message)

        camera.create_timer(0.1, send)
        deadline = time.monotonic() + 60
        try:
            while len(found) < 2 and time.monotonic() < deadline:
                executor.spin_once(timeout_sec=0.1)
            assert len(found) == 2, "the node did not answer"
            return found["depth"], found["obstacles"]
        finally:
            for node in nodes:
                node.destroy_node()

    yield run
    rclpy.try_shutdown()


def as_the_driver_sends(sensor, rgb, depth):
    """Colour, camera_info and depth."""
    info, colour = fill_camera_info(CameraInfo(), CAMERA, depth.shape), image(rgb)
    if sensor.startswith(("zed", "azure")):
        colour = image(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), "bgra8")
    if sensor.startswith("oak"):
        colour = image(rgb[..., ::-1], "bgr8")
    if sensor.startswith(("orbbec", "azure", "oak")):
        info.distortion_model = "plumb_bob" if sensor == "orbbec" else "rational_polynomial"
        info.d = [0.1, -0.1, 0.0, 0.0, 0.01, 0.02, 0.0, 0.0]
        colour.header.stamp.nanosec = 12_000_000  # their streams are not synchronised
    messages = colour, info, image(depth, "mono16" if sensor == "zed_legacy" else None)
    for message in messages:
        message.header.frame_id = "colour_optical_frame"
    return messages


@pytest.mark.parametrize("sensor", sorted({file.stem for file in CONFIG.glob("sensors/*.yaml")} - {"lidar"}))
def test_a_preset_gets_a_frame_back(answers, serial_completer, small, sensor):
    rgb, depth = small
    if "d405" in sensor:
        depth //= 6
    if sensor == "realsense":
        depth[:9][depth[:9] == 0] = 65535
    if sensor in ("zed", "gazebo"):
        depth = np.where(depth, to_metres(depth), np.float32("nan"))
        depth[:5], depth[-5:] = np.inf, -np.inf
    plan = plan_launch(CONFIG, sensor, {"rgb": "/my/colour", "depth": "/my/depth"} if sensor == "any" else {})
    prefix, *names = DRIVERS[sensor]
    topics = [f"{prefix}/{name}" for name in names]
    completed, obstacles = answers(plan, dict(zip(topics, as_the_driver_sends(sensor, rgb, depth), strict=True)))

    preset = plan.node.parameters[1]
    expected = serial_completer.complete(rgb, depth).depth
    assert_allclose(depth_from_message(completed), expected, rtol=1e-3)
    points = np.frombuffer(obstacles.data, np.float32).reshape(-1, 3)
    assert len(points) > 20
    assert 0.9 * expected[expected > 0].min() < points[:, 2].min() < points[:, 2].max() <= preset.get("max_range", 6)


@pytest.mark.parametrize("beside", ["nothing", "a depth image"])
def test_a_lidar_gives_the_api_s_depth_unless_there_is_a_depth_image(answers, serial_completer, yard, tmp_path, beside):
    pose = yard.mount_text if beside == "nothing" else ""
    (file := tmp_path / "pose.yaml").write_text(f"/**: {{ros__parameters: {{depth_pose: '{pose}'}}}}")
    plan = plan_launch(CONFIG, "lidar", {"lidar": "mid360", "rgb": "/my/colour", "params_file": str(file)})
    messages = {
        "/my/camera_info": fill_camera_info(CameraInfo(), yard.camera, yard.shape),
        "/my/colour": image(yard.rgb),
    }
    depth = yard.sparse()
    if beside == "a depth image":
        messages["/depth/image"] = image(depth := yard.truth.astype(np.float32))
    messages["/livox/lidar"] = new_message("sensor_msgs/msg/PointCloud2", **yard.cloud_fields(yard.scan(), PointField))
    completed, obstacles = answers(plan, messages)
    assert_array_equal(depth_from_message(completed), serial_completer.complete(yard.rgb, depth).depth)
    assert obstacles.width > 20


def test_a_lidar_that_takes_over_from_a_silent_camera_is_not_mapped_as_a_covered_lens(running, yard):
    with running({"camera_pose": "0 0 1 -0.5 0.5 -0.5 0.5", "depth_pose": "0 0 0 0 0 0 1", "odom_frame": ""}) as probe:
        for stream in ("rgb", "depth"):
            probe.announce(fill_camera_info(CameraInfo(), yard.camera, yard.shape), stream)
        probe.listen("costmap")
        probe.exchange(image(yard.rgb), image(np.full(yard.shape, 2, np.float32)), topics=["costmap"])
        probe.depth = probe.node.create_publisher(PointCloud2, "depth/points", 5)
        points = yard.cast(np.zeros(3), yard.beams())
        cloud = new_message("sensor_msgs/msg/PointCloud2", **yard.cloud_fields(points, PointField))
        for _ in range(5):
            probe.exchange(image(yard.rgb), cloud, topics=["costmap"])
    costs = np.reshape(probe.latest["costmap"].data, (200, 200))
    assert costs.max() == 100
    assert costs[96:104, 100:107].max() < 100  # the 35 cm in front of the camera


def test_compressed_topics_with_depth_at_half_the_resolution(running, serial_completer, small):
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
    assert_array_equal(depth_from_message(probe.latest["depth"]), serial_completer.complete(rgb, depth).depth)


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
            assert_allclose(depth_from_message(probe.latest["depth"])[60, [50, 79, 107, 118]], [4, 2, 2, 4], atol=1e-3)
            return
        for _ in range(150):
            probe.send(*pair, time.time_ns())
            if probe.wait(0.2, lambda: "turn on the driver's alignment" in probe.log()):
                break
        assert "turn on the driver's alignment" in probe.log()
        assert not probe.latest

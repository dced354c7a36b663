"""The real node, in its own process, over real DDS."""

import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytest.importorskip("rclpy")

from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from ntrans_ros.messages.clouds import POINT
from ntrans_ros.messages.images import colour_from_message, depth_from_message, fill_image
from ntrans_ros.node.probe import FRAME_ID, NodeProbe
from ntrans_ros.pipeline.depth import to_metres, to_uint16


def images(rgb, depth):
    return fill_image(Image(), rgb), fill_image(Image(), depth)


@contextmanager
def running(folder, parameters, **options):
    with (folder / "log").open("wb") as log, NodeProbe(parameters | {"device": "cpu"}, log=log, **options) as probe:
        probe.log = (folder / "log").read_text
        yield probe
    assert probe.process.returncode == 0
    assert "Traceback" not in probe.log()


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    with running(tmp_path_factory.mktemp("node"), {}) as probe:
        yield probe


def send_until_logged(probe, pair, text, **options):
    for _ in range(120):
        probe.send(*pair, time.time_ns(), **options)
        if probe.wait(0.2, lambda: text in probe.log()):
            return
    pytest.fail(f"{text!r} is not in the log:\n{probe.log()}")


def test_the_node_gives_what_the_python_api_gives(probe, completer, photo):
    rgb, raw, _ = photo
    colour, depth = images(rgb, raw)
    depth.header.frame_id = "depth_frame"
    probe.listen("indeterminacy")
    topics = ("depth", "uncertainty", "indeterminacy")
    stamp = probe.exchange(colour, depth, topics=topics, colour_offset=2_000_000)
    expected = completer.complete(rgb, raw)
    for topic in topics:
        answer = probe.latest[topic]
        assert (answer.encoding, answer.header.frame_id) == ("32FC1", FRAME_ID)
        assert Time.from_msg(answer.header.stamp).nanoseconds == stamp
        assert_array_equal(depth_from_message(answer), getattr(expected, topic))
    assert "running on cpu, because" in probe.log()


def test_camera_info_cloud_and_preview(probe, completer, small):
    rgb, raw = small
    info = CameraInfo(width=160, height=120, k=[100.0, 0.0, 80.0, 0.0, 110.0, 60.0, 0.0, 0.0, 1.0])
    publisher = probe.node.create_publisher(CameraInfo, "rgb/camera_info", 1)
    timer = probe.node.create_timer(0.1, lambda: publisher.publish(info))
    topics = {"depth": None, "camera_info": CameraInfo, "points": PointCloud2, "preview": Image}
    for name, kind in list(topics.items())[1:]:
        probe.listen(name, kind)
    probe.exchange(*images(rgb, raw), topics=list(topics))
    timer.cancel()
    assert probe.latest["camera_info"].header == probe.latest["depth"].header
    assert_array_equal(probe.latest["camera_info"].k, info.k)
    cloud, expected = probe.latest["points"], completer.complete(rgb, raw, camera=(100, 110, 80, 60))
    assert [(field.name, field.offset) for field in cloud.fields] == [
        (name, 4 * i) for i, name in enumerate(POINT.names)
    ]
    assert (cloud.height, cloud.width, cloud.point_step, cloud.row_step) == (120, 160, 20, 3200)
    points = np.frombuffer(cloud.data, POINT).reshape(120, 160)
    assert_array_equal(np.dstack([points[axis] for axis in "xyz"]), expected.points())
    assert_array_equal(points["uncertainty"], expected.uncertainty)
    assert_array_equal(points["rgb"].view(np.uint32) >> 16, rgb[..., 0])
    assert colour_from_message(probe.latest["preview"]).shape[1] > 4 * 160


def test_time_that_jumps_back(probe, small):
    pair = images(*small)
    probe.exchange(*pair)
    probe.send(*pair, 5)
    assert probe.wait(10, lambda: 5 in probe.arrivals["depth"])


def test_a_blind_sensor_gives_no_depth(probe, small):
    rgb, raw = small
    raw[1:] = 0
    probe.exchange(*images(rgb, raw))
    assert np.isnan(depth_from_message(probe.latest["depth"])).all()
    assert probe.wait(10, lambda: "min_valid_fraction" in probe.log())


@pytest.mark.parametrize("cause", ["'h264'", "too few", "depth_scale"])
def test_a_bad_frame_is_named_and_survived(probe, small, cause):
    rgb, raw = small
    colour, depth = images(rgb, raw.astype(np.float32) if cause == "depth_scale" else raw)
    if cause == "'h264'":
        colour.encoding = "h264"
    if cause == "too few":
        depth.height += 1
    probe.wait(0.5)
    before, published = time.time_ns(), probe.arrivals["depth"]
    send_until_logged(probe, (colour, depth), cause)
    assert max(published, default=0) < before
    probe.exchange(*images(rgb, raw))


def test_silence_is_explained(probe, small):
    assert probe.wait(30, lambda: "rgb/image or /probe" in probe.log())
    send_until_logged(probe, images(*small), "stamps match", colour_offset=-3600 * 10**9)


def test_parameters_and_a_best_effort_camera(tmp_path, completer, small):
    rgb, raw = small
    parameters = {"output_encoding": "16UC1", "depth_scale": 5000, "max_rate": 4}
    with running(tmp_path, parameters, qos=qos_profile_sensor_data) as probe:
        stream = probe.stream([(rgb, raw * 5)], count=60, rate=30)
    assert_array_equal(
        depth_from_message(probe.latest["depth"]), to_uint16(completer.complete(rgb, to_metres(raw * 5, 5000)).depth)
    )
    assert stream.rate < 5


@pytest.mark.parametrize(
    ("parameter", "cause"), [("threads:=0", "from 1 to"), ("slop:=wide", "type float"), ("weights:=/no", "/no")]
)
def test_a_bad_parameter_stops_the_node_with_one_line(parameter, cause):
    command = [sys.executable, "-m", "ntrans_ros", "node", "--ros-args", "-p", parameter]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert finished.returncode == 1
    assert cause in finished.stderr
    assert len(finished.stderr.splitlines()) == 1

"""The real node, in its own process, over real DDS."""

import os
import select
import signal
import subprocess
import sys
import time
from itertools import compress

import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import SetBool

from ntrans_ros import Camera
from ntrans_ros.geometry.depth import to_metres, to_uint16
from ntrans_ros.messages.camera_info import fill_camera_info
from ntrans_ros.messages.clouds import POINT
from ntrans_ros.messages.images import colour_from_message, depth_from_message
from ntrans_ros.node.building import image_message
from ntrans_ros.node.demo_camera import FRAME_ID
from ntrans_ros.stream.outputs import REMOVED_TOPICS, TOPICS
from ntrans_ros.stream.settings import Settings


@pytest.fixture(scope="module")
def probe(running):
    with running({"camera_pose": "0 0 1 -0.5 0.5 -0.5 0.5", "steady": False}) as probe:  # so tests share nothing
        yield probe


def images(rgb, depth):
    return image_message(rgb), image_message(depth)


def set_parameter(probe, name, value):
    client = probe.node.create_client(SetParameters, "ntrans/set_parameters")
    assert probe.wait(20, client.service_is_ready)
    answer = client.call_async(SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()]))
    assert probe.wait(20, answer.done)
    return answer.result().results[0]


def send_until_reported(probe, pair, text, **options):
    """The cause must reach both the log and /diagnostics, as an error."""
    for _ in range(150):
        probe.send(*pair, time.time_ns(), **options)
        if probe.wait(0.2, lambda: probe.report is not None and text in probe.report.message and text in probe.log()):
            assert probe.report.level == DiagnosticStatus.ERROR
            return
    pytest.fail(f"{text!r} was not reported:\n{probe.log()}")


def test_a_paused_node_receives_no_images_and_says_so(probe, small):
    client = probe.node.create_client(SetBool, "ntrans/enable")
    assert probe.wait(20, client.service_is_ready)

    def enable(wanted):
        answer = client.call_async(SetBool.Request(data=wanted))
        assert probe.wait(20, answer.done)
        assert answer.result().success

    try:
        enable(False)
        assert probe.wait(20, lambda: not probe.node.count_subscribers(probe.node.resolve_topic_name("depth/image")))
        assert probe.wait(20, lambda: probe.report is not None and "paused" in probe.report.message)
    finally:
        enable(True)
    assert probe.exchange(*images(*small))


def test_the_node_gives_what_the_python_api_gives(probe, serial_completer, photo):
    rgb, raw, _ = photo
    colour, depth = images(rgb, raw)
    depth.header.frame_id = "depth_frame"
    probe.listen("indeterminacy")
    topics = ("depth", "uncertainty", "indeterminacy")
    stamp = probe.exchange(colour, depth, topics=topics, colour_offset=2_000_000)
    expected = serial_completer.complete(rgb, raw)
    for topic in topics:
        answer = probe.latest[topic]
        assert (answer.encoding, answer.header.frame_id) == ("32FC1", FRAME_ID)
        assert Time.from_msg(answer.header.stamp).nanoseconds == stamp
        assert_array_equal(depth_from_message(answer), getattr(expected, topic))
    assert "running on cpu, because" in probe.log()


def test_steady_bridges_a_new_hole(probe, small):
    rgb, raw = small
    holed, hole = raw.copy(), np.s_[40:80, 50:110]
    holed[hole] = 0
    changes = []
    for steady in (True, False):
        assert set_parameter(probe, "steady", steady).successful
        depths, start = [], time.time_ns()
        for number, depth in enumerate((raw, holed)):
            probe.send(*images(rgb, depth), stamp := start + number * 33_000_000)
            assert probe.wait(20, lambda stamp=stamp: stamp in probe.arrivals["depth"])
            depths.append(depth_from_message(probe.latest["depth"]))
        changes.append(np.abs(depths[1] - depths[0])[hole].mean())
    assert changes[0] < 0.4 * changes[1]


def test_a_late_mask_gives_removed_topics_and_changes_no_other(probe, serial_completer, small):
    mask = np.zeros((120, 160), np.uint8)
    mask[40:80, 60:100] = 255
    masks, message = probe.node.create_publisher(Image, "mask", 5), image_message(mask)
    for name in REMOVED_TOPICS:
        probe.listen(name)
    for _ in range(20):  # until the node has noticed the mask's publisher
        stamp = probe.exchange(*images(*small))  # it is answered before any mask has come
        message.header.stamp = Time(nanoseconds=stamp).to_msg()
        masks.publish(message)
        if probe.wait(2, lambda stamp=stamp: all(stamp in probe.arrivals[name] for name in REMOVED_TOPICS)):
            break
    probe.node.destroy_publisher(masks)
    expected = serial_completer.complete(*small, remove=mask)
    assert_array_equal(depth_from_message(probe.latest["removed/depth"]), expected.depth)
    assert_array_equal(depth_from_message(probe.latest["removed/uncertainty"]), expected.uncertainty)
    assert_array_equal(colour_from_message(probe.latest["removed/image"]), expected.image)
    assert_array_equal(depth_from_message(probe.latest["depth"]), serial_completer.complete(*small).depth)


def test_every_output_and_a_threshold_that_changes(probe, serial_completer, small):
    rgb, raw = small
    info = fill_camera_info(CameraInfo(), Camera(100, 110, 80, 60), raw.shape)
    probe.announce(info)
    for name in (
        "camera_info",
        "points",
        "preview",
        "obstacles",
        "free_space",
        "scan",
        "costmap",
        "trusted/depth",
        "trusted/camera_info",
    ):
        probe.listen(name, qos_profile_sensor_data if name == "scan" else 5)
    probe.exchange(*images(rgb, raw), topics=list(set(TOPICS) - {"indeterminacy"}))
    assert probe.latest["camera_info"].header == probe.latest["depth"].header
    assert_array_equal(probe.latest["camera_info"].k, info.k)
    cloud, expected = probe.latest["points"], serial_completer.complete(rgb, raw, camera=(100, 110, 80, 60))
    assert [(field.name, field.offset) for field in cloud.fields] == [
        (name, 4 * i) for i, name in enumerate(POINT.names)
    ]
    assert (cloud.height, cloud.width, cloud.point_step, cloud.row_step) == (120, 160, 20, 3200)
    points = np.frombuffer(cloud.data, POINT).reshape(120, 160)
    assert_array_equal(np.dstack([points[axis] for axis in "xyz"]), expected.points())
    assert_array_equal(points["uncertainty"], expected.uncertainty)
    assert_array_equal(points["rgb"].view(np.uint32) >> 16, rgb[..., 0])
    assert colour_from_message(probe.latest["preview"]).shape[1] > 4 * 160

    for name in ("obstacles", "free_space"):
        z = np.frombuffer(probe.latest[name].data, np.float32)[2::3]
        assert len(z) > 100
        assert np.median(z) == pytest.approx(np.median(expected.depth), rel=0.3)
    grid = probe.latest["costmap"]
    assert (grid.header.frame_id, len(grid.data), max(grid.data)) == ("base_link", 200 * 200, 100)
    assert probe.wait(20, lambda: "the costmap holds only the newest frame" in probe.log())
    scan = probe.latest["scan"]
    assert (scan.header.frame_id, len(scan.ranges)) == ("base_link", 720)
    assert 2 < scan.ranges[360] < 3
    assert np.isnan(scan.ranges[0])

    assert set_parameter(probe, "max_range", 1).successful
    try:
        probe.exchange(*images(rgb, raw), topics=["obstacles"])
    finally:
        assert set_parameter(probe, "max_range", Settings.max_range).successful
    empty = probe.latest["obstacles"]
    assert (empty.width, [field.name for field in empty.fields]) == (0, ["x", "y", "z"])


@pytest.mark.parametrize(
    ("name", "value"), [("voxel_size", -1.0), ("max_height", 0), ("camera_pose", "1 2"), ("threads", 1)]
)
def test_a_bad_change_is_rejected(probe, name, value):
    assert not set_parameter(probe, name, value).successful


def test_lost_frames_and_a_changed_resolution(probe, serial_completer, small):
    rgb, raw = (image[:90, :100] for image in small)
    colour, depth = images(rgb, raw)
    probe.exchange(colour, depth)
    assert_array_equal(depth_from_message(probe.latest["depth"]), serial_completer.complete(rgb, raw).depth)
    random, whole, arrived = np.random.default_rng(0), set(), probe.arrivals["depth"]
    for stamp in range(10**9, 3 * 10**9, 50_000_000):  # and time jumps back
        kept = random.random(2) > 0.3 if stamp > 1.2e9 else [True, True]
        for publisher, image in compress(((probe.colour, colour), (probe.depth, depth)), kept):
            image.header.stamp = Time(nanoseconds=stamp).to_msg()
            publisher.publish(image)
        if all(kept):
            whole.add(stamp)
            assert probe.wait(10, lambda stamp=stamp: stamp in arrived)
        probe.wait(0.02)
    assert {stamp for stamp in arrived if 10**9 <= stamp < 3 * 10**9} == whole
    assert probe.wait(5, lambda: probe.reported("unpaired depth images") > 0)
    assert 0 < probe.reported("filled share") < 0.5


def test_a_blind_sensor_gives_no_depth(probe, small):
    rgb, raw = small
    raw[1:] = 0
    probe.wait(0.5)
    before = time.time_ns()
    probe.exchange(*images(rgb, raw))
    assert np.isnan(depth_from_message(probe.latest["depth"])).all()
    send_until_reported(probe, images(rgb, raw), "min_valid_fraction")
    for name in ("points", "obstacles", "free_space", "scan"):
        assert max(probe.arrivals[name], default=0) < before


def test_a_bad_frame_is_named_and_survived(probe, small):
    rgb, raw = small
    colour, depth = images(rgb, raw)
    colour.encoding = "h264"
    probe.wait(0.5)
    before, published = time.time_ns(), probe.arrivals["depth"]
    send_until_reported(probe, (colour, depth), "'h264'")
    assert max(published, default=0) < before
    probe.exchange(*images(rgb, raw))


def test_silence_is_explained(probe, small):
    assert probe.wait(30, lambda: "rgb/image or /probe" in probe.log())
    send_until_reported(probe, images(*small), "stamps match", colour_offset=-3600 * 10**9)


def test_parameters_and_a_best_effort_camera(running, serial_completer, small):
    rgb, raw = small
    parameters = {"output_encoding": "16UC1", "depth_scale": 5000, "max_rate": 4}
    with running(parameters, qos=qos_profile_sensor_data) as probe:
        stream = probe.stream([(rgb, raw * 5)], count=60, rate=30)
    assert_array_equal(
        depth_from_message(probe.latest["depth"]),
        to_uint16(serial_completer.complete(rgb, to_metres(raw * 5, 5000)).depth),
    )
    assert stream.rate < 5
    assert probe.reported("dropped under overload") > 20


def test_two_inputs_may_share_one_camera_info(running, small):
    with running({}, remap={"depth/camera_info": "rgb/camera_info"}) as probe:
        assert probe.wait(60, lambda: probe.report is not None)
        assert probe.report.level != DiagnosticStatus.OK  # nothing has come out yet
        probe.announce(fill_camera_info(CameraInfo(), Camera(100, 110, 80, 60), (120, 160)))
        probe.listen("camera_info")
        probe.exchange(*images(*small), topics=["depth", "camera_info"])
        assert probe.latest["camera_info"].k[0] == 100


def test_a_camera_that_restarts_with_another_reliability(probe, small):
    for qos in (qos_profile_sensor_data, 5):
        for publisher in (probe.colour, probe.depth):
            probe.node.destroy_publisher(publisher)
        probe.colour, probe.depth = (
            probe.node.create_publisher(Image, f"{name}/image", qos) for name in ("rgb", "depth")
        )
        probe.exchange(*images(*small))
        offered = probe.depth.qos_profile.reliability
        assert probe.wait(10, lambda offered=offered: reliabilities(probe, probe.depth.topic_name) == [offered])


def test_repeated_ctrl_c_during_inference_exits_cleanly(running, small, photo):
    with running({}) as probe:
        probe.exchange(*images(*small))
        probe.send(*images(*photo[:2]), time.time_ns())  # a new size keeps the worker busy for a second
        probe.wait(0.2)
        for _ in range(4):
            probe.process.send_signal(signal.SIGINT)
            time.sleep(0.05)
        assert probe.process.wait(30) == 0


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("step", ["rclpy.Context.init", "node.completer_for"])
def test_a_signal_ends_a_slow_start(name, step):
    script = f"""import signal, rclpy
from ntrans_ros.node import node
def slow_step(*_, **__):
    signal.raise_signal(signal.{name})
    print("the start went on")
{step} = slow_step
node.spin([])
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=False)
    assert (finished.returncode, finished.stdout) == (0, "")
    assert "Traceback" not in finished.stderr


def reliabilities(probe, topic):
    return [info.qos_profile.reliability for info in probe.node.get_subscriptions_info_by_topic(topic)]


def test_qos_overrides_and_an_exception_in_inference(running, small, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("""import os
from ntrans_ros.inference.engines.cpu import CpuEngine
run = CpuEngine.complete
CpuEngine.complete = lambda self, tasks: run(self, tasks) if tasks[0].rgb.any() else 1 / 0
""")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}")
    overrides = {
        "qos_overrides./robot/rgb/image.subscription.reliability": "best_effort",
        "qos_overrides./robot/ntrans/scan.publisher.reliability": "best_effort",
    }
    with running(overrides, namespace="/robot", traceback=True) as probe:
        send_until_reported(probe, images(small[0] * 0, small[1]), "division by zero")
        probe.exchange(*images(*small))
        (scan,) = probe.node.get_publishers_info_by_topic("/robot/ntrans/scan")
        assert (
            reliabilities(probe, "/robot/rgb/image")
            == [scan.qos_profile.reliability]
            == [ReliabilityPolicy.BEST_EFFORT]
        )


def test_a_stalled_subscriber_holds_nobody_up(probe, photo):
    code = f"""import os, signal, rclpy
from sensor_msgs.msg import Image
rclpy.init(domain_id={probe.node.context.get_domain_id()})
node = rclpy.create_node("stalled")
stall = lambda _: (print(flush=True), os.kill(os.getpid(), signal.SIGSTOP))
node.create_subscription(Image, "{probe.node.get_namespace()}/ntrans/depth", stall, 5)
rclpy.spin(node)"""
    pair = images(*photo[:2])
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as stalled:
        try:
            deadline = time.monotonic() + 60
            while not select.select([stalled.stdout], [], [], 0)[0]:
                assert time.monotonic() < deadline, "the subscriber never got an image"
                probe.exchange(*pair)
            assert stalled.poll() is None
            for _ in range(25):  # more than the queues and the shared memory hold
                stamp = time.time_ns()
                probe.send(*pair, stamp)
                assert probe.wait(5, lambda stamp=stamp: stamp in probe.arrivals["depth"])
        finally:
            stalled.kill()


@pytest.mark.parametrize(
    ("parameter", "cause"), [("threads:=0", "from 1 to"), ("slop:=wide", "type float"), ("weights:=/no", "/no")]
)
def test_a_bad_parameter_stops_the_node_with_one_line(parameter, cause):
    command = [sys.executable, "-m", "ntrans_ros", "node", "--ros-args", "-p", parameter]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert finished.returncode == 1
    assert cause in finished.stderr
    assert len(finished.stderr.splitlines()) == 1

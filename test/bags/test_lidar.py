from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ntrans_ros.geometry.pose import Pose
from ntrans_ros.inference.options import Options
from ntrans_ros.stream.outputs import TOPICS

LIDAR, RGB = "/velodyne_points", "/camera/image_raw"


@pytest.fixture
def robot(recorder, yard):
    """Two scans and six pictures."""

    def record(*, clouds=(LIDAR,), linked=True, info=True):
        made = recorder()
        fields = yard.cloud_fields(yard.scan(), partial(made.message, "PointField"))
        for number in range(6):
            made.image(RGB, number * recorder.period, yard.rgb)
        for topic in clouds:
            for stamp in (5_000_000, 105_000_000):
                made.add(topic, stamp + 50_000_000, made.message("PointCloud2", stamp, "lidar", **fields))
        if info:
            k = np.array([260, 0, 159.5, 0, 260, 119.5, 0, 0, 1])
            made.add("/camera/camera_info", 0, made.message("CameraInfo", 0, height=240, width=320, k=k))
        made.transform("base_link", "colour", optical=True)
        if linked:
            link = made.message("geometry_msgs/msg/TransformStamped", 0, "colour", child_frame_id="lidar")
            link.transform.translation.x = 0.2
            vars(link.transform.rotation).update(x=0.5, y=-0.5, z=0.5, w=0.5)
            made.add("/tf_static", 0, made.message("tf2_msgs/msg/TFMessage", transforms=[link]))
        made.transform("odom", "base_link")
        return made

    return record


def test_a_lidar_is_found_and_gives_every_output_and_the_api_s_depth(robot, process, serial_completer, yard, tmp_path):
    made = robot()
    made.image("/ouster/signal_image", 0, yard.rgb[:16, :, 0], frame="lidar")
    result = process(made.save(tmp_path / "in"), "--outputs", ",".join(TOPICS))
    assert f"colour {RGB}, depth {LIDAR}" in result.printed
    assert [name for name in TOPICS if not result.messages(f"/ntrans/{name}")] == []
    video = serial_completer.with_options(Options(noise=(0.02, 0))).stream()
    for stamp, depth, sigma in zip((0, 0.1), result.pixels(), result.pixels("/ntrans/uncertainty"), strict=True):
        expected = video.complete(yard.rgb, yard.sparse(), stamp=stamp)
        assert_allclose([depth, sigma], [expected.depth, expected.uncertainty], rtol=1e-3 if stamp else 0)
    assert [message.header.stamp.nanosec for message in result.messages("/ntrans/depth")] == [0, 99_999_999]
    x, _, z = result.messages("/ntrans/obstacles")[-1].data.view("f4").reshape(-1, 3).T
    assert np.count_nonzero(np.hypot(x - 0.615, z - 2) < 0.06) >= 8, "the pole is not marked"


def test_a_depth_camera_comes_first_unless_points_names_the_lidar(robot, process, yard, tmp_path):
    made = robot(linked=False)
    made.image("/camera/depth/image", 0, yard.truth.astype(np.float32))
    bag = made.save(tmp_path / "in")
    assert "depth /camera/depth/image" in process(bag).printed
    pose = f"depth_pose:={Pose.parse(yard.mount_text).text()}"
    assert f"depth {LIDAR}" in process(bag, "--points", LIDAR, "-p", pose, out="second").printed


@pytest.mark.parametrize(
    ("recorded", "options", "cause"),
    [
        ({"linked": False}, [], "the lidar's pose is unknown"),
        ({"info": False}, [], "needs a camera_info"),
        ({}, ["--points", RGB], f"no such messages; it has {LIDAR}"),
        ({}, ["--points", LIDAR, "--depth", RGB], "takes the place of --depth"),
    ],
)
def test_what_is_missing_is_named(robot, refused, tmp_path, recorded, options, cause):
    assert cause in refused("bag", robot(**recorded).save(tmp_path / "in"), tmp_path / "out", *options)
    assert not (tmp_path / "out").exists()


def test_two_lidars_are_listed_as_options(robot, ntrans, tmp_path):
    status, _, errors = ntrans("bag", robot(clouds=("/front", "/rear")).save(tmp_path / "in"), tmp_path / "out")
    assert status == 1
    assert f"--rgb {RGB} --points /front\n  --rgb {RGB} --points /rear" in errors

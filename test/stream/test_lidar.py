import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros import NTransError
from ntrans_ros.bags.types import BagMessages
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.messages.protocols import POINT_CLOUD, stamp_of
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.pairing import Pairer
from ntrans_ros.stream.settings import Settings

NOW, MS = 100 * 10**9, 10**6


@pytest.fixture
def capture(rig, yard):
    def make(points=None, stamp=NOW, frames=("optical", "lidar"), **columns):
        new = BagMessages().new
        points = yard.scan() if points is None else points
        cloud = new(POINT_CLOUD, **yard.cloud_fields(points, partial(new, "sensor_msgs/msg/PointField"), **columns))
        cloud.header = rig.image(yard.rgb[:1], frames[1], stamp).header
        return Capture(rig.image(yard.rgb, frames[0], NOW), cloud, rig.info(yard.camera, yard.shape), received=NOW)

    return make


@pytest.mark.parametrize("source", ["TF", "TF beside camera_pose", "TF of the base", "body axes", "depth_pose"])
def test_the_lidar_s_pose_comes_from_wherever_it_is_known(rig, yard, capture, source):
    settings, colour = Settings(), "optical"
    if source == "depth_pose":
        settings = Settings(depth_pose=yard.mount_text)
        rig.link("optical", "lidar", "9 9 9 0 0 0 1")
    elif source in ("TF of the base", "body axes"):
        rig.link("base_link", "lidar", "0 -0.2 0.5 0 0 0 1")
        rig.link("base_link", colour := "camera_link", "0 0 0.5 0 0 0 1") if source == "body axes" else None
    else:
        rig.link("optical", "lidar", yard.mount_text)
    if source in ("TF beside camera_pose", "TF of the base"):
        settings = Settings(camera_pose=rig.LEVEL)
    frame = rig.stream.read(capture(frames=(colour, "lidar")), settings)
    assert_allclose(frame.metres, yard.sparse(), atol=1e-5)
    assert frame.warning is None


def test_a_cloud_without_a_pose_or_intrinsics_is_refused(rig, capture):
    for each, cause in (
        (capture(), "TF does not link 'lidar' to 'optical'.*depth_pose"),
        (capture(frames=("", "")), "no frame_id"),
        (capture()._replace(colour_info=None), "camera_info"),
    ):
        with pytest.raises(NTransError, match=cause):
            rig.stream.read(each, Settings())


def drive(seconds):
    """The camera in its frame at the picture's time, as it speeds ahead and turns."""
    half_turn = (0.8 * seconds + 2 * seconds**2) / 2
    return f"0 0 {2 * seconds} 0 {math.sin(half_turn)} 0 {math.cos(half_turn)}"


def scan_while_driving(yard, seconds):
    """Each beam at its own time, in the lidar's frame of that time."""
    mount, beams = Pose.parse(yard.mount_text), yard.beams()
    points = np.zeros_like(beams, np.float32)
    for time in np.unique(seconds):
        camera, chosen = Pose.parse(drive(time)), seconds == time
        lidar = camera.after(mount)
        points[chosen] = lidar.inverse().apply(yard.cast(lidar.translation, beams[chosen] @ camera.rotation.T).T).T
    return points


def wrong_share(yard, metres):
    """Of the points that lie on no panel, to within 5 mm in depth and 2 cm across."""
    x, _, z = yard.camera.points(metres)[metres > 0].T
    on_panels = [(abs(z - at) < 0.005) & (x > left - 0.02) & (x < right + 0.02) for at, left, right, *_ in yard.panels]
    return 1 - np.mean(np.any(on_panels, axis=0))


@pytest.mark.parametrize("tracked", ["both", "optical", "lidar"])
@pytest.mark.parametrize("driver", ["no times", "Ouster", "Velodyne", "Livox"])
def test_points_are_moved_to_the_picture_s_time(rig, yard, capture, driver, tracked):
    after = np.linspace(0, 0.1, len(yard.beams())).round(3) * (driver != "no times")
    after -= 0.1 * (driver == "Velodyne")
    columns = {
        "Ouster": {"t": (np.abs(after) * 1e9).astype(np.uint32)},
        "Velodyne": {"time": after.astype(np.float32)},
        "Livox": {"timestamp": NOW - 15 * MS + after * 1e9},
    }.get(driver, {})
    scanned = capture(scan_while_driving(yard, after - 0.015), NOW - 15 * MS, **columns)
    settings = Settings(depth_pose="" if tracked == "both" else yard.mount_text)
    if tracked == "both":
        rig.link("optical", "lidar", yard.mount_text)
    assert wrong_share(yard, rig.stream.read(scanned, settings).metres) > 0.5
    for step in range(-150, 150, 10):
        pose = Pose.parse(drive(step / 1000))
        child, pose = ("lidar", pose.after(Pose.parse(yard.mount_text))) if tracked == "lidar" else ("optical", pose)
        rig.link("odom", child, pose.text(), NOW + step * MS)
    assert wrong_share(yard, rig.stream.read(scanned, settings).metres) == 0


def test_odometry_that_has_stopped_gives_a_warning_and_unmoved_points(rig, yard, capture):
    rig.link("optical", "lidar", yard.mount_text)
    rig.link("odom", "optical", drive(-2), NOW - 2000 * MS)
    frame = rig.stream.read(capture(stamp=NOW - MS), Settings())
    assert "not moved to the picture's time" in frame.warning
    assert_array_equal(frame.metres, yard.sparse())


def test_a_sparse_scan_is_not_blind_and_far_readings_keep_a_lidar_s_noise(rig, yard, capture):
    scanned, settings = capture(yard.scan()[::7], NOW - 9 * MS), Settings(depth_pose=yard.mount_text)
    frame = rig.stream.read(scanned, settings)
    assert np.mean(frame.metres > 0) < Settings.min_valid_fraction
    assert frame.settings.completer_options().noise == (0.02, 0)
    assert rig.stream.read(scanned, replace(settings, noise_floor=0.05)).settings.completer_options().noise == (0.05, 0)
    found = rig.outputs(scanned, "depth", "camera_info", depth_pose=yard.mount_text)
    assert np.median(np.abs(found["depth"] / yard.truth - 1)[70:170]) < 0.03
    assert (stamp_of(found["camera_info"]), found["camera_info"].header.frame_id) == (NOW, "optical")


def test_a_lidar_that_faces_away_is_blind(rig, capture):
    frame = rig.stream.read(capture(), Settings(depth_pose="0 0 0 0.5 0.5 0.5 0.5"))
    assert "too few of the lidar's points" in rig.stream.update(frame, *rig.stream.infer([frame])).blindness


def test_a_scan_pairs_with_the_nearest_picture_even_if_one_was_lost(rig, yard, capture):
    pairs = []
    pairer = Pairer(lambda colour, cloud: pairs.append((stamp_of(cloud) // MS, stamp_of(colour) // MS)))
    for stamp in (1000, 1033, 1066, 1100, 1133, 1166, 1233, 1266):
        pairer.add_colour(rig.image(yard.rgb[:1], stamp=stamp * MS))
        if stamp % 100 == 66:
            pairer.add_depth(capture(stamp=(stamp - 56) * MS).depth)
    assert pairs == [(1010, 1000), (1110, 1100), (1210, 1233)]

import math
import threading
import time

import numpy as np
import pytest

from ntrans_ros.stream.intake import Capture, Intake
from ntrans_ros.stream.poses import PATIENCE, NoPoseError, PoseGapError, Poses, tf_topics
from ntrans_ros.stream.settings import Settings

S = 10**9


def at(rig, stamp, received=None, **fields):
    image = rig.image(np.zeros((2, 2), np.uint16), stamp=int(stamp))
    return Capture(image, image, received=int(stamp if received is None else received), **fields)


def pose(x, degrees=0):
    return f"{x} 0 0 0 0 {math.sin(math.radians(degrees) / 2)} {math.cos(math.radians(degrees) / 2)}"


def x_of(rig, capture, **options):
    return rig.poses.find("odom", "base", capture, **options).translation[0]


def test_static_transforms_are_chained_both_ways_and_a_loop_ends(rig):
    for parent, child, x in [("base", "a", 1), ("/a", "b", 2), ("base", "c", 0.5), ("x", "y", 1), ("y", "x", 1)]:
        rig.link(parent, child, pose(x))
    rig.link("base", "c", "nan 0 0 0 0 0 1")
    assert rig.poses.find("c", "/b", at(rig, 0)).translation.tolist() == [2.5, 0, 0]
    assert rig.poses.fixed("b", "base").translation.tolist() == [-3, 0, 0]
    with pytest.raises(NoPoseError, match="does not link 'x' to 'b'"):
        rig.poses.find("x", "b", at(rig, 0))


def test_a_moving_frame_is_interpolated_the_short_way_round_and_never_extrapolated(rig):
    rig.link("odom", "base", pose(4, -150), 2 * S)
    rig.link("odom", "base", pose(0, 170), 16 * S // 10, received=2 * S)  # out of order
    found = rig.poses.find("odom", "base", at(rig, 1.9 * S))
    assert found.translation[0] == pytest.approx(3)
    assert math.degrees(math.atan2(found.rotation[1, 0], found.rotation[0, 0])) == pytest.approx(-160, abs=0.01)
    assert x_of(rig, at(rig, 0, 3 * S)) == 4  # an image without a stamp takes the newest
    assert rig.poses.fixed("odom", "base") is None
    for stamp, cause in ((2.25 * S, "is late: .* 0.250 s"), (S, "begins 0.600 s after")):
        with pytest.raises(PoseGapError, match=cause):
            x_of(rig, at(rig, stamp))


def test_what_came_before_a_jump_back_is_void_after_it(rig):
    for second in range(1, 6):
        rig.link("odom", "base", pose(1), second * S)
    captures, now = [], 5 * S
    intake = Intake(captures.append, lambda: now)
    for stamp, now in ((5 * S, 5 * S), (2 * S, 6 * S)):  # noqa: B007
        intake.pairer.add_colour(at(rig, stamp).colour)
        intake.pairer.add_depth(at(rig, stamp).depth)
    before, after = captures
    with pytest.raises(PoseGapError, match="jumped back"):
        x_of(rig, after)
    rig.link("odom", "base", pose(2), 2 * S, received=6 * S)
    with pytest.raises(PoseGapError, match="late"):  # though this stamp did come, just before the jump
        x_of(rig, after._replace(depth=at(rig, 5 * S).depth))
    for second in range(3, 7):
        rig.link("odom", "base", pose(2), second * S, received=(second + 4) * S)
    assert (x_of(rig, before), x_of(rig, after)) == (1, 2)


def test_live_poses_wait_for_a_late_transform_but_only_briefly_and_only_if_asked(rig):
    rig.poses = Poses(live=True)
    now = time.monotonic_ns()
    rig.link("odom", "base", pose(0), S, received=now)
    with pytest.raises(PoseGapError):
        x_of(rig, at(rig, 2 * S, now + 5 * S), wait=False)
    with pytest.raises(PoseGapError):
        x_of(rig, at(rig, 2 * S, now - PATIENCE))
    threading.Timer(0.05, rig.link, ("odom", "base", pose(2), 3 * S), {"received": now}).start()
    assert x_of(rig, at(rig, 2 * S, now + 5 * S)) == 1


def test_live_poses_forget(rig):
    rig.poses = Poses(live=True)
    for second in range(1, 60):
        rig.link("odom", "base", pose(second), second * S)
    assert x_of(rig, at(rig, 55 * S), wait=False) == 55
    with pytest.raises(PoseGapError, match="begins"):
        x_of(rig, at(rig, 5 * S), wait=False)


def test_the_innermost_namespace_counts(rig):
    names = ["/tf", "/robot1/tf", "/robot1/tf_static", "/robot10/tf", "/robot1/other"]
    assert tf_topics(names, ["/robot1/camera/image"]) == {"/tf": 0, "/robot1/tf": 1, "/robot1/tf_static": 1}
    for rank in (0, 1, 0):
        rig.link("odom", "base", pose(rank), rank=rank)
    assert x_of(rig, at(rig, S)) == 1


def test_camera_pose_is_chained_to_the_moving_base(rig, small):
    rig.link("odom", "base_link", pose(3), S)
    frame = rig.stream.read(rig.capture(*small, stamp=S), Settings(camera_pose=rig.LEVEL))
    assert frame.pose_in("odom").translation.tolist() == [3, 0, 0.5]

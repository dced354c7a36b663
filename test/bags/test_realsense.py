"""Recordings by the RealSense SDK."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ntrans_ros import NTransError
from ntrans_ros.bags.reader import open_bag
from ntrans_ros.bags.realsense import _parse_extrinsics, with_sdk_calibration
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.stream.settings import Settings

DEPTH, COLOUR = "/device_0/sensor_0/Depth_0", "/device_0/sensor_1/Color_0"
UNIT = "/device_0/sensor_0/option/Depth_Units/value"
SAME_PLACE = "rotation=1,0,0,0,1,0,0,0,1;translation=0,0,0"


@pytest.fixture
def db3(recorder, tmp_path):
    """A wall at 4,000 steps, laid out as the SDK lays out a .db3."""

    def record(*units, colour_extrinsics=SAME_PLACE):
        recording = recorder()
        texts = [(f"{DEPTH}/tf/ref_1", SAME_PLACE), (f"{COLOUR}/tf/ref_1", colour_extrinsics)]
        for topic, text in [*texts, *((UNIT, unit) for unit in units)]:
            recording.add(topic, 0, recording.message("std_msgs/msg/String", data=text))
        for stream, frame in ((DEPTH, "Depth"), (COLOUR, "Color")):
            recording.info(f"{stream}/image/camera_info", 0, (120, 160), frame=frame)
        recording.image(f"{DEPTH}/image/data", 1, np.full((120, 160), 4000, "u2"), "/compressedDepth", "Depth")
        recording.image(f"{COLOUR}/image/data", 1, np.full((120, 160, 3), 128, "u1"), "/compressed", "Color")
        return recording.save(tmp_path / "in") / "in.db3"

    return record


def test_a_db3_s_depth_unit_is_used(db3, process):
    assert_allclose(np.median(process(db3("0.000100")).pixels()), 0.4, rtol=0.01)


def test_a_db3_s_extrinsics_are_used(db3):
    source = db3("0.001000", colour_extrinsics="rotation=0,1,0,-1,0,0,0,0,1;translation=0.015,0.002,0.003")
    with open_bag(source) as bag:
        settings = with_sdk_calibration(Settings(), bag, f"{COLOUR}/image/data/compressed", f"{DEPTH}/image/data")
    assert_allclose(
        Pose.parse(settings.depth_pose).apply(np.array([[1], [0], [0]])).ravel(), [0.015, 1.002, 0.003], 1e-4
    )


def test_a_unit_that_changes_is_refused_until_it_is_given(db3, refused, process, tmp_path):
    source = db3("0.001000", "0.000100")
    assert "depth unit changes" in refused("bag", source, tmp_path / "out")
    assert_allclose(np.median(process(source, "-p", "depth_scale:=2000").pixels()), 2, rtol=0.01)


@given(st.integers(0, len(SAME_PLACE)), st.sampled_from(["", ",", ";", "=", "x", "9", "nan", "e99"]))
def test_extrinsics_are_a_rigid_motion_or_refused(place, insertion):
    try:
        pose = _parse_extrinsics(SAME_PLACE[:place] + insertion + SAME_PLACE[place + 1 :])
    except NTransError:
        return
    assert_allclose(pose.rotation, np.eye(3))
    assert np.isfinite(pose.translation).all()


def test_a_ros1_recording_s_calibration_is_used(real_data, process, refused, tmp_path):
    source = next((real_data / "bags" / "realsense-single-frame").glob("*.bag"))
    assert "slop" in refused("bag", source, tmp_path / "out")  # its two streams are 0.1 s apart
    (found,) = process(source, "-p", "slop:=0.11").pixels()
    recorded = "depth_pose:=0.01431131 0.00060231 0.0006108 -0.0000532 0.00646343 0.00515485 0.99996585"
    (given,) = process(source, "-p", "slop:=0.11", "-p", recorded, out="given").pixels()
    assert np.isclose(found, given, rtol=0.01).mean() > 0.99  # the rounded pose moves a few readings by a pixel

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ntrans_ros import Camera, NTransError
from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.geometry.registration import register
from ntrans_ros.stream.settings import Settings

GREY = np.full((120, 160, 3), 190, np.uint8)
STEP = np.tile(np.float32([4] * 130 + [2] * 30), (120, 1))
TWO = ("optical", "range")


def lens(focal_length, *distortion):
    return Camera(focal_length, focal_length, 79.5, 59.5, distortion)


def read(rig, capture, **settings):
    return rig.stream.read(capture, Settings(**settings)).metres


@pytest.mark.parametrize(
    ("frame", "depth_camera", "offset", "column"),
    [
        pytest.param("optical", lens(201), None, 130, id="aligned"),
        pytest.param("range", lens(200), None, 130, id="one calibration, and no transform"),
        pytest.param("optical", lens(160), None, 142, id="another focal length"),
        pytest.param("optical", lens(195), None, 131, id="a slightly other focal length"),
        pytest.param("optical", lens(200, -0.6, 0, 0, 0), None, 132, id="another distortion"),
        pytest.param("range", lens(200), 0.1, 140, id="a like lens beside it"),
        pytest.param("range", lens(160), 0.1, 152, id="another camera"),
    ],
)
def test_every_difference_between_the_lenses_counts(rig, frame, depth_camera, offset, column):
    if offset:
        rig.link("optical", "range", f"{offset} 0 0 0 0 0 1")
    metres = read(rig, rig.capture(GREY, STEP, lens(200), depth_camera, frames=("optical", frame)))
    assert np.argmax(metres[60] == 2) == pytest.approx(column, abs=1)
    assert np.array_equal(metres, STEP) == (column == 130)


def test_a_stale_camera_info_stops_only_depth_that_needs_it(rig):
    stale = rig.info(Camera(50, 50, 40, 30), (60, 80))
    assert_array_equal(read(rig, rig.capture(GREY, STEP, lens(200))._replace(depth_info=stale)), STEP)
    with pytest.raises(NTransError, match="80x60"):
        read(rig, rig.capture(GREY, STEP, lens(200), frames=TWO)._replace(depth_info=stale))


def test_rectified_depth_with_the_colour_s_calibration_is_not_warped(rig):
    capture = rig.capture(GREY, STEP, *[lens(172, -0.3, 0.1, 0, 0, 0)] * 2)
    for info in (capture.colour_info, capture.depth_info):
        info.p[0] = info.p[5] = 150.0
    assert_array_equal(read(rig, capture, rectified=True), STEP)


def test_without_a_calibration_the_pictures_decide(rig, small):
    rgb, depth = small
    wider = cv2.warpAffine(depth, cv2.getRotationMatrix2D((80, 60), 0, 0.7), (160, 120), flags=cv2.INTER_NEAREST)
    for pair in ((GREY, STEP), (rgb, wider), (rgb, np.roll(depth, 6, axis=1))):
        with pytest.raises(NTransError, match="pictures do not show"):
            read(rig, rig.capture(*pair, frames=TWO))
    assert_array_equal(read(rig, rig.capture(GREY, STEP, frames=TWO), depth_pose="0 0 0 0 0 0 1"), STEP)


def test_depth_that_was_seen_to_be_aligned_stays_so_before_a_blank_wall(rig, small):
    assert_array_equal(read(rig, rig.capture(*small, frames=TWO)), to_metres(small[1]))
    assert_array_equal(read(rig, rig.capture(GREY, STEP, frames=TWO)), STEP)


@pytest.mark.parametrize("aligned", [True, False])
def test_the_pictures_tell_aligned_depth_in_its_sensor_s_frame_from_a_like_lens(rig, small, aligned):
    rgb, metres, pose = small[0], to_metres(small[1]), "0.1 0 0 0 0 0 1"
    rig.link(*TWO, pose)
    sent = metres if aligned else register(metres, lens(250), lens(250), Pose.parse(pose).inverse(), (120, 160))
    found = read(rig, rig.capture(rgb, sent, lens(250), lens(250), frames=TWO))
    both = (found > 0) & (metres > 0)
    assert np.array_equal(found, sent) == aligned
    assert np.mean(np.abs(found - metres)[both] < 0.1) > 0.9


@pytest.mark.parametrize("infinity", [-np.inf, np.inf])
def test_registration_keeps_infinities(rig, infinity):
    depth = np.full((120, 160), 3, np.float32)
    depth[45:75, 100:122] = infinity
    rig.link(*TWO, "0.015 0 0 0 0 0 1")
    found = rig.outputs(rig.capture(GREY, depth, lens(150), lens(105), frames=TWO), "depth")["depth"]
    assert found[60, 125] == infinity
    assert found[60, 40] == pytest.approx(3, rel=0.02)

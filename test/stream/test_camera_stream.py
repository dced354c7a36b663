import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ntrans_ros import Camera, NTransError
from ntrans_ros.geometry.depth import to_metres, to_uint16
from ntrans_ros.inference.options import Options
from ntrans_ros.stream.outputs import OUTPUTS, REMOVED_TOPICS, TOPICS

CAMERA = Camera(130, 130, 80, 60)
GREY = np.full((120, 160, 3), 190, np.uint8)


def test_a_frame_gives_every_topic_and_one_with_a_mask_only_the_removed_ones(rig, small):
    capture = rig.capture(*small, CAMERA)
    assert list(rig.outputs(capture, *OUTPUTS, camera_pose=rig.LEVEL)) == TOPICS
    mask = np.zeros((120, 160), np.uint8)
    mask[40:80, 60:100] = 1
    assert list(rig.outputs(capture._replace(mask=rig.image(mask)), *OUTPUTS)) == REMOVED_TOPICS


@pytest.mark.parametrize("encoding", ["32FC1", "16UC1"])
def test_trusted_depth_is_empty_where_sigma_is_too_large(rig, completer, small, encoding):
    plain = completer.complete(*small)
    limit = float(np.median(plain.uncertainty / plain.depth))
    expected = completer.with_options(Options(max_relative_uncertainty=limit)).complete(*small)
    assert 0.3 < expected.trusted.mean() < 0.7
    names = "trusted/depth", "trusted/camera_info"
    found = rig.outputs(rig.capture(*small, CAMERA), *names, max_relative_uncertainty=limit, output_encoding=encoding)
    if encoding == "16UC1":
        assert_array_equal(found["trusted/depth"], to_uint16(expected.depth) * expected.trusted)
    else:
        assert_array_equal(found["trusted/depth"], np.where(expected.trusted, expected.depth, np.nan))
    assert found["trusted/camera_info"].k[0] == 130


def test_a_covered_lens_with_a_few_very_near_strays_is_blind_and_not_refused(rig):
    depth = np.zeros((120, 160), np.uint16)
    depth[::20, ::20] = 30
    assert np.isnan(rig.outputs(rig.capture(GREY, depth), "depth")["depth"]).all()


def test_keep_measured_passes_readings_through(rig, small):
    depth, measured = rig.outputs(rig.capture(*small), "depth", keep_measured=True)["depth"], small[1] > 0
    assert_array_equal(depth[measured], to_metres(small[1])[measured])


def test_a_pole_before_open_air_is_an_obstacle(rig):
    depth = np.full((120, 160), np.inf, np.float32)
    depth[:, 79:82] = 1
    found = rig.outputs(rig.capture(GREY, depth, CAMERA), "depth", "obstacles")
    assert found["depth"][60, 80] == pytest.approx(1, rel=0.03)
    assert found["depth"][60, 20] == np.inf
    assert len(found["obstacles"]) > 5


def test_open_air_clears_to_the_range_and_too_near_says_nothing(rig):
    depth = np.full((120, 160), np.inf, np.float32)
    found = rig.outputs(rig.capture(GREY, depth, CAMERA), "free_space", "obstacles", max_range=4.0)
    assert (len(found["obstacles"]), len(found["free_space"]) > 500) == (0, True)
    assert found["free_space"][:, 2] == pytest.approx(4)
    assert list(rig.outputs(rig.capture(GREY, -depth, CAMERA), "depth", "free_space", "obstacles")) == ["depth"]


def test_images_in_an_x_forward_frame_give_a_scan_and_clouds_in_that_frame(rig):
    rig.link("base_link", "camera_link", "0 0 0.5 0 0 0 1")
    capture = rig.capture(GREY, np.full((120, 160), 2, np.float32), CAMERA, frames=("camera_link",) * 2)
    found = rig.outputs(capture, "scan", "points", "obstacles")
    assert found["scan"].ranges[360] == pytest.approx(2, abs=0.1)
    assert found["obstacles"][:, 0] == pytest.approx(2, abs=0.1)
    assert found["points"][0] == pytest.approx([2, 2 * 80 / 130, 2 * 60 / 130], abs=0.1)  # up and to the left


def test_a_link_that_is_optical_is_left_alone_and_a_moving_one_that_seems_not_is_named(rig):
    wall = np.full((120, 160), 2, np.float32)
    rig.link("base_link", "rgb_camera_link", rig.LEVEL)
    found = rig.outputs(rig.capture(GREY, wall, CAMERA, frames=("rgb_camera_link",) * 2), "scan")
    assert found["scan"].ranges[360] == pytest.approx(2, abs=0.1)
    rig.link("base_link", "head", "0 0 0.5 0 0 0 1", stamp=5)
    with pytest.raises(NTransError, match="no optical frame"):
        rig.outputs(rig.capture(GREY, wall, CAMERA, frames=("head",) * 2, stamp=5), "scan")


def test_a_bad_frame_is_refused_with_its_cause(rig, small):
    rgb, raw = small
    short = rig.capture(rgb, raw)
    short.depth.height += 1
    for capture, cause in [
        (short, "too few"),
        (rig.capture(rgb, raw.astype(np.float32)), "median depth is 2"),
        (rig.capture(rgb, raw // 1000), "median depth is 0.002"),
    ]:
        with pytest.raises(NTransError, match=cause):
            rig.outputs(capture, "depth")

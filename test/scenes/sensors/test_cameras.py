from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.random import default_rng

from ntrans_ros.scenes.layout import Finish
from ntrans_ros.scenes.sensors import faults
from ntrans_ros.scenes.sensors.cameras import KINDS, draw_camera, random_camera, typical_device
from ntrans_ros.scenes.sensors.lidar import Lidar
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.scenes.sensors.stereo import StereoCamera, match_pair
from ntrans_ros.scenes.sensors.structured import StructuredLightCamera
from ntrans_ros.scenes.sensors.tof import TofCamera

BOX, MIDDLE = np.s_[40:80, 70:110], np.s_[48:72, 78:102]


def box_before_wall(finish=None):
    """A box at 1 m before a wall at 2 m."""
    depth = np.full((120, 160), 2, np.float32)
    depth[BOX] = 1
    rgb = cv2.blur(default_rng(0).integers(40, 255, (120, 160, 3), np.uint8), (2, 2))
    if finish is None:
        return Shot(rgb, depth, 300)
    return Shot(rgb, depth, 300, np.where(depth == 1, finish, Finish.MATT), np.full_like(depth, 2))


SHOT = box_before_wall()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**9), st.sampled_from(KINDS), st.sampled_from([0, 0.3, 1]), st.sampled_from([0.2, 1, 30]))
def test_any_camera_gives_repeatable_depth_and_leaves_the_shot_alone(seed, kind, unknown, scale):
    depth = (SHOT.depth * np.float32(scale) * (default_rng(seed).random((120, 160)) >= unknown))[:97, :131]
    depth.flags.writeable = False
    shot = Shot(SHOT.rgb[:97, :131], depth, np.float64(150))
    raw = random_camera(shot, default_rng(seed), kind)
    assert (raw.shape, raw.dtype) == (depth.shape, np.float32)
    assert np.isfinite(raw).all() and raw.min() >= 0
    assert np.array_equal(raw, random_camera(shot, default_rng(seed), kind))


@pytest.mark.parametrize("kind", KINDS)
def test_a_typical_device_is_mostly_right_with_fresh_noise_in_each_frame(kind):
    camera, random = typical_device(kind), default_rng(0)
    raw = camera(SHOT, random)
    assert (raw > 0).mean() > (0.01 if kind == "lidar" else 0.7)
    assert np.median(np.abs(raw / SHOT.depth - 1)[raw > 0]) < 0.03
    assert np.median(raw[MIDDLE][raw[MIDDLE] > 0]) == pytest.approx(1, abs=0.02)
    assert not np.array_equal(raw, camera(SHOT, random))


def test_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match=r"'sonar'.*stereo"):
        draw_camera(default_rng(0), "sonar")


@pytest.mark.parametrize("mirrored", [False, True])
def test_stereo_fails_on_the_side_that_the_second_lens_cannot_see(mirrored):
    raw = StereoCamera(baseline=0.08, mirrored=mirrored)(SHOT, default_rng(0))
    bad = np.abs(raw - SHOT.depth)[45:75] > 0.1
    left, right = bad[:, 59:67].mean(), bad[:, 113:121].mean()
    hidden, seen = (right, left) if mirrored else (left, right)
    assert hidden > 0.5 > 0.2 > seen


@pytest.mark.parametrize("seed", range(8))
def test_any_matcher_finds_a_plain_shift(seed):
    disparity = match_pair(SHOT.rgb, np.roll(SHOT.rgb, -10, axis=1), 20, default_rng(seed))
    assert np.median(disparity[:, 40:]) == pytest.approx(10, abs=0.2)


def test_a_real_right_view_is_matched_and_scaled_to_the_truth():
    right = np.roll(SHOT.rgb, -8, axis=1)
    right[40:80, 50:90] = SHOT.rgb[BOX]
    raw = StereoCamera()(SHOT._replace(right=right), default_rng(0))
    assert raw.dtype == np.float32
    assert [np.median(raw[MIDDLE]), np.median(raw[:30])] == pytest.approx([1, 2], abs=0.03)


def test_tof_mixes_the_sides_of_an_edge_unless_the_driver_drops_them():
    mixed, filtered = (TofCamera(pixel_size=3, largest_step=step)(SHOT, default_rng(0)) for step in (0, 0.08))
    assert np.count_nonzero(np.abs(mixed - 1.5) < 0.4) > 100
    assert np.count_nonzero(np.abs(filtered - 1.5) < 0.4) == 0


def test_structured_light_fattens_near_things_and_makes_waves_of_the_height_asked_for():
    camera = StructuredLightCamera(waves=((8, 0.01),), step=0, fattening=3, raggedness=0, least_facing=0)
    raw = camera(SHOT, default_rng(0))
    assert np.count_nonzero(np.abs(raw[60] - 1) < 0.1) == 40 + 2 * 3
    assert raw[:30].std() / 2 == pytest.approx(0.01, rel=0.3)


@pytest.mark.parametrize(
    ("above", "offset", "strip"),
    [(True, 0.1, np.s_[:15]), (True, -0.1, np.s_[25:]), (False, 0.1, np.s_[:, 25:]), (False, -0.1, np.s_[:, :15])],
)
def test_lidar_puts_the_wall_on_the_box_on_its_own_side(above, offset, strip):
    raw = Lidar(rings=0, points=40000, above=above, offset=offset)(SHOT, default_rng(0))
    seen_through = raw[BOX] > 1.5
    assert seen_through.sum() == seen_through[strip].sum() > 20


@pytest.mark.parametrize(("finish", "reading"), [(Finish.GLASS, 2), (Finish.MIRROR, 2), (Finish.DARK, 0)])
def test_finishes_fool_a_camera(finish, reading):
    raw = replace(typical_device("tof"), glossy_hole_share=0)(box_before_wall(finish), default_rng(0))
    assert np.median(raw[MIDDLE]) == pytest.approx(reading, abs=0.05)


def test_false_reflections_are_too_far_or_missing():
    raw = faults.with_false_reflections(SHOT.depth, SHOT.grey(), default_rng(1))
    changed = (raw != SHOT.depth) & (raw > 0)
    assert changed.any()
    assert np.median((raw / SHOT.depth)[changed]) > 1.05


def test_strays_stay_within_their_mask():
    raw = faults.with_strays(np.zeros_like(SHOT.depth), SHOT.depth == 1, 20, 1, default_rng(0))
    assert np.count_nonzero(raw) == np.count_nonzero(raw[BOX]) > 0


def test_depth_moves_out_of_line():
    assert np.array_equal(faults.out_of_line(SHOT.depth, (3, 1), 0)[1:, 3:], SHOT.depth[:-1, :-3])

"""What the shipped weights do with wrong, noisy and sound readings."""

import cv2
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

from ntrans_ros.geometry.depth import in_mid_air, to_metres
from ntrans_ros.inference.options import Options
from ntrans_ros.scenes.render import random_scene


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def wall(random):
    """A slanted, lightly textured wall about 2 m away."""
    rgb = cv2.resize(random.integers(150, 190, (30, 40, 3), dtype=np.uint8), (640, 480))
    return rgb, np.tile(1 / np.linspace(0.55, 0.45, 640, dtype=np.float32), (480, 1))


@pytest.fixture
def speckled(wall, random):
    wrong = cv2.dilate((random.random((480, 640)) < 1e-4).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return np.where(wrong, np.float32(0.8), wall[1]), wrong


def test_wrong_readings_are_replaced_and_named(completer, wall, speckled):
    depth, wrong = speckled
    result = completer.complete(wall[0], depth)
    assert result.measured.all()
    assert result.corrected[wrong].mean() > 0.9
    assert result.corrected[~wrong].mean() < 1e-4
    assert np.median(np.abs(result.depth - wall[1])[wrong]) < 0.01


def test_keep_measured_passes_readings_through_and_sigma_tells_the_doubted(completer, wall, speckled):
    depth, wrong = speckled
    result = completer.with_options(Options(keep_measured=True)).complete(wall[0], depth)
    assert_array_equal(result.depth, depth)
    assert not result.corrected.any()
    assert result.trusted[wrong].mean() < 0.05
    assert result.trusted[~wrong].mean() > 0.99


def test_clean_depth_comes_through_almost_untouched(completer, photo):
    rgb, raw, _ = photo
    change = np.abs(completer.complete(rgb, raw).depth[raw > 0] / to_metres(raw)[raw > 0] - 1)
    assert change.mean() < 0.003


def test_noise_is_smoothed_and_an_edge_is_not(completer, wall, random):
    rgb, truth = wall
    rgb[150:330, 200:401], truth[150:330, 200:401] = (160, 60, 40), 1.5
    noisy = truth * (1 + 0.008 * cv2.resize(random.standard_normal((160, 213), np.float32), (640, 480)))
    error = np.abs(completer.complete(rgb, noisy).depth / truth - 1)
    assert error.mean() < 0.5 * np.abs(noisy / truth - 1).mean()
    assert (error > 0.03).sum() < 50


def test_fine_grain_does_not_roughen_a_wall(completer, wall, random):
    rgb, truth = wall
    grainy = truth * (1 + 0.001 * random.standard_normal(truth.shape, np.float32))
    before, after = (np.abs(np.diff(depth - truth)).mean() for depth in (grainy, completer.complete(rgb, grainy).depth))
    assert after < 0.2 * before


@pytest.mark.parametrize("width", [3, 5])
@pytest.mark.parametrize("slant", [0, 0.3, 5])
def test_a_thin_thing_is_no_wrong_reading(completer, wall, width, slant):
    rgb, depth = wall
    rows, columns = np.mgrid[:480, :640]
    across = (columns - 301 + slant * (rows - 240)) / np.hypot(1, slant)
    thing = (across >= 0) & (across < width)
    rgb[thing], depth[thing] = 50, 1.2
    assert (np.abs(completer.complete(rgb, depth).depth[thing] - 1.2) < 0.04).mean() > 0.9


@pytest.mark.parametrize("level", [0, 190])
@pytest.mark.parametrize("scale", [1, 4])
def test_a_cleanly_measured_box_stays_whole_when_the_picture_does_not_show_it(completer, level, scale):
    depth = np.full((120 * scale, 160 * scale), 3, np.float32)
    depth[40 * scale : 85 * scale, 95 * scale : 125 * scale] = 1
    result = completer.complete(np.full((*depth.shape, 3), level, np.uint8), depth)
    assert result.corrected[depth == 1].mean() < 0.01


def test_stray_readings_make_no_trusted_surface(completer, wall, random):
    rgb, depth = wall
    depth[:200] = 0
    depth[random.integers(170, size=80), random.integers(640, size=80)] = 0.7
    result = completer.complete(rgb, depth)
    assert (result.trusted & (result.depth < 1.2)).sum() < 200


def test_coarse_depth_of_rendered_rooms_is_enlarged_better_than_by_repeating_it(completer):
    ratios = []
    for seed in range(3):
        shot = random_scene(10**9 + seed, (512, 384), torch.device("cpu")).shot()
        result = completer.complete(shot.rgb, shot.depth[2::4, 2::4])
        ours, repeated = (np.abs(depth / shot.depth - 1).mean() for depth in (result.depth, result.raw))
        ratios.append(ours / repeated)
    assert np.mean(ratios) < 0.6


def test_few_pixels_hang_in_mid_air_and_none_of_those_is_trusted(completer, photo):
    result = completer.complete(*photo[:2])
    assert in_mid_air(result.depth).mean() < 0.01
    assert not in_mid_air(result.depth * result.trusted).any()


def test_the_sensors_noise_is_a_floor(completer, wall):
    result = completer.with_options(Options(noise=(0.01, 0.02))).complete(*wall)
    np.testing.assert_allclose(result.uncertainty, 0.01 + 0.02 * wall[1] ** 2, rtol=0.05)

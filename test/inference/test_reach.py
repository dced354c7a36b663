from dataclasses import replace

import numpy as np
import pytest

from ntrans_ros.inference.reach import doubt_unreached, is_scanned, widen_for_scan


def doubted(raw):
    depth = np.full(raw.shape, 3, np.float32)
    sigma = depth / 100
    if is_scanned(raw, np.count_nonzero(raw)):
        doubt_unreached(sigma, depth, raw.astype(np.float32))
    return sigma >= depth


@pytest.mark.parametrize(("shape", "step"), [((480, 640), 18), ((188, 620), 3), ((721, 1283), 36)])
def test_only_the_band_of_the_rings_is_reached(shape, step):
    raw, top, bottom = np.zeros(shape), shape[0] // 4, shape[0] * 3 // 4
    raw[top:bottom:step, :: 1 if step == 3 else 2] = 3
    found = doubted(raw)
    assert found[: top - step].all()
    assert found[bottom + step :].all()
    assert not found[top : bottom - step].any()


def test_the_sky_between_two_houses_is_not_reached():
    raw = np.zeros((480, 640))
    raw[::10, ::2] = 3
    raw[:200, 200:400] = 0
    assert doubted(raw)[:190, 210:390].all()


def test_500_scattered_points_reach_the_whole_picture():
    shares = []
    for seed in range(20):
        raw = np.zeros((228, 304))
        raw.flat[np.random.default_rng(seed).choice(raw.size, 500, replace=False)] = 3
        shares.append(doubted(raw).mean())
    assert np.mean(shares) < 0.002


@pytest.mark.parametrize("rows", [100, 300])
def test_a_depth_camera_s_holes_are_left_to_the_network(rows):
    raw = np.zeros((480, 640))
    raw[:rows] = 3
    assert not doubted(raw).any()


@pytest.mark.parametrize(("width", "reach"), [(640, 1), (1280, 2)])
def test_a_scan_s_sigma_holds_its_noise_and_covers_an_edge_that_is_a_little_off(width, reach):
    depth = np.full((40, width), 2, np.float32)
    depth[:, 100:] = 5
    sigma = np.full_like(depth, 0.015)
    widen_for_scan(sigma, depth, 0.02)
    at_edge = np.arange(100 - reach, 100 + reach)
    assert (2 * sigma[:, at_edge] >= 3).all()
    assert np.delete(sigma, at_edge, axis=1) == pytest.approx(0.025)


def test_no_pixel_between_the_beams_is_surer_than_a_beam(completer):
    raw, rgb = np.zeros((240, 320), np.float32), np.full((240, 320, 3), 128, np.uint8)
    raw[::8, ::2] = 1
    lidar = completer.with_options(replace(completer.options, noise=(0.02, 0)))
    assert lidar.complete(rgb, raw).uncertainty.min() >= 0.02

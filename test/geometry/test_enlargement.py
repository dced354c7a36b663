"""Coarse depth at the colour image's size."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros.geometry.enlargement import enlarge_depth


@pytest.mark.parametrize("edge", [19, 20, 21, 22])
@pytest.mark.parametrize("turns", range(4))
def test_an_edge_lands_where_the_colours_is(edge, turns):
    truth = np.rot90(np.tile(np.where(np.arange(48) < edge, np.float32(1), np.float32(3)), (48, 1)), turns).copy()
    rgb = np.where(truth[..., None] == 1, np.uint8([200, 60, 40]), np.uint8([90, 120, 150]))
    assert_allclose(enlarge_depth(truth[2::4, 2::4].copy(), rgb), truth, rtol=1e-5)


def test_a_slope_has_no_steps_and_a_pattern_on_it_leaves_no_trace():
    truth = np.tile(np.linspace(2, 2.2, 64, dtype=np.float32), (48, 1))
    rgb = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
    enlarged = enlarge_depth(cv2.resize(truth, (16, 12), interpolation=cv2.INTER_AREA), rgb)
    assert_allclose(enlarged[:, 2:-2], truth[:, 2:-2], rtol=1e-5)


@given(st.integers(0, 2**31), st.integers(1, 20), st.integers(1, 20), st.floats(1.05, 8))
def test_holes_keep_their_outlines_and_no_pixel_lies_between_two_surfaces(seed, height, width, scale):
    random = np.random.default_rng(seed)
    coarse = random.choice(np.float32([0, 1, 1.5, 4]), (height, width))
    rgb = random.integers(256, size=(round(height * scale), round(width * scale), 3), dtype=np.uint8)
    enlarged = enlarge_depth(coarse, rgb)
    repeated = cv2.resize(coarse, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    assert enlarged.dtype == np.float32
    assert_array_equal(enlarged > 0, repeated > 0)
    assert np.abs(enlarged[..., None] - np.unique(coarse)).min(axis=2).max() < 1e-3

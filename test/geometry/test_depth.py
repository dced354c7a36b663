import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from ntrans_ros import Camera, NTransError
from ntrans_ros.geometry.depth import check_plausible, resize_depth, to_metres, to_uint16


@given(arrays(np.uint16, (3, 4)))
def test_millimetres_survive_a_round_trip(depth):
    assert_array_equal(to_uint16(to_metres(depth)), np.where(depth == 65535, 0, depth))


def test_floats():
    depth = np.array([[1.5, 0, -2, np.nan, np.inf, -np.inf]])
    assert to_metres(depth).tolist() == [[1.5, 0, 0, 0, np.inf, -np.inf]]
    assert to_metres(depth, 1000)[0, 0] == np.float32(0.0015)


def test_what_sixteen_bits_cannot_hold_is_no_reading():
    assert to_uint16(np.array([70, np.inf, -np.inf, np.nan, 1.2346], np.float32)).tolist() == [0, 0, 0, 0, 1235]


def test_shrinking_loses_no_sparse_point():
    depth = np.zeros((40, 40), np.float32)
    depth[0, 0], depth[39, 21] = 1, 2
    assert resize_depth(depth, (10, 10))[[0, 9], [0, 5]].tolist() == [1, 2]


@pytest.mark.parametrize("value", [0.002, 2000])
def test_a_wrong_unit_is_refused_even_when_sparse(value):
    depth = np.zeros((48, 64), np.float32)
    depth[3::9, 3] = value
    with pytest.raises(NTransError, match="depth_scale"):
        check_plausible(depth, "depth_scale")


def test_points_project_back_through_the_distortion():
    camera = Camera(100, 110, 30, 25, (0.1, -0.05, 0.001, 0.002, 0.0))
    point = camera.points(np.full((48, 64), 2, np.float32))[3, 60].astype(float)
    matrix = np.array([[100.0, 0, 30], [0, 110, 25], [0, 0, 1]])
    pixel = cv2.projectPoints(point[None], np.zeros(3), np.zeros(3), matrix, np.array(camera.distortion))[0]
    assert pixel.ravel().tolist() == pytest.approx([60, 3], abs=0.01)

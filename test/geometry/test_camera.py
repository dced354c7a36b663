import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros import Camera, NTransError
from ntrans_ros.geometry.projection import z_buffer

LENSES = {
    "wide": (58, (4.7, 3.2, 0, 0, 0.17, 5.05, 4.8, 0.89)),
    "decentred": (40, (-0.3, 0.1, 0.004, -0.003, 0)),
    "with a pole": (30, (-4.0934, 9.1908, 0.00125, -0.00103, -8.9172, -4.188, 9.5568, -9.3035)),
    "tilted": (35, (0.1, 0, 0.001, 0, 0, 0, 0, 0, 0.002, 0.001, -0.002, 0, 0.03, -0.02)),
    "fisheye": (80, (0.02, -0.01, 0.003, -0.001)),
}


@pytest.mark.parametrize("name", LENSES)
def test_a_lens_agrees_with_opencv_s_forward_model_both_ways(name):
    (degrees, distortion), fisheye = LENSES[name], name == "fisheye"
    radii, turns = np.tan(np.radians(np.linspace(0, degrees, 50))), np.arange(50)
    points = np.stack([radii * np.cos(turns), radii * np.sin(turns), np.ones(50)])
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    matrix = np.array([[126, 0, 128], [0, 120, 100], [0, 0, 1.0]])
    pixels = project(points.T[:, None].copy(), np.zeros(3), np.zeros(3), matrix, np.array(distortion))[0][:, 0].T
    camera = Camera(126, 120, 128, 100, distortion, fisheye)
    assert_allclose(camera.pixels(2 * points), pixels, atol=0.01)
    assert_allclose(camera.directions(pixels), points[:2], atol=2e-4)


def test_a_point_behind_the_lens_or_beyond_its_fold_lands_nowhere():
    camera = Camera(100, 100, 80, 60, (-0.3, 0, 0, 0))
    assert np.isnan(camera.pixels(np.array([[0, 1.8], [0, 0], [-1, 1.0]]))).all()
    assert np.isfinite(camera.rays((120, 160))).all()


def test_points_refuse_the_calibration_of_another_size():
    with pytest.raises(NTransError, match="another size"):
        Camera(525, 525, 320, 240).points(np.ones((120, 160), np.float32))


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 2), st.integers(1, 50)), max_size=40))
def test_the_z_buffer_keeps_each_pixel_s_nearest_point(points):
    expected = np.zeros((2, 3))
    for column, row, z in sorted(points, key=lambda point: -point[2]):
        if 0 <= column < 3 and 0 <= row < 2:
            expected[row, column] = z
    columns = np.array(points, float).reshape(-1, 3).T
    assert_array_equal(z_buffer(columns[:2], columns[2], (2, 3)), expected)

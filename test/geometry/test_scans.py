import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros import Camera, NTransError
from ntrans_ros.geometry.beams import beam_spacing
from ntrans_ros.geometry.projection import z_buffer


def plain(camera, points, shape):
    return z_buffer(camera.pixels(points.T), points[:, 2], shape)


@pytest.mark.parametrize("scatter", [False, True])
@pytest.mark.parametrize("place", [(0.2, 0, 0), (-0.5, 0, 0), (0, -0.3, 0)])
def test_points_behind_the_foreground_go_and_the_rest_stay(yard, place, scatter):
    points = yard.cast(np.array(place), yard.beams(scatter))
    every, ours = plain(yard.camera, points, yard.shape), yard.camera.project(points, yard.shape)
    # Between a thing's edge and its outermost return, nothing shows where that edge is.
    well_inside = cv2.erode((yard.truth == 1.5).view(np.uint8), np.ones((21, 21 if scatter else 5), np.uint8)) > 0
    well_inside[180:] = False  # the lowest ring is such an edge too
    assert np.count_nonzero(every[well_inside] > 2) >= 10
    assert np.count_nonzero(ours[well_inside] > 2) <= (0.15 if scatter else 0.01) * np.count_nonzero(
        every[well_inside] > 2
    )
    visible = np.isclose(every, yard.truth)
    assert np.mean(ours[visible] > 0) > 0.99
    pole = every == 2
    assert pole.sum() > 10
    assert_array_equal(ours[pole], 2)


def test_the_wall_beside_a_thin_pole_stays(yard):
    every = plain(yard.camera, yard.cast(yard.mount[:3, 3], yard.beams()), yard.shape)
    beside = (cv2.dilate((yard.truth == 2).view(np.uint8), np.ones((1, 21), np.uint8)) > 0) & (yard.truth == 6)
    assert np.count_nonzero(every[beside]) > 100
    assert np.count_nonzero(yard.sparse()[beside]) >= 0.97 * np.count_nonzero(every[beside])


def test_a_floor_at_a_grazing_angle_and_a_dense_cloud_lose_nothing(yard):
    beams = yard.beams()[yard.beams()[:, 1] > 0]
    for points in (beams * 0.3 / beams[:, 1:2], yard.camera.points(yard.truth.astype(np.float32)).reshape(-1, 3)):
        assert_allclose(yard.camera.project(points, yard.shape), plain(yard.camera, points, yard.shape), rtol=1e-6)


def test_a_large_image_and_a_camera_on_its_side_are_cleaned_too(yard):
    points = yard.cast(np.array([0, -0.3, 0]), yard.beams())[:, [1, 0, 2]]
    camera, shape, box = Camera(1040, 1040, 479.5, 639.5), (1280, 960), np.s_[280:650, 390:600]
    assert plain(camera, points, shape)[box].max() == 6
    assert camera.project(points, shape)[box].max() == 1.5


@pytest.mark.parametrize("spacing", [(1, 1), (9, 2), (2, 18), (30, 3), (8, 8)])
def test_the_spacing_of_a_lattice_is_found(spacing):
    hit = np.zeros((480, 640), np.uint8)
    hit[100 : 400 : spacing[0], :: spacing[1]] = 1
    assert_allclose(beam_spacing(hit), spacing, rtol=0.3)


def test_the_nearest_point_wins_and_what_is_no_return_is_left_out(yard):
    points = [[0, 0, 3], [0, 0, 2], [0, 0, 4], [0, 0, -1], [0, 0, 0], [np.nan, 0, 1], [0, 0, np.inf], [1e30, 0, 1e35]]
    ahead = np.eye(4)
    ahead[2, 3] = 0.25  # where a zero point would be seen
    depth = Camera(260, 260, 160, 120).project(points, (*yard.shape, 3), pose=ahead)
    assert (depth.dtype, np.argwhere(depth).tolist(), depth.max()) == (np.float32, [[120, 160]], 2.25)
    assert not yard.camera.project(np.zeros((0, 3)), yard.shape).any()
    assert not yard.camera.project(np.ma.masked_all((5, 3), int), yard.shape).any()


@pytest.mark.parametrize("lens", [((-0.25, 0.08, 0.001, 0.001, 0), False), ((0.02, -0.01, 0, 0), True)])
def test_a_distorted_camera_gets_its_own_points_back(lens):
    camera = Camera(70, 70, 39.5, 29.5, *lens)
    depth = np.linspace(1, 3, 60 * 80, dtype=np.float32).reshape(60, 80)
    assert_array_equal(camera.project(camera.points(depth), depth.shape), depth)


@given(arrays(np.float64, st.tuples(st.integers(0, 40), st.just(3)), elements=st.floats() | st.floats(-3, 3)))
@pytest.mark.filterwarnings("error")
def test_any_numbers_give_only_depths_that_were_there(points):
    depth = Camera(40, 40, 32, 24).project(points, (48, 64))
    assert set(depth[depth != 0]) <= {np.float32(z) for z in points[:, 2] if 0 < z < 1e5}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"points": np.zeros((5, 2))}, "must be Nx3"),
        ({"points": np.zeros((3, 500))}, "transpose"),
        ({"points": np.broadcast_to(1.0, (4_000_001, 3))}, "at most 4,000,000"),
        ({"shape": (240,)}, "height and width"),
        ({"shape": (9000, 9000)}, "outside the supported"),
        ({"shape": (2400, 3200)}, "cannot belong"),
        ({"pose": np.eye(3)}, "3x4 or 4x4"),
        ({"pose": np.diag([1, 1, -1, 1])}, "must hold a rotation"),
        ({"pose": np.eye(4) + np.eye(4, k=-3)}, "last column"),
    ],
)
def test_a_bad_argument_is_named(yard, arguments, cause):
    with pytest.raises(NTransError, match=cause):
        yard.camera.project(**{"points": np.ones((5, 3)), "shape": yard.shape} | arguments)

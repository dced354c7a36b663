import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros import Camera, NTransError
from ntrans_ros.evaluation.geometry import plane_errors
from ntrans_ros.geometry.camera import typical_camera
from ntrans_ros.geometry.planes import NO_PLANE, segment_planes
from ntrans_ros.removal.hiding import hide_object
from ntrans_ros.scenes.layout import Layout, Shape, Solid, rotation
from ntrans_ros.scenes.render import render

SHAPE = (240, 320)
RAYS = typical_camera(SHAPE).rays(SHAPE).T.reshape(*SHAPE, 3)


def corner(seed, size=(640, 480)):
    """An object before a floor and two walls: colour, noisy depth, a tight mask, the empty room, and the camera."""
    random = np.random.default_rng(seed)
    room = Solid(Shape.ROOM, np.array([0, -1.5, 0]), np.array([2, 1.5, 2]), np.eye(3), 0)
    eye = np.array([2, 0, 2]) - random.uniform([1.5, 0.7, 1.5], [3, 1.4, 3])
    aim = np.array([2, -0.2, 2]) - eye
    view = rotation(y=np.arctan2(aim[0], aim[2]) + random.normal(0, 0.08)) @ rotation(
        x=-np.arctan2(aim[1], np.hypot(*aim[::2]))
    )
    half = random.uniform([0.15, 0.3, 0.15], [0.3, 0.5, 0.3])
    thing = Solid(Shape(1 + seed % 3), (eye + 0.7 * aim) * [1, 0, 1] - [0, half[1], 0], half, rotation(y=seed), 1)
    focal = 0.82 * size[0]
    full, empty = (
        render(
            Layout(solids, eye, view, np.array([0, -2.5, 0])),
            size,
            focal,
            np.random.default_rng(seed),
            torch.device("cpu"),
        )
        for solids in ([room, thing], [room])
    )
    depth = full.depth.numpy()
    depth = (depth + random.standard_normal(depth.shape) * (0.002 + 0.003 * depth**2)).astype(np.float32)
    mask = cv2.erode((full.instances.numpy() == 1).view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    return full.rgb.numpy(), depth, mask, empty, Camera(focal, focal, size[0] / 2 - 0.5, size[1] / 2 - 0.5)


def errors_behind(completer, seed):
    rgb, depth, mask, empty, camera = corner(seed)
    result, planes = completer.complete(rgb, depth, remove=mask), empty.planes.numpy()
    masks = [
        part for number in np.unique(planes[mask]) if (part := mask & (planes == number)).sum() > 0.05 * mask.sum()
    ]
    errors = plane_errors(result.depth, empty.depth.numpy(), masks, camera)
    within = np.abs(result.depth - empty.depth.numpy())[mask] < 2 * result.uncertainty[mask]
    return errors["planarity"], errors["orientation"], within.mean()


@pytest.mark.parametrize("seed", [100, 101, 102])
def test_a_floor_and_two_walls_continue_flat_behind_an_object(completer, seed):
    planarity, orientation, within_two_sigma = errors_behind(completer, seed)
    assert planarity < 1
    assert orientation < 2
    assert within_two_sigma > 0.9


def test_planes_are_found_exactly_and_a_ball_is_no_plane():
    wall, floor = np.array([0.1, 0, 0.25]), np.array([0, 1.0, 0])
    inverse = np.maximum(RAYS @ wall, RAYS @ floor).astype(np.float32)
    bulge = 0.01 - np.square(RAYS[..., :2] + 0.2).sum(axis=2)
    inverse = np.where(bulge > 0, 0.5 + 3 * np.sqrt(bulge.clip(0)), inverse)
    planes, labels = segment_planes(RAYS, inverse, inverse > 0, most=5, least_cells=1000, flatness=0.005)
    assert_allclose(planes, [wall, floor], atol=1e-3)
    assert (labels[bulge > 0] == NO_PLANE).all()


def test_an_edge_between_two_surfaces_runs_on_straight_and_sharp(completer):
    truth = np.where(RAYS[..., 0] + 0.3 * RAYS[..., 1] < 0.02, 2, 3).astype(np.float32)
    mask = np.square(RAYS[..., :2]).sum(axis=2) < 0.15**2
    rgb = np.dstack([truth * 70] * 3).astype(np.uint8)
    depth = completer.complete(rgb, np.where(mask, 1, truth), remove=mask).depth
    assert np.mean(np.abs(depth - truth)[mask] < 0.01) > 0.96
    assert np.mean(np.abs(depth - 2.5)[mask] < 0.4) < 0.01  # next to nothing hangs between them


def test_the_network_stands_where_nothing_is_flat(completer, small):
    y, x = np.indices((120, 160))
    depth, mask = (2 + 0.3 * np.sin(x / 2) * np.sin(y / 2)).astype(np.float32), np.hypot(x - 80, y - 60) < 20
    alone = completer.complete(*hide_object(small[0], depth, mask)[:2])
    unchanged = completer.complete(small[0], depth, remove=mask).depth == alone.depth
    assert unchanged[mask].mean() > 0.9  # a ripple's flank can pass for a small plane


def test_a_removed_object_leaks_neither_depth_nor_colour(completer, small):
    rgb, depth = small[0], np.full(small[1].shape, 3.0, np.float32)
    tight = np.zeros(depth.shape, bool)
    tight[43:77, 63:97] = True
    results = []
    for colour, distance in ((0, 1.0), (255, -np.inf)):
        rgb[40:80, 60:100], depth[40:80, 60:100] = colour, distance
        results.append(completer.complete(rgb, depth, remove=tight))
    for name in ("depth", "uncertainty", "indeterminacy", "image"):
        assert_array_equal(getattr(results[0], name), getattr(results[1], name))
    assert not results[0].measured[40:80, 60:100].any()
    assert_allclose(results[0].depth, 3, rtol=0.002)
    assert_array_equal(results[0].image[results[0].measured], rgb[results[0].measured])


def test_the_painted_texture_follows_the_plane_s_perspective(completer):
    depth = (1 / (RAYS @ np.array([0, 0.6, 0.5]))).astype(np.float32)
    x, z = RAYS[..., 0] * depth, depth
    tiles = 128 + 100 * np.tanh(3 * np.sin(x * 25) * np.sin(z * 25))
    floor, mask = np.dstack([tiles] * 3).astype(np.uint8), np.zeros(SHAPE, bool)
    mask[110:170, 130:180] = True
    image = completer.complete(np.where(mask[..., None], np.uint8(255), floor), depth, remove=mask).image
    assert np.abs(image[mask].astype(int) - floor[mask]).mean() < 20  # one flat colour is off by over 50


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.integers(-20, 170)] * 4), max_size=4), st.booleans())
def test_any_mask_leaves_the_rest_alone(completer, photo, boxes, with_infinities):
    rgb, depth = photo[0][::4, ::4], photo[1][::4, ::4] / np.float32(1000)
    depth[50:60, 40:90] = np.inf if with_infinities else 0
    mask = np.zeros(depth.shape, np.uint8)
    for box in boxes:
        cv2.rectangle(mask, box[:2], box[2:], (255,), -1)
    result = completer.complete(rgb, depth, remove=mask)
    assert not result.measured[mask > 0].any()
    assert_array_equal(result.raw[result.measured], depth[result.measured])
    assert result.image.shape == rgb.shape
    if result.measured.any():
        for values in (result.depth[mask > 0], result.uncertainty[mask > 0]):
            assert ((values > 0) & (values < np.inf)).all()


def test_removal_does_not_depend_on_the_unit_of_length(completer):
    rgb, depth, mask, _, _ = corner(0, (320, 240))
    first, second = (completer.complete(rgb, depth * unit, remove=mask).depth / unit for unit in (1, 8))
    change = np.abs(first / second - 1)
    assert np.quantile(change, 0.999) < 0.003  # rounding can put a single pixel on the other side of an edge
    assert change[mask].max() < 0.005


def test_only_a_removal_has_an_image(completer, small):
    with pytest.raises(NTransError, match="remove="):
        _ = completer.complete(*small).image


def test_a_smaller_mask_of_probabilities_serves(completer, small):
    mask = np.full((30, 40), 0.01)
    mask[10:20, 10:20] = 0.9
    removed = ~completer.complete(small[0], np.full((120, 160), 2.0), remove=mask).measured
    assert removed[40:80, 40:80].all()
    assert removed.mean() < 0.15
    with pytest.raises(NTransError, match="mask has shape"):
        completer.complete(*small, remove=mask[:10])

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ntrans_ros import Camera
from ntrans_ros.scenes.layout import Finish, Layout, Shape, Solid
from ntrans_ros.scenes.render import random_scene, render

CPU = torch.device("cpu")


def look_at(shape, finish=Finish.MATT):
    """From 1 m above the floor, at a solid of radius 0.5 m whose middle is 3 m away, before a wall at 5 m."""
    room = Solid(Shape.ROOM, np.array([0, -2, 0]), np.array([9, 2, 5]), np.eye(3), 0)
    solid = Solid(shape, np.array([0, -1, 3]), np.full(3, 0.5), np.eye(3), 1, finish)
    layout = Layout([room, solid], np.array([0, -1, 0]), np.eye(3), np.array([0, -3, 0]))
    return render(layout, (101, 101), 100, np.random.default_rng(0), CPU)


# Ten pixels off the axis, a ray meets the circle where (z / 10)² + (z - 3)² = 0.25.
ON_CIRCLE = (3 - (9 - 1.01 * 8.75) ** 0.5) / 1.01


@pytest.mark.parametrize(
    ("shape", "beside", "above"),
    [(Shape.BOX, 2.5, 2.5), (Shape.CYLINDER, ON_CIRCLE, 2.5), (Shape.BALL, ON_CIRCLE, ON_CIRCLE)],
)
def test_depth_in_closed_form(shape, beside, above):
    scene = look_at(shape)
    pixels = [(50, 50), (50, 60), (40, 50), (50, 5), (100, 5)]
    assert [scene.depth[pixel].item() for pixel in pixels] == pytest.approx([2.5, beside, above, 5, 2], abs=1e-4)
    assert [scene.instances[pixel].item() for pixel in pixels] == [1, 1, 1, 0, 0]
    assert (scene.planes[50, 50] >= 0) == (shape == Shape.BOX)


def test_edges_are_the_outline_and_not_the_foot_of_the_wall():
    edges = look_at(Shape.BALL).edges
    assert edges[50].nonzero().flatten().tolist() == [33, 34, 66, 67]
    assert not edges[:, :30].any()


def test_glass_has_depth_but_shows_what_is_behind_it():
    glass, dark = look_at(Shape.BOX, Finish.GLASS), look_at(Shape.BOX, Finish.DARK)
    assert torch.equal(glass.depth, dark.depth)
    assert dark.rgb[45:55, 45:55].float().mean() < 20 < glass.rgb[45:55, 45:55].float().mean()


@settings(max_examples=15)
@given(st.integers(0, 10**9))
def test_any_scene_is_repeatable_and_its_planes_are_flat(seed):
    scene = random_scene(seed, (96, 72), CPU)
    assert torch.equal(scene.rgb, random_scene(seed, (96, 72), CPU).rgb)
    assert 0 < scene.depth.min() <= scene.depth.max() < 15
    points = Camera(scene.focal_length, scene.focal_length, 47.5, 35.5).points(scene.depth.numpy())
    for plane in scene.planes[scene.planes >= 0].unique():
        on_plane = points[scene.planes == plane].astype(float)
        if len(on_plane) > 3:
            assert np.linalg.svd(on_plane - on_plane.mean(axis=0), compute_uv=False)[-1] / len(on_plane) ** 0.5 < 1e-3

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ntrans_ros import Camera
from ntrans_ros.scenes.layout import Finish, Layout, Shape, Solid
from ntrans_ros.scenes.render import random_scene, render

CPU = torch.device("cpu")


def look_at(shape, finish=Finish.MATT, floor_gloss=0):
    """From 1 m above the floor, at a solid of radius 0.5 m whose middle is 3 m away, before a wall at 5 m."""
    room = Solid(Shape.ROOM, np.array([0, -2, 0]), np.array([9, 2, 5]), np.eye(3), 0)
    solid = Solid(shape, np.array([0, -1, 3]), np.full(3, 0.5), np.eye(3), 1, finish)
    layout = Layout([room, solid], np.array([0, -1, 0]), np.eye(3), np.array([0, -3, 0]), floor_gloss)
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


@pytest.mark.parametrize("shape", [Shape.BOX, Shape.CYLINDER, Shape.BALL])
def test_glass_shows_its_outline(shape):
    scene = look_at(shape, Finish.GLASS)
    row, side = scene.rgb[50].float().mean(dim=1), int(scene.instances[50].argmax())
    assert (row[side] - row[side - 3]).abs() > 15


@pytest.mark.parametrize(("finish", "apparent"), [(Finish.MATT, 2.5), (Finish.GLASS, 5), (Finish.MIRROR, 2.5 + 7.5)])
def test_light_suggests_the_wall_behind_glass_and_the_wall_behind_the_camera_in_a_mirror(finish, apparent):
    shot = look_at(Shape.BOX, finish).shot()
    assert (shot.depth[50, 50], shot.apparent[50, 50]) == pytest.approx((2.5, apparent), abs=1e-3)
    assert np.array_equal(shot.apparent[shot.finish != finish], shot.depth[shot.finish != finish])


def test_a_shiny_floor_shows_the_box_in_colour_and_in_apparent_depth():
    matt, shiny = (look_at(Shape.BOX, Finish.DARK, gloss).shot() for gloss in (0, 0.8))
    # The last row meets the floor at 2 m, and its reflection reaches the box's underside at 3 m.
    assert (shiny.depth[100, 50], shiny.apparent[100, 50], shiny.apparent[100, 5]) == pytest.approx((2, 3, 5), abs=1e-3)
    assert shiny.finish[100, 50] == Finish.SHINY
    assert shiny.rgb[98:, 45:55].mean() < 0.9 * matt.rgb[98:, 45:55].mean()


def test_photographs_become_textures():
    red, blue = (random_scene(1, (64, 48), CPU, [np.full((9, 9, 3), c, np.uint8)]) for c in ([255, 0, 0], [0, 0, 255]))
    assert torch.equal(red.depth, blue.depth)
    assert red.rgb[..., 0].sum() > blue.rgb[..., 0].sum()


@settings(max_examples=10, deadline=None)
@given(st.integers(0, 10**9))
def test_any_scene_is_repeatable_and_its_planes_are_flat(seed):
    scene = random_scene(seed, (96, 72), CPU)
    assert torch.equal(scene.rgb, random_scene(seed, (96, 72), CPU).rgb)
    assert 0 < scene.depth.min() <= scene.depth.max() < 18
    points = Camera(scene.focal_length, scene.focal_length, 47.5, 35.5).points(scene.depth.numpy())
    for plane in scene.planes[scene.planes >= 0].unique():
        on_plane = points[scene.planes == plane].astype(float)
        if len(on_plane) > 3:
            assert np.linalg.svd(on_plane - on_plane.mean(axis=0), compute_uv=False)[-1] / len(on_plane) ** 0.5 < 1e-3

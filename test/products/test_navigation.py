import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros import Camera, Completion, NTransError
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.geometry.registration import register
from ntrans_ros.products.navigation import SCAN_BINS, Navigation, scan_ranges
from ntrans_ros.scenes.layout import Layout, Shape, Solid, rotation
from ntrans_ros.scenes.render import render
from ntrans_ros.stream.settings import Settings

CAMERA = Camera(525, 525, 319.5, 239.5)
VIEW = rotation(x=-np.radians(15))
# The scene's axes are right, down and forward; a robot's are forward, left and up.
POSE = Pose(np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]]) @ VIEW, np.array([0, 0, 0.6]))


def look(*things):
    """Colour, noisy depth and instances, from 0.6 m above a wide floor, pitched 15° down."""
    room = Solid(Shape.ROOM, np.array([0, -5, 0]), np.array([30, 5, 30]), np.eye(3), 0)
    solids = [Solid(shape, np.array(at), np.array(half), np.eye(3), 1) for shape, at, half in things]
    layout, random = (
        Layout([room, *solids], np.array([0, -0.6, 0]), VIEW, np.array([0, -4, 0])),
        np.random.default_rng(0),
    )
    scene = render(layout, (640, 480), 525, random, torch.device("cpu"))
    depth = scene.depth.numpy()
    noisy = depth + 0.002 * depth**2 * random.standard_normal(depth.shape, np.float32)
    return scene.rgb.numpy(), noisy * (depth < 8), scene.instances.numpy() == 1


def scan(completer, rgb, depth):
    obstacles = Navigation(completer.complete(rgb, depth), CAMERA, Settings().thresholds()).obstacles().points
    assert obstacles.shape[1] > 500  # the floor
    return scan_ranges(obstacles, POSE, Settings().thresholds())


def test_a_bare_floor_with_holes_gives_an_empty_scan(completer):
    rgb, depth, _ = look()
    depth[250:330, 200:400] = depth[:, :30] = 0
    assert np.isnan(scan(completer, rgb, depth)).all()


@pytest.mark.parametrize("right", [0.0, 0.3, -0.512])
def test_a_two_centimetre_pole_at_two_metres_is_marked(completer, right):
    rgb, depth, _ = look((Shape.CYLINDER, (right, -0.5, 2), (0.01, 0.5, 0.01)))
    ranges = scan(completer, rgb, depth)
    direction = round(SCAN_BINS / 2 - np.arctan2(right, 2) * SCAN_BINS / 2 / np.pi)
    assert ranges[direction] == pytest.approx(np.hypot(right, 2), abs=0.05)
    assert np.abs(np.flatnonzero(np.isfinite(ranges)) - direction).max() < 6


@pytest.mark.parametrize("side", [1, 2])
@pytest.mark.parametrize("distances", [(0.3, 4), (0.5, 0.5)])
def test_speckle_marks_nothing(completer, side, distances):
    rgb, depth, _ = look()
    random, cells = np.random.default_rng(1), (480 // side, 640 // side)
    speckle = np.kron(random.uniform(*distances, cells) * (random.random(cells) < 0.005), np.ones((side, side)))
    assert np.isnan(scan(completer, rgb, np.where(speckle > 0, speckle, depth))).all()


def test_no_clearing_ray_crosses_an_object_that_reads_zero(completer):
    rgb, depth, box = look((Shape.BOX, (0, -0.25, 1.5), (0.2, 0.25, 0.2)))
    completion = completer.complete(rgb, depth * ~box)

    def rays_through_the_box(**options):
        x, y, z = Navigation(completion, CAMERA, Settings(**options).thresholds()).free_space()
        assert len(z) > 500
        assert z.max() <= 6
        return box[np.rint(525 * y / z + 239.5).astype(int), np.rint(525 * x / z + 319.5).astype(int)].sum()

    assert rays_through_the_box() == 0
    assert rays_through_the_box(clear_through_filled=True) > 0


def flat(depth, uncertainty, measured):
    maps = [np.broadcast_to(np.float32(value), (480, 640)).copy() for value in (depth, uncertainty, 0)]
    return Navigation(Completion(*maps, maps[0] * measured), CAMERA, Settings().thresholds())


def test_clearing_stops_short_and_at_the_sensors_range():
    assert flat(2, 0.1, True).free_space()[2] == pytest.approx(1.8)
    assert flat(9, 0.1, True).free_space()[2] == pytest.approx(6)
    assert flat(9, 0.1, True).obstacles().points.size == 0


def test_filled_pixels_mark_only_if_confident_on_a_surface_and_near_a_measurement():
    measured = np.arange(480)[:, None] < 100
    assert flat(2, 0.01, measured).markable()[110].all()
    assert not flat(2, 0.01, measured).markable()[200:].any()
    assert not flat(2, 0.2, measured).markable()[100:].any()
    hanging = np.r_[[2.0] * 320, 2.5, 3, 3.5, [4.0] * 317]
    assert np.flatnonzero(~flat(hanging, 0.01, measured).markable()[110]).tolist() == [319, 320, 321, 322, 323]


def test_a_far_wall_does_not_show_through_a_near_low_obstacle():
    near, far = (
        [[distance, left, 0.3] for left in np.arange(-0.3, 0.31, step)] for distance, step in ((1, 0.05), (4, 0.01))
    )
    ranges = scan_ranges(np.array(near + far).T, Pose.parse("0 0 0 0 0 0 1"), Settings().thresholds())
    assert (ranges[330:390] < 1.1).all()


def test_registration_keeps_the_nearest_surface_and_leaves_its_shadow_empty():
    depth = np.full((60, 80), 4, np.float32)
    depth[20:40, 30:50] = 1
    moved = register(
        depth, Camera(50, 50, 39.5, 29.5), Camera(100, 100, 79.5, 59.5), Pose.parse("0.2 0 0 0 0 0 1"), (120, 160)
    )
    # The square, from 60 to 100, moves 20 pixels, and the wall 5.
    assert (moved[43:77, 83:117] == 1).all()
    assert (moved[43:77, 68:77] == 0).all()
    assert (moved[43:77, 10:62] == 4).all()
    assert (moved[43:77, 123:155] == 4).all()


def test_a_pose_by_hand():
    quarter_turn_about_z = Pose.parse("1, 2, 3, 0, 0, 0.7071, 0.7071")
    assert quarter_turn_about_z.apply(np.array([[1.0], [0], [0]])).ravel() == pytest.approx([1, 3, 3])


@given(st.lists(st.sampled_from(["0", "1", "0.5", "-0.5", "nan", "1e99", "x"]), min_size=6, max_size=8))
def test_any_pose_is_rigid_or_refused(words):
    try:
        pose = Pose.parse(" ".join(words))
    except NTransError:
        return
    np.testing.assert_allclose(pose.rotation @ pose.rotation.T, np.eye(3), atol=1e-6)
    assert np.isfinite(pose.translation).all()


def clouds(robot):
    """The marks and the ends of the clearing rays, in the robot's frame."""
    navigation = Navigation(robot.completion, robot.camera, robot.thresholds, robot.survey)
    return robot.mount.apply(navigation.marks), robot.mount.apply(navigation.free_space())


def test_the_cloud_marks_a_black_box_and_a_reading_that_the_repair_erased(new_robot):
    robot = new_robot(error=-2)
    raw = robot.depth((1, 0.4, 0, 1.04, 0.44, 0.5), black=[(1.5, -0.15, 0, 1.8, 0.15, 0.5)])
    robot.see(raw, repaired=np.where(robot.depth() > 0, robot.depth(), 8))
    (x, y, z), (ends_x, ends_y, ends_z) = clouds(robot)
    near = (z > 0.1) & (x < 3.3)
    at_box, at_pole = np.hypot(x - 1.5, y) < 0.2, np.hypot(x - 1, y - 0.42) < 0.1
    assert (near & at_box).any()
    assert (near & at_pole).any()
    assert not (near & ~at_box & ~at_pole).any()
    assert not ((ends_x > 1.1) & (np.abs(ends_y / ends_x - 0.42) < 0.01) & (0.6 + (ends_z - 0.6) / ends_x < 0.45)).any()


@pytest.mark.parametrize("height", [0.08, 0.6])
@pytest.mark.parametrize("lift", [0, 0.1])
def test_the_cloud_keeps_an_unseen_thing_that_is_ahead_or_close_by(new_robot, height, lift):
    robot, thing = new_robot(height=1.2, pitch=20, lift=lift), (1.5, -0.04, 0, 1.58, 0.04, height)

    def marks_at_the_thing():
        x, y, z = robot.pose.apply(clouds(robot)[0])
        return np.count_nonzero((np.hypot(x - 1.5, y) < 0.1) & (z > 0.05))  # config/nav2.yaml drops lower points

    for x, yaw, kept in ((0, 0, True), (0.45, 0, True), (1.3, 0, True), (1.3, 180, True), (0, 90, False)):
        robot.place(x, yaw=yaw)
        robot.look(thing)
        assert bool(marks_at_the_thing()) == kept
    robot.place(0)
    robot.look()
    assert not marks_at_the_thing()


def test_the_cloud_skips_speckle_until_it_persists_even_with_no_pose():
    depth = np.full((480, 640), 3, np.float32)
    depth[200:208, 300:308] = 1

    def nearest(earlier):
        completion = Completion(depth, np.full_like(depth, 0.01), 0 * depth, depth)
        return Navigation(completion, CAMERA, Settings().thresholds(), earlier=earlier).marks[2].min()

    assert (nearest(None), nearest(0 * depth), nearest(depth)) == (3, 3, 1)


def test_rays_pass_through_what_has_left_though_nothing_is_in_range_behind_it(new_robot):
    robot = new_robot(wall=20, pitch=0)
    robot.look((1.5, -0.2, 0, 1.7, 0.2, 1.7))
    marks = clouds(robot)[0]
    marks = marks[:, marks[2] > 0.12]
    robot.look(frames=5)
    ends = clouds(robot)[1]
    ends = ends[:, ends[0] > 1.6] - robot.mount.translation[:, None]
    crossings = ends[1:] * 1.5 / ends[0] + [[0], [0.6]]
    assert marks.shape[1] > 100
    assert np.abs(marks[1:, :, None] - crossings[:, None]).max(axis=0).min(axis=1).max() < 0.06

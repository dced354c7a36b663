import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ntrans_ros.geometry.camera import Camera
from ntrans_ros.steady.filter import TemporalFilter
from ntrans_ros.steady.fusion import Estimate

PATCH = np.s_[90:150, 130:190]


def error(frame, truth, where=...):
    return np.mean(np.abs(frame.depth / truth - 1)[where])


def same(first, second, where=...):
    return all(np.array_equal(a[where], b[where], equal_nan=True) for a, b in zip(first, second, strict=True))


def test_noise_on_a_still_scene_averages_out(wall):
    rgb, truth = wall.settle()
    single = wall.sense(truth)
    assert error(wall.show(rgb, single), truth) < 0.4 * error(single, truth)


@pytest.mark.parametrize("rate", [5, 30, 1000])
def test_an_error_that_repeats_keeps_most_of_its_sigma(wall, rate):
    rgb, truth = wall.view()
    single = wall.sense(truth)
    for _ in range(40):
        steadied = wall.show(rgb, single, 1 / rate)
    assert np.mean(np.abs(steadied.depth - truth) < 2 * steadied.sigma) > 0.88
    assert (steadied.sigma <= single.sigma * 1.001).all()


def test_a_new_hole_keeps_its_depth_while_sigma_grows_and_is_forgotten_at_last(wall):
    rgb, truth = wall.settle()
    frames = [wall.show(rgb, wall.sense(truth, PATCH), 0.1) for _ in range(80)]
    assert error(frames[4], truth, PATCH) < 0.01
    assert (np.diff([frame.sigma[PATCH].mean() for frame in frames[:10]]) > 0).all()
    assert frames[-1].depth[PATCH] == pytest.approx(3.5, abs=0.02)


@pytest.mark.parametrize("poses", ["true", "none", "stuck", "wild"])
def test_a_hole_keeps_its_depth_while_the_camera_moves(wall, poses):
    for number in range(10):
        rgb, truth = wall.view(wall.walk(number))
        pose = {"true": wall.walk(number), "none": None, "stuck": np.eye(4), "wild": wall.walk(2 * number)}[poses]
        steadied = wall.show(
            rgb, wall.bulging(truth, PATCH) if number > 4 else wall.sense(truth), camera=wall.camera, pose=pose
        )
    assert error(steadied, truth, PATCH) < 0.008  # the wall has come 5% nearer since
    assert error(steadied, truth) < 0.005


@pytest.mark.parametrize("posed", [True, False])
def test_the_memory_is_carried_in_the_dark(wall, posed):
    for number in range(10):
        rgb, truth = wall.view(wall.walk(number))
        single = wall.bulging(truth, PATCH) if number > 4 else wall.sense(truth)
        steadied = wall.show(0 * rgb, single, camera=wall.camera, pose=wall.walk(number) if posed else None)
    assert error(steadied, truth, PATCH) < 0.008


@pytest.mark.parametrize("size", [0.1, 1, 10])
def test_depth_that_is_out_of_step_with_the_colour_is_carried_by_its_own_motion(wall, size):
    rows, columns = np.indices(wall.shape, np.float32)
    rgb, flat = wall.view()
    for number in range(10):
        across = columns - 3 * number
        truth = flat - 0.6 * np.exp(-((across - 130) ** 2 + (rows - 120) ** 2) / 70**2) + 0.1 * np.sin(across / 25)
        depth, sigma, measured = wall.bulging(truth, PATCH) if number > 4 else wall.sense(truth)
        steadied = wall.show(rgb, Estimate(size * depth, size * sigma, measured))
    assert error(steadied, size * truth, PATCH) < 0.01


def test_a_turn_in_the_dark_that_is_too_fast_to_follow_leaves_no_ghost_in_a_hole(wall):
    rgb, flat = wall.view()
    for number in range(6):
        truth = flat * np.float32(0.97**number)
        truth[:, 160 - 30 * number :][:, :25] = 0.8  # a post
        single = wall.sense(truth, PATCH, fill=truth[PATCH], fill_sigma=0.1)
        steadied = wall.show(0 * rgb, single if number else wall.sense(truth))
        assert error(steadied, truth, PATCH) < 0.05  # a ghost of the post is 0.65


@pytest.mark.parametrize("visible", [True, False])
@pytest.mark.parametrize("place", [PATCH, np.s_[:, 101:102], np.s_[50:53, 50:53]])
def test_a_new_obstacle_is_whole_at_once_and_gone_at_once(wall, place, visible):
    rgb, truth = wall.settle()
    painted, nearer = rgb.copy(), truth.copy()
    nearer[place] *= 0.85
    if visible:
        painted[place] = 255
    single = wall.sense(nearer)
    assert same(wall.show(painted, single), single, place)
    assert wall.show(rgb, wall.sense(truth)).depth[place] == pytest.approx(truth[place], rel=0.05)


@pytest.mark.parametrize("speed", [1, 4, 25])
@pytest.mark.parametrize("wall_is_measured", [True, False])
def test_nothing_trails_an_arm(wall, speed, wall_is_measured):
    rgb, truth = wall.settle()
    for number in range(10):
        arm = np.zeros(wall.shape, bool)
        arm[:150, 20 + speed * number :][:, :40] = True
        hole = None if wall_is_measured else ~arm & (np.arange(240) < 170)[:, None]
        single = wall.sense(np.where(arm, np.float32(1), truth), hole, fill=2)
        steadied = wall.show(np.where(arm[..., None], np.uint8(230), rgb), single)
        assert (steadied.depth[arm] < 1.05).all()
        assert np.count_nonzero(steadied.depth[~arm] < 1.35) <= 2


def test_a_plain_thing_that_creeps_nearer_does_not_lag(wall):
    rgb, truth = wall.view()
    rgb[PATCH] = 230
    for number in range(20):
        truth[PATCH] = 1 - 0.005 * number
        single = wall.sense(truth)
        steadied = wall.show(rgb, single)
    assert error(steadied, truth, PATCH) <= error(single, truth, PATCH)


@pytest.mark.parametrize("event", ["cut", "gap", "back", "repeat", "size", "lens", "reset"])
def test_it_starts_afresh(wall, event):
    rgb, truth = wall.settle()
    single = wall.sense(truth, PATCH)
    if event == "cut":
        rgb = rgb[::-1, ::-1].copy()
    if event == "size":
        rgb, single = rgb[::2, ::2], Estimate(*(image[::2, ::2] for image in single))
    if event == "reset":
        wall.filter.reset()
    step = {"gap": 1, "back": -0.1, "repeat": 0}.get(event, 1 / 30)
    assert same(wall.show(rgb, single, step, camera=Camera(99, 99, 160, 120) if event == "lens" else None), single)


def test_a_cut_between_scenes_that_look_alike_is_found_from_the_depth(wall):
    rgb, truth = wall.settle()
    single = wall.sense(1.5 * truth, PATCH)
    assert same(wall.show(rgb, single), single)


def test_a_step_in_exposure_is_no_change(wall):
    rgb, truth = wall.settle()
    assert error(wall.show(cv2.convertScaleAbs(rgb, alpha=1.15), wall.sense(truth, PATCH)), truth, PATCH) < 0.01


def test_keep_measured_steadies_only_the_holes(wall):
    rgb, truth = wall.settle(keep_measured=True)
    single = wall.sense(truth, PATCH)
    steadied = wall.show(rgb, single, keep_measured=True)
    assert same(steadied, single, single.measured)
    assert error(steadied, truth, PATCH) < 0.01


def test_the_callers_arrays_are_neither_changed_nor_remembered(wall):
    rgb, truth = wall.view()
    for _ in range(3):
        single = wall.sense(truth)
        before = [image.copy() for image in single]
        steadied = wall.show(rgb, single)
        assert same(single, before)
        steadied.depth[:] = steadied.sigma[:] = single.depth[:] = 9
    assert error(wall.show(rgb, wall.sense(truth, PATCH)), truth, PATCH) < 0.01


def test_the_number_of_threads_changes_no_bit(wall):
    views = [wall.view(wall.walk(number)) for number in range(4)]
    frames = [(rgb, wall.sense(truth, PATCH)) for rgb, truth in views]
    usual, runs = cv2.getNumThreads(), []
    for threads in (1, 4):
        cv2.setNumThreads(threads)
        steady = TemporalFilter()
        runs.append([steady.update(*frame, stamp=number / 30) for number, frame in enumerate(frames)][-1])
    cv2.setNumThreads(usual)
    assert same(*runs)


@settings(max_examples=30)
@given(
    height=st.integers(8, 90),
    width=st.integers(8, 400),
    odd=st.sampled_from([np.inf, -np.inf, np.nan, 1e30, 1e-30]),
    share=st.sampled_from([0.01, 0.5, 1]),
    seed=st.integers(0, 99),
)
def test_any_size_and_odd_value_passes_without_spoiling_the_rest(height, width, odd, share, seed):
    random, steady = np.random.default_rng(seed), TemporalFilter()
    paper = cv2.resize(random.integers(0, 255, (9, 9, 3), np.uint8), (width + 4, height))
    for number in range(4):
        marked = random.random((height, width)) < share * (number % 2)
        depth = np.where(marked, odd, 2).astype(np.float32)
        single = Estimate(depth, np.where(np.isfinite(depth), 0.01 * depth, np.inf), np.isfinite(depth))
        steadied = steady.update(paper[:, number : number + width], single, stamp=number / 30)
        assert np.allclose(steadied.depth, depth, rtol=0.01, atol=0, equal_nan=True)
        assert (steadied.sigma[~marked] < 0.03).all()


def test_a_thing_that_moves_through_a_hole_keeps_its_depth(wall):
    for number in range(8):
        (rgb, truth), thing = wall.view(), np.s_[80:160, 60 + 5 * number : 140 + 5 * number]
        single = wall.sense(truth, np.s_[60:180, 40:200])  # the guess knows nothing of it
        rgb[thing], truth[thing] = wall.paper[:80, :80], 1
        steadied = wall.show(rgb, single if number > 4 else wall.sense(truth))
    assert np.median(steadied.depth[thing][20:60, 20:60]) == pytest.approx(1, abs=0.05)  # its rim is forgotten

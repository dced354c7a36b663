import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from ntrans_ros import Camera, Completer, NTransError
from ntrans_ros.evaluation import baselines
from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.inference.options import Options
from ntrans_ros.scenes.render import random_scene
from ntrans_ros.training.samples import hide_holes
from ntrans_ros.training.scene import Scene


def relative_error(depth, truth, where):
    return np.mean(np.abs(depth - truth)[where] / truth[where])


def beside_the_best_filter(result, truth):
    holes = (result.raw == 0) & (truth > 0)
    filters = [relative_error(fill(result.raw), truth, holes) for fill in (baselines.inpaint, baselines.nearest_pixel)]
    return relative_error(result.depth, truth, holes) / min(filters)


def test_fills_rendered_rooms_better_than_the_filters(completer):
    ratios = []
    for seed in range(6):
        shot = random_scene(10**9 + seed, (384, 288), torch.device("cpu")).shot()
        holes = hide_holes(Scene(shot.rgb, shot.depth), [], np.random.default_rng(seed))
        ratios.append(beside_the_best_filter(completer.complete(shot.rgb, shot.depth * ~holes), shot.depth))
    assert np.mean(ratios) < 0.85


def test_fills_a_tangled_shiny_thing_about_as_well_as_the_filters_and_knows_its_errors(completer, photo):
    rgb, raw, truth = photo
    result, holes = completer.complete(rgb, raw), (raw == 0) & (truth > 0)
    assert beside_the_best_filter(result, truth) < 1.05
    assert np.mean(np.abs(result.depth - truth)[holes] < 2 * result.uncertainty[holes]) > 0.9


def test_the_result_keeps_the_interface(completer, photo):
    rgb, raw, _ = photo
    result = completer.complete(rgb, raw)
    assert_array_equal(result.measured, raw > 0)
    assert_array_equal(result.raw, raw.astype(np.float32) / 1000)
    for image in (result.depth, result.uncertainty, result.indeterminacy):
        assert (image.dtype, image.shape) == (np.float32, raw.shape)
        assert np.isfinite(image).all()
    assert min(result.depth.min(), result.uncertainty.min()) > 0
    assert (result.indeterminacy[raw == 0] == 1).all()
    assert 0 <= result.indeterminacy.min() <= result.indeterminacy.max() <= 1


@pytest.mark.parametrize(
    "size",
    [
        (64, 48),
        (48, 64),
        (101, 67),
        (741, 497),
        (1280, 720),
        (4096, 48),
        pytest.param((4096, 3072), marks=pytest.mark.slow),
    ],
)
def test_any_size_and_density(completer, photo, size):
    rgb, truth = (cv2.resize(image, size, interpolation=cv2.INTER_NEAREST) for image in (photo[0], photo[2]))
    chance = np.random.default_rng(0).random(truth.shape, np.float32)
    for share, typical_error in ((40 / truth.size, 0.1), (0.02, 0.05), (0.99, 0.02)):
        depth = truth * (chance < share)
        result = completer.complete(rgb, depth)
        assert np.median(np.abs(result.depth[depth > 0] / depth[depth > 0] - 1)) < 0.01
        assert np.isfinite(result.uncertainty).all()
        holes = (truth > 0) & (depth == 0)
        assert np.median(np.abs(result.depth - truth)[holes] / truth[holes]) < typical_error


def test_every_way_to_say_missing_gives_one_result(completer, small):
    rgb, raw = small
    expected = completer.complete(rgb, raw).depth
    metres = to_metres(raw)
    for depth in (
        np.where(raw, raw, np.uint16(65535)),
        np.where(raw, metres, np.nan),
        np.where(raw, metres, -1).astype(np.float64),
        raw.astype(">u2"),
        np.asfortranarray(metres),
        np.ma.masked_array(np.where(raw, metres, np.float32(9)), raw == 0),
    ):
        before = depth.copy()
        assert_array_equal(completer.complete(rgb[:, ::-1].copy()[:, ::-1], depth).depth, expected)
        assert_array_equal(depth, before)


def test_infinities_are_kept_and_are_no_evidence(completer, small):
    rgb, depth = small[0], to_metres(small[1])
    depth[10:30, 10:30], depth[60:70, 90:] = -np.inf, np.inf
    infinite = np.isinf(depth)
    result, without = completer.complete(rgb, depth), completer.complete(rgb, np.where(infinite, 0, depth))
    assert_array_equal(result.depth, np.where(infinite, depth, without.depth))
    assert_array_equal(result.uncertainty, np.where(infinite, np.inf, without.uncertainty))
    assert not result.measured[infinite].any()


@pytest.mark.parametrize("points", [0, 9, 10])
def test_a_blind_sensor_invents_nothing(completer, small, points):
    depth = np.zeros_like(small[1])
    depth.flat[: points * 700 : 700] = 2000
    result = completer.complete(small[0], depth)
    assert np.isnan(result.depth).all() == np.isposinf(result.uncertainty).all() == (points < 10)
    assert result.measured.sum() == (points if points >= 10 else 0)


def test_a_blind_sensor_still_reports_what_is_too_near(completer, small):
    depth = np.zeros(small[1].shape, np.float32)
    depth[:60] = -np.inf
    result = completer.complete(small[0], depth)
    assert_array_equal(result.depth, np.where(depth == 0, np.nan, depth))


def test_open_air_is_an_answer_so_a_lone_pole_is_not_blindness(completer, small):
    depth = np.full(small[1].shape, np.inf, np.float32)
    depth[:, 79:81] = 1
    result = completer.with_options(Options(min_valid_fraction=0.02)).complete(small[0], depth)
    assert not result.blind
    assert_allclose(result.depth, depth, rtol=0.01)


@pytest.mark.parametrize("scale", [0.1, 3.0, 20.0])
def test_the_size_of_the_scene_does_not_matter(completer, small, scale):
    rgb, metres = small[0], to_metres(small[1])
    plain, scaled = completer.complete(rgb, metres), completer.complete(rgb, metres * scale)
    assert np.median(np.abs(scaled.depth / plain.depth / scale - 1)[metres == 0]) < 2e-3
    assert np.median(np.abs(scaled.uncertainty / plain.uncertainty / scale - 1)[metres == 0]) < 5e-2


@pytest.mark.parametrize("absurd", [1e-30, 1e-4, 5e3, 3e38])
def test_an_absurd_reading_is_replaced_and_spoils_no_other(completer, small, absurd):
    depth = to_metres(small[1])
    depth[50, 50] = 0
    without = completer.complete(small[0], depth)
    depth[50, 50] = absurd
    result = completer.complete(small[0], depth)
    assert_array_equal([result.depth, result.uncertainty], [without.depth, without.uncertainty])
    assert result.corrected[50, 50]


def test_later_calls_and_other_threads_change_no_result(completer, small):
    rgb, raw = small
    first = completer.complete(rgb, raw)
    kept = first.depth.copy()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda turn: completer.complete(rgb, raw // (1 + turn % 2)), range(8)))
    assert_array_equal(first.depth, kept)
    for result in results[::2]:
        assert_array_equal(result.depth, kept)


def test_depth_of_another_resolution(completer, photo, small):
    result = completer.complete(photo[0], small[1])
    assert result.depth.shape == (480, 640)
    assert_array_equal(result.raw[2::4, 2::4], to_metres(small[1]))


def test_colour_alone_gives_an_honest_guess_but_only_when_asked(completer, photo):
    rgb, depth, truth = photo
    guess = completer.complete(rgb, None)
    assert not guess.measured.any()
    assert guess.depth.dtype == guess.uncertainty.dtype == np.float32
    assert np.mean((np.abs(guess.depth - truth) < 2 * guess.uncertainty)[truth > 0]) > 0.7
    assert np.median(guess.uncertainty / guess.depth) > 0.15
    assert np.isnan(completer.complete(rgb, depth * 0).depth).all()


def test_a_batch_gives_what_its_frames_give(completer, photo, small):
    rgb, raw = (image[::2, ::2] for image in photo[:2])
    frames = [(rgb, raw), (rgb[::-1], raw[::-1] * 2), (rgb, raw * 0), (rgb, raw * (raw % 50 == 0))]
    for frame, result in zip(frames, completer.complete_batch(frames), strict=True):
        np.testing.assert_allclose(result.depth, completer.complete(*frame).depth, rtol=1e-4)
    with pytest.raises(NTransError, match="one size"):
        completer.complete_batch([small, (small[0][:60], small[1][:60])])


@pytest.mark.parametrize(
    "camera", [Camera(100, 200, 80, 60), (100, 200, 80, 60), [[100, 0, 80], [0, 200, 60], [0, 0, 1]]]
)
def test_a_camera_gives_points(completer, small, camera):
    points = completer.complete(small[0], np.full((120, 160), 2.0), camera=camera).points()
    assert points[100, 30].tolist() == pytest.approx([-1, 0.4, 2], rel=0.003)


@pytest.mark.parametrize(
    ("rgb", "depth", "cause"),
    [
        (np.zeros((48, 64, 3)), np.ones((48, 64)), "HxWx3 uint8, not float64"),
        (np.zeros((48, 64), np.uint8), np.ones((48, 64)), "HxWx3 uint8"),
        (np.zeros((48, 64, 3), np.uint8), np.ones((48, 64), np.uint8), "uint16 millimetres or float metres"),
        (np.zeros((48, 64, 3), np.uint8), np.ones((48, 64, 3)), "must be HxW"),
        (np.zeros((48, 64, 3), np.uint8), np.full((48, 64), 2000.0), "2000 m, outside .* float metres"),
        (np.zeros((48, 64, 3), np.uint8), np.ones((48, 48)), "48x48 and colour is 64x48"),
        (np.zeros((47, 64, 3), np.uint8), np.ones((47, 64)), "64x47, outside"),
        (np.zeros((48, 4097, 3), np.uint8), np.ones((48, 4097)), "4097x48, outside"),
    ],
)
def test_bad_arrays_are_named(completer, rgb, depth, cause):
    with pytest.raises(NTransError, match=cause):
        completer.complete(rgb, depth)


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has CUDA")
def test_without_cuda():
    assert "CUDA" in Completer().describe_device()
    with pytest.raises(NTransError, match=r"cuda:1 was asked for, but .* CUDA"):
        Completer("cuda:1")


@pytest.mark.parametrize(
    "options",
    [{"device": "gpu"}, {"threads": 0}, {"threads": 1.5}, {"noise": (-1, 0)}, {"max_relative_uncertainty": 3}],
)
def test_bad_options(options):
    with pytest.raises(NTransError, match="must be"):
        Completer(**options)


def test_imports_no_ros_and_turns_telemetry_off():
    code = """import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
sys.addaudithook(lambda event, given: event == "import" and given[0] == "onnxruntime"
                 and print(os.environ.get("ORT_DISABLE_TELEMETRY")))
from ntrans_ros import Completer
print([name for name in ("rclpy", "sensor_msgs", "omegaconf", "skimage", "torch") if name in sys.modules])"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1", "[]"]

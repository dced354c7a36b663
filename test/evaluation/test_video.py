import numpy as np
import pytest

from ntrans_ros import Camera
from ntrans_ros.evaluation.video import Footage, passing_holes, score_passing_holes, score_video
from ntrans_ros.inference.options import Options

GREY = np.full((120, 160, 3), 120, np.uint8)
WALL = np.full((120, 160), 2, np.float32)


def test_the_scores_of_a_wall_whose_left_quarter_jumps_by_a_tenth(completer):
    left = np.tile(np.arange(160) < 40, (120, 1))
    video = [Footage(GREY, WALL + 0.2 * left * (n % 2), n / 30, WALL, left) for n in range(10)]
    single = score_video(completer.with_options(Options(keep_measured=True)), video)["single"]
    assert (single["flicker"], single["rel"], single["moving_rel"]) == pytest.approx((0.25, 0.0125, 0.05), rel=1e-4)


def test_passing_holes_hide_a_quarter_and_each_pixel_for_six_frames():
    holes = np.array([passing_holes((120, 161), number) for number in range(24)])
    assert holes.mean(axis=(1, 2)) == pytest.approx(0.25, abs=0.01)
    assert (np.median(holes.sum(axis=0)), holes.any(axis=0).all()) == (6, True)


def test_a_stream_bridges_passing_holes_in_a_photograph(completer, small):
    rgb, raw = small
    scores = score_passing_holes(completer, [Footage(rgb, raw / np.float32(1000), n / 30) for n in range(10)])
    assert scores["steady"]["hole_rel"] < 0.5 * scores["single"]["hole_rel"]


def test_a_mesh_is_scored_by_its_missing_and_phantom_area(completer):
    meshes = pytest.importorskip("ntrans_ros.evaluation.meshes", reason="Open3D or pyrealsense2 is not installed")
    raw = WALL.copy()
    raw[:, :40], raw[:, 120:] = 0, 1  # a quarter is missing, and a quarter is at half the distance
    video = [Footage(GREY, raw, n / 30, WALL, camera=Camera(130, 130, 79.5, 59.5), pose=np.eye(4)) for n in range(5)]
    scores = meshes.score_meshes(completer, video)["raw"]
    assert scores["recovered"] == pytest.approx(0.5, abs=0.05)
    assert 1 / 16 <= scores["phantom"] < 1.4 / 16  # fusion adds a skirt behind the edge

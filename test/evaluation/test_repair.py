import numpy as np
import pytest

from ntrans_ros import Camera
from ntrans_ros.evaluation.accuracy import Judge, score_data_set
from ntrans_ros.evaluation.baselines import speckle_and_median
from ntrans_ros.evaluation.cases import Case, Protocol
from ntrans_ros.evaluation.methods import Answer, baseline_methods
from ntrans_ros.evaluation.surfaces import large_planes, normal_errors
from ntrans_ros.evaluation.tables import by_method, means
from ntrans_ros.geometry.depth import in_mid_air

CAMERA, WALL = Camera(130, 130, 49.5, 39.5), np.full((80, 100), 2, np.float32)
NOISY = WALL + np.random.default_rng(0).normal(0, 0.005, WALL.shape).astype(np.float32)


def columns(*stretches):
    """From (width, value) pairs."""
    return np.tile(np.concatenate([np.full(width, value, np.float32) for width, value in stretches]), (80, 1))


def test_the_repair_scores_by_hand():
    raw = columns((20, 0), (10, 3), (10, 3), (60, 2.02))
    depth, sigma = columns((20, 2), (10, 2), (10, 3), (60, 2.04)), columns((40, 0.01), (30, 0.03), (30, 0.01))
    judge = Judge(Case("a", "b", np.zeros((80, 100, 3), np.uint8), raw, WALL, CAMERA), Protocol("repair"))
    found = means([judge.score("ours", lambda _: Answer(depth, sigma, sigma < 0.02)).score.scores])
    expected = {"rel": 0.062, "sound_rel": 0.02, "added_rel": 0.01, "coverage": 0.6, "surely_wrong": 0.1}
    expected |= {"trusted_count": 7 / 8, "trusted_wrong": 1 / 7, "sensor_wrong": 1 / 4, "trusted_wrong_ratio": 4 / 7}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("between", "share"), [(1.5, 0.01), (2, 0), (3, 0), (0, 0)])
def test_only_a_pixel_between_two_surfaces_is_in_mid_air(between, share):
    depth = columns((50, 1), (1, between), (49, 2))
    assert in_mid_air(depth).mean() == in_mid_air(depth.T).mean() == share


def test_a_turned_wall_has_its_angle_as_the_normals_error():
    planes, across = large_planes(NOISY, CAMERA), CAMERA.rays(WALL.shape)[0].reshape(WALL.shape)
    assert normal_errors(WALL, planes, CAMERA)["normal_error"] < 0.1
    turned = WALL / (1 - across * np.float32(np.tan(np.radians(10))))
    assert normal_errors(turned, planes, CAMERA)["normal_error"] == pytest.approx(10, abs=0.1)
    assert normal_errors(WALL, [], CAMERA) == {}


def test_a_speckle_goes_and_a_box_stays():
    raw = WALL.copy()
    raw[5:15, 5:15] = raw[30:60, 30:60] = 1
    assert speckle_and_median(raw)[[10, 45], [10, 45]].tolist() == [2, 1]


def test_the_realsense_filters_smooth_and_fill():
    pytest.importorskip("pyrealsense2", exc_type=ImportError)
    from ntrans_ros.evaluation.realsense import RealSenseFilters

    millimetres, filters = np.rint(NOISY * 1000).astype(np.uint16), RealSenseFilters(WALL.shape)
    millimetres[40:44, 40:44] = 0
    for _ in range(40):  # more than the SDK's pool of frames
        filtered = filters(millimetres)
    assert filtered.mean() == pytest.approx(2000, abs=5)  # each pass of the spatial filter rounds up
    assert filtered.std() < 3


def test_the_protocol_gives_the_figures_that_were_scored_independently(real_data):
    scored = score_data_set(
        real_data / "bench" / "stereo", baseline_methods("repair"), Protocol("repair", geometry=False)
    )
    frames = by_method([item.score for item in scored])
    for method, expected in {"nearest pixel": (0.0382, 0.0054), "speckle and median": (0.0361, 0.0074)}.items():
        found = means(frame.scores for frame in frames[method])
        assert (found["rel"], found["sound_rel"]) == pytest.approx(expected, abs=1.5e-4)

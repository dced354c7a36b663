from statistics import fmean

import numpy as np
import pytest

from ntrans_ros.evaluation.accuracy import score_data_set
from ntrans_ros.evaluation.baselines import nearest_pixel
from ntrans_ros.evaluation.metrics import ause, score_frame


def test_scores_by_hand():
    truth, depth = np.array([2.0, 2, 4, 1]), np.array([2, 2.5, np.nan, 9])
    scored, filled = np.array([1, 1, 1, 0], bool), np.array([0, 1, 1, 0], bool)
    scores = score_frame(depth, np.array([0, 0.25, 1, 0]), truth, scored, filled)
    assert scores == pytest.approx({"rmse": (16.25 / 3) ** 0.5, "rel": 1.25 / 3, "ause": 0, "coverage": 0.5})


def test_ause_by_hand():
    # For half of the steps the one pixel kept has error 3, not 1; the full mean is 2.
    assert ause(np.array([1.0, 3.0]), np.array([9.0, 0.0])) == pytest.approx(0.5)


def test_nearest_pixel():
    assert nearest_pixel(np.array([[1, 0, 0, 0, 0, 2]], np.float32)).tolist() == [[1, 1, 1, 2, 2, 2]]


@pytest.mark.parametrize(
    ("name", "score", "nearest", "limit"), [("nyu500", "rmse", 0.239, 0.112), ("holes", "rel", 0.0393, 0.023)]
)
def test_the_shipped_weights_on_the_benchmarks(completer, real_data, name, score, nearest, limit):
    methods = {
        "ntrans": lambda rgb, raw: (completer.complete(rgb, raw).depth, None),
        "nearest": lambda _, raw: (nearest_pixel(raw), None),
    }
    frames = list(score_data_set(real_data / "bench" / name, methods))
    means = {method: fmean(frame.scores[score] for frame in frames if frame.method == method) for method in methods}
    assert means["nearest"] == pytest.approx(nearest, rel=0.02)  # scored independently, so it checks the protocol
    assert means["ntrans"] < limit

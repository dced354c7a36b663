import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ntrans_ros import Camera
from ntrans_ros.evaluation import geometry, metrics
from ntrans_ros.evaluation.accuracy import Judge
from ntrans_ros.evaluation.baselines import nearest_pixel
from ntrans_ros.evaluation.cases import Case, Protocol

SHAPE, CAMERA = (120, 160), Camera(130, 130, 79.5, 59.5)
X, Y, _ = CAMERA.rays(SHAPE).reshape(3, *SHAPE)
EVERYWHERE = np.ones(SHAPE, bool)


def wall(degrees, distance=2.0):
    """Turned about the vertical, and crossing the optical axis at `distance`."""
    return (distance / (1 - X * np.tan(np.radians(degrees)))).astype(np.float32)


def step(*columns):
    return 2 + sum((np.arange(160) >= column) * EVERYWHERE for column in columns).astype(np.float32)


def test_averages_by_hand():
    scores = metrics.average_errors(np.array([2, 3, 7.2, 0.5]), np.array([2.0, 2, 4, 1]))
    log_rmse = np.sqrt(np.mean(np.log([1, 1.5, 1.8, 2]) ** 2))
    expected = {"rmse": (11.49 / 4) ** 0.5, "log_rmse": log_rmse, "rel": 1.8 / 4, "squared_rel": 3.31 / 4}
    assert scores == pytest.approx(expected | {"delta1": 0.25, "delta2": 0.5, "delta3": 0.75})


def test_ranges_and_directed_errors_by_hand():
    depth, truth = np.array([3.5, 2.5, 2, 2, 30]), np.array([2.5, 2.5, 3.2, 3.2, 20])
    by_range = metrics.errors_by_range(depth, truth)
    assert {start: scores["rel"] for start, scores in by_range.items()} == pytest.approx({2: 0.2, 3: 0.375, 10: 0.5})
    assert metrics.directed_errors(depth, truth) == {"too_far": 0.2, "too_near": 0.4}


def test_ause_and_coverage_by_hand():
    # For half of the steps the one pixel kept has error 3, not 1; the full mean is 2.
    scores = metrics.uncertainty_scores(np.array([1.0, 3.0]), np.array([9.0, 0.0]))
    assert scores == pytest.approx({"ause": 0.5, "coverage": 0.5})


def test_nearest_pixel():
    assert nearest_pixel(np.array([[1, 0, 0, 0, 0, 2]], np.float32)).tolist() == [[1, 1, 1, 2, 2, 2]]


@given(st.floats(-30, 30), st.floats(0.1, 10))
def test_a_turned_wall_is_flat_and_off_by_its_angle_at_any_scale(degrees, scale):
    errors = geometry.plane_errors(scale * wall(degrees), wall(10), [EVERYWHERE], CAMERA)
    assert errors == pytest.approx({"planarity": 0, "orientation": abs(degrees - 10)}, abs=0.01)


def test_ripples_of_2_cm_give_a_planarity_of_2_cm():
    ripples = 0.02 * (-1) ** np.indices(SHAPE).sum(axis=0)
    assert geometry.plane_errors(3 * (2 + ripples), wall(0), [EVERYWHERE], CAMERA)["planarity"] == pytest.approx(
        2, 0.01
    )


def test_true_planes_are_the_two_sides_of_a_corner():
    masks = geometry.true_planes(np.minimum(wall(30), wall(-30)), CAMERA)
    assert sorted(np.unique(np.sign(X[mask])).tolist() for mask in masks) == [[-1], [1]]
    assert min(mask.mean() for mask in masks) > 0.45


@pytest.mark.parametrize(
    ("found", "accuracy", "completeness"),
    [((40, 100), 0, 0), ((43, 103), 3, 3), ((40,), 0, 30), ((40, 70, 100), 0, 0), ((), 10, 10)],
)
def test_boundary_errors_of_moved_missing_and_far_false_edges(found, accuracy, completeness):
    def edges(columns):
        depth = step(0, *columns) - 0.5 * np.isin(np.arange(160), columns)  # so that an edge is one pixel wide
        return geometry.depth_edges(depth, EVERYWHERE)

    expected = {"edge_accuracy": accuracy, "edge_completeness": completeness}
    assert geometry.boundary_errors(edges(found), edges((40, 100))) == pytest.approx(expected)


@given(st.floats(0.01, 100))
def test_alignment_undoes_any_scale(scale):
    truth = step(40, 100) + Y
    aligned, found = geometry.align(scale * truth, truth, CAMERA)
    assert_allclose(aligned, truth, rtol=1e-4)
    assert found == pytest.approx(1 / scale, 1e-4)


def test_an_empty_pixel_counts_whole_and_only_holes_are_scored():
    case = Case("a", "b", np.zeros((*SHAPE, 3), np.uint8), wall(0) * (X < 0), wall(0), CAMERA)
    score = Judge(case, Protocol()).score("half", lambda _: (np.where((X > 0) & (Y > 0), 2, np.nan), None)).score
    assert (score.scores["rel"], score.scores["rmse"]) == pytest.approx((0.5, 2**0.5))


def test_robustness_shows_what_a_method_leans_on():
    rgb, truth = np.full((*SHAPE, 3), (200, 100, 100), np.uint8), np.where(Y > 0, 1, 2).astype(np.float32)
    judge = Judge(Case("a", "b", rgb, truth, truth, CAMERA), Protocol("colour", robustness=True))
    by_height = judge.score("height", lambda _: (truth, None)).score.robustness
    assert by_height == dict.fromkeys(by_height, 0) | {"upside down": 0.75}
    by_green = judge.score("green", lambda case: (case.truth * case.rgb[..., 1] / 100, None)).score.robustness
    assert list(by_green.values()) == pytest.approx([0, 0, 0.14, 1, 0.5])

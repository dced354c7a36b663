import copy

import pytest

from ntrans_ros.evaluation.accuracy import score_data_set
from ntrans_ros.evaluation.cases import Protocol
from ntrans_ros.evaluation.methods import baseline_methods, model_method, network_alone
from ntrans_ros.evaluation.tables import by_method, means
from ntrans_ros.inference.engines.eager import EagerEngine
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model.weights import load_weights

pytestmark = pytest.mark.slow


def scores(folder, methods, protocol, source=""):
    frames = [
        scored.score for scored in score_data_set(folder, methods, protocol) if source in scored.score.source.lower()
    ]
    return {method: means(frame.scores for frame in own) for method, own in by_method(frames).items()}


@pytest.mark.parametrize(
    ("name", "score", "nearest", "limit"), [("nyu500", "rmse", 0.239, 0.1065), ("holes", "rel", 0.0393, 0.0238)]
)
def test_completion(completer, real_data, name, score, nearest, limit):
    methods = {"ntrans": model_method(completer), "nearest": baseline_methods()["nearest pixel"]}
    found = scores(real_data / "bench" / name, methods, Protocol(geometry=False))
    assert found["nearest"][score] == pytest.approx(
        nearest, rel=0.02
    )  # scored independently, so it checks the protocol
    assert found["ntrans"][score] < limit
    assert 0.92 < found["ntrans"]["coverage"] < 0.98


def test_repair_in_int8_and_in_float32(completer, real_data):
    reference = copy.copy(completer)
    reference.engine = EagerEngine(load_weights(SHIPPED_WEIGHTS)[0])
    methods = {"int8": model_method(completer), "float32": model_method(reference)}
    ours, exact = scores(real_data / "bench" / "stereo", methods, Protocol("repair", geometry=False)).values()
    assert ours["rel"] < 0.024
    assert 0.93 < ours["coverage"] < 0.97
    assert ours["surely_wrong"] < 0.027
    for name in ("rel", "rmse", "coverage"):
        assert ours[name] == pytest.approx(exact[name], rel=0.02)


def test_boundaries_on_middlebury(completer, real_data):
    methods = {"ntrans": model_method(completer)} | baseline_methods()
    ours, *others = scores(real_data / "bench" / "holes", methods, Protocol(), "middlebury").values()
    for name in ("edge_accuracy", "edge_completeness"):
        assert ours[name] < min(other[name] for other in others)


def test_removal(completer, real_data):
    methods = {"ntrans": model_method(completer), "alone": network_alone(completer)}
    found = scores(real_data / "bench" / "holes", methods, Protocol("remove", geometry=False))
    assert found["ntrans"]["rel"] <= found["alone"]["rel"]
    assert 0.9 < found["ntrans"]["coverage"] < 0.975


def test_colour_alone(completer, real_data):
    methods = {"ntrans": model_method(completer, colour_only=True)}
    found = scores(real_data / "bench" / "nyu500", methods, Protocol("colour", geometry=False))["ntrans"]
    assert found["rel"] < 0.25
    assert found["coverage"] > 0.9
    on_tabletops = scores(real_data / "bench" / "cameras", methods, Protocol("colour", geometry=False))["ntrans"]
    assert on_tabletops["coverage"] > 0.85

import json
import subprocess
import sys
from contextlib import nullcontext

import cv2
import numpy as np
import onnx
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ntrans_ros import Completer, NTransError
from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.inference import device
from ntrans_ros.inference.building.build import build_graphs
from ntrans_ros.inference.engines import Task
from ntrans_ros.inference.engines.check import check_frame, disagreement
from ntrans_ros.inference.engines.cpu import CpuEngine, frame_inputs, open_session
from ntrans_ros.inference.engines.cuda import CapturedGraph, CudaEngine, HalfPrecisionModel
from ntrans_ros.inference.engines.eager import EagerEngine
from ntrans_ros.inference.graphs import ABOUT, COLOUR, FRAME, SHIPPED_GRAPHS, SIZES, fingerprint
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model.architecture import VIEW
from ntrans_ros.model.export import fixed_frame_graph
from ntrans_ros.model.frame import ColourModel, FrameModel
from ntrans_ros.model.weights import load_weights

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has CUDA")
NOISE = (0.002, 0.003)


@pytest.fixture(scope="module")
def network():
    return load_weights(SHIPPED_WEIGHTS)[0]


def tasks(completer, photo, size):
    """A dense and a sparse one."""
    rgb, raw, truth = (cv2.resize(image, size, interpolation=cv2.INTER_NEAREST) for image in photo)
    sparse = truth * (np.random.default_rng(0).random(truth.shape) < 500 / truth.size)
    return [completer.prepare(rgb, depth).task for depth in (raw, sparse)]


def test_the_shipped_graphs_are_not_stale():
    made_from = json.loads((SHIPPED_GRAPHS / ABOUT).read_text())["fingerprint"]
    assert made_from == fingerprint(SHIPPED_WEIGHTS), "the weights or the model's code changed: run `make graphs`"


def test_one_graph_computes_the_model_at_every_size(completer, network, photo, tmp_path):
    build_graphs(SHIPPED_WEIGHTS, tmp_path / "graphs", int8=False)
    engine = CpuEngine(tmp_path / "graphs", threads=2)
    for size in [(640, 480), (101, 67), (48, 333), (1000, 562), (640, 480)]:
        for task in tasks(completer, photo, size):
            outputs = engine.complete([task])[0]
            for output, expected in zip(outputs, EagerEngine(network).complete([task])[0], strict=True):
                assert np.isclose(output, expected, rtol=2e-3, atol=1e-4).mean() > 0.998


def test_a_frame_works_out_no_sizes_and_sizes_need_no_weights():
    frame, sizes = ({node.op_type for node in onnx.load(SHIPPED_GRAPHS / name).graph.node} for name in (FRAME, SIZES))
    assert not frame & {"Shape", "Range"}
    assert "QLinearConv" not in sizes


def test_the_picture_is_summed_as_bytes():
    assert [node.op_type for node in onnx.load(SHIPPED_GRAPHS / FRAME).graph.node].count("MatMulInteger") == 3


def test_a_fixed_graph_needs_no_padding(network):
    task = Task(*check_frame((64, 96)), NOISE, 2)
    session = open_session(fixed_frame_graph(network, (64, 96), NOISE, 2), 1)
    outputs = session.run(None, {"rgb": task.rgb[None], "depth": task.depth[None, None]})
    assert disagreement([image[0, 0] for image in outputs], EagerEngine(network).complete([task])[0]) is None


def test_int8_costs_little_accuracy(completer, network, photo):
    truth = photo[2]
    for task in tasks(completer, photo, (640, 480)):
        answers = (engine.complete([task])[0] for engine in (completer.engine, EagerEngine(network)))
        ours, reference = (
            [np.mean(image[truth > 0] / truth[truth > 0]) for image in (np.abs(depth - truth), sigma)]
            for depth, sigma, _ in answers
        )
        assert ours == pytest.approx(reference, rel=0.12)  # one frame; the slow tests hold a whole set to 2%


def test_colour_alone_is_as_exact_as_the_model(completer, network, photo):
    view = cv2.resize(photo[0], VIEW)
    np.testing.assert_allclose(completer.engine.from_colour(view), EagerEngine(network).from_colour(view), rtol=1e-3)


@pytest.mark.parametrize("name", [FRAME, COLOUR])
def test_the_shipped_graphs_suit_any_processor(name):
    assert {node.domain for node in onnx.load(SHIPPED_GRAPHS / name).graph.node} <= {"", "com.microsoft"}


def test_no_sum_of_two_products_overflows_16_bits():
    graph = onnx.load(SHIPPED_GRAPHS / FRAME).graph
    names = {node.input[3] for node in graph.node if node.op_type == "QLinearConv"}
    weights = [onnx.numpy_helper.to_array(tensor).astype(int) for tensor in graph.initializer if tensor.name in names]
    assert len(weights) > 100
    assert 2 * 255 * max(np.abs(weight).max() for weight in weights) < 2**15


def test_the_cpu_path_and_the_commands_work_without_torch(photo, tmp_path):
    cv2.imwrite(str(tmp_path / "rgb.png"), photo[0])
    cv2.imwrite(str(tmp_path / "depth.png"), photo[1])
    code = """import sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "safetensors"]))
import ntrans_ros.cli.bag, ntrans_ros.cli.bench, ntrans_ros.cli.demo, ntrans_ros.cli.eval
from ntrans_ros.cli import main
sys.exit(main(["complete", "rgb.png", "depth.png", "-o", "both"]) or main(["complete", "rgb.png", "-o", "colour"]))"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.skipif(torch.__version__ < "2.5", reason="float16 autocast on a CPU needs a newer torch")
def test_half_precision_agrees_with_float32_on_the_cpu(completer, network, photo):
    model = HalfPrecisionModel(FrameModel(network))
    for task in [*tasks(completer, photo, (128, 96)), Task(*check_frame((120, 160)), NOISE, 2)]:
        inputs = frame_inputs(task)
        outputs = model(*(torch.tensor(inputs[name]) for name in ("rgb", "depth", "noise")), task.factor)[0].numpy()
        assert outputs.dtype == np.float32
        assert disagreement(list(outputs), EagerEngine(network).complete([task])[0]) is None


class OnOneDevice(TorchDispatchMode):
    """A CUDA graph can hold neither a tensor on the host nor a wait for one."""

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        tensors = [leaf for leaf in tree_leaves([arguments, keywords]) if isinstance(leaf, torch.Tensor)]
        assert all(tensor.is_meta or not tensor.dim() for tensor in tensors), operator
        return operator(*arguments, **(keywords or {}))


def test_the_models_stay_on_their_device(monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    network = load_weights(SHIPPED_WEIGHTS)[0].to("meta")
    rgb, depth = torch.zeros(2, 100, 130, 3, dtype=torch.uint8, device="meta"), torch.ones(2, 1, 100, 130).to("meta")
    with OnOneDevice():
        assert FrameModel(network)(rgb, depth, torch.ones(2, device="meta"), 3)[0].shape == depth.shape
        assert ColourModel(network)(rgb[:, :96, :128])[0].shape == (2, 1, 12, 16)


@pytest.mark.parametrize(
    ("index", "factor", "name"), [(0, 1.002, "depth"), (0, np.nan, "depth"), (1, 1.1, "uncertainty")]
)
def test_the_check_notices_a_wrong_engine(index, factor, name):
    reference = [np.ones((4, 4))] * 3
    wrong = [image * (factor if place == index else 1) for place, image in enumerate(reference)]
    assert disagreement(reference, reference) is None
    assert disagreement(wrong, reference).startswith(name)


@without_gpu
def test_a_fast_path_that_cannot_run_gives_way_to_eager(network, caplog):
    rgb, depth = check_frame((48, 64))
    batch = [Task(rgb, depth, NOISE, 1), Task(rgb, 2 * depth, NOISE, 1)]
    for task, maps in zip(batch, CudaEngine(network).complete(batch), strict=True):
        np.testing.assert_allclose(maps, EagerEngine(network).complete([task])[0], rtol=1e-2, atol=1e-4)
    assert "eager float32" in caplog.text


@without_gpu
def test_a_gpu_that_torch_cannot_use_is_passed_over_with_the_reason(monkeypatch):
    monkeypatch.setattr(device, "_has_nvidia_driver", lambda: True)
    assert device.choose_device("auto")[1].startswith("there is an NVIDIA driver, and torch")

    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    for name, answer in (("is_available", True), ("device_count", 1), ("get_device_name", "GTX 1060")):
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    monkeypatch.setattr(torch, "ones", no_kernel)
    chosen, reason = device.choose_device("auto")
    assert chosen == "cpu"
    assert "cannot run on GTX 1060" in reason
    with pytest.raises(NTransError, match="no kernel image"):
        device.choose_device("cuda")


@needs_gpu
def test_the_cuda_path_agrees_with_float32_as_the_size_changes(network, photo):
    on_gpu, results = Completer("cuda"), []
    for size in [(640, 480), (101, 67), (1280, 720), (640, 480)]:
        for task in tasks(on_gpu, photo, size):
            assert isinstance(on_gpu.engine.runner((1, *size[::-1]), task.factor), CapturedGraph)
            results.append((task, on_gpu.engine.complete([task])[0]))
    for task, maps in results:
        assert disagreement(maps, EagerEngine(network).complete([task])[0]) is None


@needs_gpu
def test_the_cuda_path_takes_batches_and_colour_alone(completer, photo):
    on_gpu, pairs = Completer("cuda"), [photo[:2], (photo[0][::-1], to_metres(photo[1])[::-1])]
    for pair, result in zip(pairs, on_gpu.complete_batch(pairs), strict=True):
        alone = on_gpu.complete(*pair)
        assert disagreement([result.depth, result.uncertainty], [alone.depth, alone.uncertainty]) is None
    guesses = (each.complete(photo[0], None).depth for each in (on_gpu, completer))
    assert np.abs(np.log(np.divide(*guesses))).mean() < 0.05

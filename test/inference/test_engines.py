import cv2
import numpy as np
import pytest
import torch

from ntrans_ros import Completer
from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.inference.engines.check import check_frame, disagreement
from ntrans_ros.inference.engines.cuda import CudaGraphEngine, HalfPrecisionModel, checked_cuda_engine
from ntrans_ros.inference.engines.eager import EagerEngine

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


def frames(photo, size):
    rgb, raw, truth = (cv2.resize(image, size, interpolation=cv2.INTER_NEAREST) for image in photo)
    return [(rgb, to_metres(raw)), (rgb, truth * (np.random.default_rng(0).random(truth.shape) < 500 / truth.size))]


def assert_close(outputs, reference, depth):
    for output, expected in zip(outputs[:2], reference, strict=False):
        error = np.abs(output / expected - 1)[depth == 0]
        assert error.mean() < 0.001 * (1 if output is outputs[0] else 10)
        assert np.percentile(error, 99) < 0.01 * (1 if output is outputs[0] else 10)


@pytest.mark.parametrize("size", [(640, 480), (101, 67), (1280, 720)])
def test_the_cpu_path_agrees_with_float32(completer, photo, size):
    for rgb, depth in frames(photo, size):
        outputs, reference = completer.engine(depth.shape)(rgb, depth), EagerEngine(completer.model)(rgb, depth)
        for output, expected in zip(outputs, reference, strict=True):
            np.testing.assert_allclose(output, expected, rtol=2e-3, atol=1e-4)


@pytest.mark.skipif(torch.__version__ < "2.5", reason="float16 autocast on a CPU needs a newer torch")
def test_half_precision_agrees_with_float32_on_the_cpu(completer, photo):
    model = HalfPrecisionModel(completer.model)
    for rgb, depth in [*frames(photo, (160, 120)), check_frame((120, 160))]:
        outputs = list(model(torch.tensor(rgb)[None], torch.tensor(depth)[None, None])[:, 0, 0].numpy())
        assert outputs[0].dtype == np.float32
        assert_close(outputs, EagerEngine(completer.model)(rgb, depth), depth)


@pytest.mark.parametrize(
    ("index", "factor", "name"), [(0, 1.002, "depth"), (0, np.nan, "depth"), (1, 1.1, "uncertainty")]
)
def test_the_check_notices_a_wrong_engine(index, factor, name):
    reference = [np.ones((4, 4))] * 3
    wrong = [image * (factor if place == index else 1) for place, image in enumerate(reference)]
    assert disagreement(reference, reference, reference[0] > 0) is None
    assert disagreement(wrong, reference, reference[0] > 0).startswith(name)


@pytest.mark.skipif(torch.cuda.is_available(), reason="the fast path works on this machine")
def test_a_fast_path_that_cannot_run_gives_way_to_eager(completer, caplog):
    assert isinstance(checked_cuda_engine(completer.model, (48, 64)), EagerEngine)
    assert "eager float32" in caplog.text


@needs_gpu
def test_the_cuda_path_agrees_with_float32_as_the_size_changes(completer, photo):
    on_gpu, results = Completer("cuda"), []
    for size in [(640, 480), (101, 67), (1280, 720), (640, 480)]:
        assert isinstance(on_gpu.engine(size[::-1]), CudaGraphEngine)
        results += [(rgb, depth, on_gpu.complete(rgb, depth)) for rgb, depth in frames(photo, size)]
    for rgb, depth, result in results:
        assert_close([result.depth, result.uncertainty], EagerEngine(completer.model)(rgb, depth), depth)
        np.testing.assert_array_equal(result.depth[depth > 0], depth[depth > 0])


@needs_gpu
def test_the_cuda_path_takes_batches_and_colour_alone(completer, photo):
    on_gpu, pairs = Completer("cuda"), list(frames(photo, (640, 480)))
    assert isinstance(on_gpu.engine((len(pairs), 480, 640)), CudaGraphEngine)
    for (rgb, depth), result in zip(pairs, on_gpu.complete_batch(pairs), strict=True):
        assert_close([result.depth, result.uncertainty], EagerEngine(completer.model)(rgb, depth), depth)
    np.testing.assert_allclose(
        on_gpu.complete(photo[0], None).depth, completer.complete(photo[0], None).depth, rtol=0.01
    )

"""The CUDA path: one CUDA graph for a whole frame, with half-precision convolutions and pinned buffers."""

import copy
import logging
import threading

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ntrans_ros.arrays import Array
from ntrans_ros.inference.engines import Engine
from ntrans_ros.inference.engines.check import check_frame, disagreement
from ntrans_ros.inference.engines.eager import EagerEngine
from ntrans_ros.model.frame import FrameModel

_log = logging.getLogger(__name__)


class HalfPrecisionModel(nn.Module):
    """A copy of the model whose convolutions run in float16. Depth arithmetic and ordinal decoding stay float32."""

    def __init__(self, model: FrameModel) -> None:
        super().__init__()
        self.model = copy.deepcopy(model)
        for block in list(self.model.modules()):
            if isinstance(block, nn.Sequential) and len(block) > 1 and isinstance(block[1], nn.BatchNorm2d):
                block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()  # type: ignore[type-var]
        for layer in self.model.modules():
            if isinstance(layer, nn.Conv2d):
                layer.to(dtype=torch.float16, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.no_grad()
    def forward(self, rgb: Tensor, depth: Tensor) -> Tensor:
        """The three outputs as one 3xNx1xHxW tensor, so that one copy brings them to the host."""
        with torch.autocast(depth.device.type, dtype=torch.float16, cache_enabled=False):
            return torch.stack(self.model(rgb, depth))


class CudaGraphEngine:
    """Runs depth of one shape: HxW, or NxHxW for a batch."""

    def __init__(self, model: FrameModel, shape: tuple[int, ...]) -> None:
        self._device = next(model.parameters()).device
        self._model = HalfPrecisionModel(model)  # the graph reads its weights, so it must stay alive
        self._replaying = threading.Lock()
        self._staged = (
            torch.zeros(*shape, 3, dtype=torch.uint8, pin_memory=True),
            torch.ones(shape, pin_memory=True),
        )
        self._staged_outputs = torch.empty(3, *shape, pin_memory=True)
        with torch.cuda.device(self._device):
            self._inputs = [tensor.to(self._device) for tensor in self._staged]
            batch = self._inputs[0].view(-1, *shape[-2:], 3), self._inputs[1].view(-1, 1, *shape[-2:])
            self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                for _ in range(3):  # cuDNN and cuBLAS set themselves up on first use, which cannot be captured
                    self._model(*batch)
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._outputs = self._model(*batch).view(3, *shape)

    def __call__(self, rgb: Array, depth: Array) -> list[Array]:
        with self._replaying, torch.cuda.device(self._device), torch.cuda.stream(self._stream):
            for array, staged, on_device in zip((rgb, depth), self._staged, self._inputs, strict=True):
                staged.numpy()[...] = array
                on_device.copy_(staged, non_blocking=True)
            self._graph.replay()
            self._staged_outputs.copy_(self._outputs, non_blocking=True)
            self._stream.synchronize()
            return list(self._staged_outputs.numpy().copy())


def checked_cuda_engine(model: FrameModel, shape: tuple[int, ...]) -> Engine:
    """The graph engine if it agrees with eager float32 on a test frame here, and else eager."""
    eager = EagerEngine(model)
    rgb, depth = check_frame(shape)
    try:
        fast = CudaGraphEngine(model, shape)
        fault = disagreement(fast(rgb, depth), eager(rgb, depth), depth == 0)
    except RuntimeError as error:
        fault = str(error).partition("\n")[0]
    if fault is None:
        return fast
    _log.warning("the fast CUDA path failed its check (%s), so frames run in eager float32", fault)
    return eager

"""The CUDA path: one CUDA graph for a whole frame, with half-precision convolutions and pinned buffers."""

import copy
import logging
import threading
from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ntrans_ros.arrays import Array
from ntrans_ros.inference.engines import Task
from ntrans_ros.inference.engines.check import check_frame, disagreement
from ntrans_ros.inference.engines.eager import EagerEngine
from ntrans_ros.inference.options import Options
from ntrans_ros.model.frame import FrameModel
from ntrans_ros.model.network import NTransNet

_log = logging.getLogger(__name__)
_KEPT_SHAPES = 16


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
    def forward(self, rgb: Tensor, depth: Tensor, noise: Tensor, factor: int) -> Tensor:
        """The three outputs as one Nx3xHxW tensor, so that one copy brings them to the host."""
        with torch.autocast(depth.device.type, dtype=torch.float16, cache_enabled=False):
            return torch.cat(self.model(rgb, depth, noise, factor), dim=1)


class CapturedGraph:
    """Runs batches of one NxHxW shape and one factor."""

    def __init__(self, model: HalfPrecisionModel, shape: tuple[int, ...], factor: int) -> None:
        batch, height, width = shape
        self._device = next(model.parameters()).device
        self._model = model  # the graph reads its weights, so it must stay alive
        self._replaying = threading.Lock()
        self._staged = (
            torch.zeros(*shape, 3, dtype=torch.uint8, pin_memory=True),
            torch.ones(batch, 1, height, width, pin_memory=True),
            torch.zeros(2, pin_memory=True),
        )
        self._staged_outputs = torch.empty(batch, 3, height, width, pin_memory=True)
        with torch.cuda.device(self._device):
            self._inputs = [tensor.to(self._device) for tensor in self._staged]
            self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                for _ in range(3):  # cuDNN and cuBLAS set themselves up on first use, which cannot be captured
                    model(*self._inputs, factor)
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._outputs = model(*self._inputs, factor)

    def complete(self, tasks: Sequence[Task]) -> list[list[Array]]:
        """As `Engine.complete`."""
        with self._replaying, torch.cuda.device(self._device), torch.cuda.stream(self._stream):
            rgb, depth, noise = (staged.numpy() for staged in self._staged)
            for place, task in enumerate(tasks):
                rgb[place], depth[place], noise[:] = task[:3]
            for staged, on_device in zip(self._staged, self._inputs, strict=True):
                on_device.copy_(staged, non_blocking=True)
            self._graph.replay()
            self._staged_outputs.copy_(self._outputs, non_blocking=True)
            self._stream.synchronize()
            return [list(maps.copy()) for maps in self._staged_outputs.numpy()]


class CudaEngine:
    """Captures a graph for each shape, and uses it if it agrees with eager float32 on a test frame."""

    def __init__(self, network: NTransNet) -> None:
        self.architecture = network.architecture
        self._eager, self._half = EagerEngine(network), HalfPrecisionModel(FrameModel(network))
        self._capturing = threading.Lock()
        self.runner = lru_cache(maxsize=_KEPT_SHAPES)(self._capture)
        """What runs batches of an NxHxW shape and a factor."""

    def complete(self, tasks: Sequence[Task]) -> list[list[Array]]:
        with self._capturing:
            runner = self.runner((len(tasks), *tasks[0].depth.shape), tasks[0].factor)
        return runner.complete(tasks)

    def from_colour(self, view: Array) -> list[Array]:
        return self._eager.from_colour(view)

    def _capture(self, shape: tuple[int, ...], factor: int) -> CapturedGraph | EagerEngine:
        tasks = [Task(*check_frame(shape[1:]), Options.noise, factor)] * shape[0]
        try:
            fast = CapturedGraph(self._half, shape, factor)
            fault = disagreement(fast.complete(tasks)[-1], self._eager.complete(tasks[:1])[0])
        except RuntimeError as error:
            fault = str(error).partition("\n")[0]
        if fault is None:
            return fast
        _log.warning("the fast CUDA path failed its check (%s), so frames run in eager float32", fault)
        return self._eager

"""The CPU path: ONNX Runtime, on graphs that were made from the PyTorch model. It needs no torch."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

from ntrans_ros.arrays import Array
from ntrans_ros.inference.engines import Task
from ntrans_ros.inference.graphs import COLOUR, FRAME, SIZES, read_architecture

_KEPT_SIZES = 8


def open_session(
    graph: Path | bytes, threads: int, *, optimised: bool = False, keeps_memory: bool = True
) -> onnxruntime.InferenceSession:
    """A quiet session. A graph that is already `optimised` loads several times faster."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Planned memory would be kept for every size of frame, and saves only 2% of the time.
    options.enable_mem_pattern = options.enable_mem_reuse = False
    options.enable_cpu_mem_arena = keeps_memory
    if optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        keep_as_written(options)
    # Workers spin between a frame's operators, but sleep between frames.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def keep_as_written(options: onnxruntime.SessionOptions) -> None:
    """Nodes run in the file's order, which is kinder to the cache, and no quantising nodes are added among them."""
    options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
    options.add_session_config_entry("session.disable_quant_qdq", "1")


def frame_inputs(task: Task) -> dict[str, Array]:
    """The inputs of the exported frame graph."""
    noise, factor = np.array(task.noise, np.float32), np.array(task.factor, np.int64)
    return {"rgb": task.rgb[None], "depth": task.depth[None, None], "noise": noise, "factor": factor}


class CpuEngine:
    """Runs a folder of graphs. One graph serves every size of frame."""

    def __init__(self, graphs: Path, *, threads: int) -> None:
        self.architecture = read_architecture(graphs)
        self._graphs, self._threads = graphs, threads
        self._frame = self._open(FRAME)
        self._sizes = open_session(graphs / SIZES, 1, optimised=True, keeps_memory=False)
        self._constants = lru_cache(maxsize=_KEPT_SIZES)(self._work_out_constants)

    def complete(self, tasks: Sequence[Task]) -> list[list[Array]]:
        inputs = (frame_inputs(task) | self._constants(task.depth.shape, task.factor) for task in tasks)
        return [[image[0, 0] for image in self._frame.run(None, given)] for given in inputs]

    def from_colour(self, view: Array) -> list[Array]:
        return [image[0, 0] for image in self._colour.run(None, {"rgb": view[None]})]

    @cached_property
    def _colour(self) -> onnxruntime.InferenceSession:
        return self._open(COLOUR)

    def _work_out_constants(self, shape: tuple[int, int], factor: int) -> dict[str, Array]:
        """The frame graph's further inputs, such as shapes and kernels, which depend on no pixel."""
        blank = Task(np.zeros((*shape, 3), np.uint8), np.zeros(shape, np.float32), (0, 0), factor)
        names = [output.name for output in self._sizes.get_outputs()]
        return dict(zip(names, self._sizes.run(names, frame_inputs(blank)), strict=True))

    def _open(self, name: str) -> onnxruntime.InferenceSession:
        return open_session(self._graphs / name, self._threads, optimised=self.architecture.repair)

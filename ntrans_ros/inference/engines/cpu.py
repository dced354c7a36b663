"""The CPU path: ONNX Runtime, on graphs that were made from the PyTorch model. It needs no torch."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime

from ntrans_ros.arrays import Array
from ntrans_ros.inference.engines import Task
from ntrans_ros.inference.graphs import COLOUR, FRAME, read_architecture


def open_session(graph: Path | bytes, threads: int, *, optimised: bool = False) -> onnxruntime.InferenceSession:
    """A quiet session. A graph that is already `optimised` loads several times faster."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Planned memory would be kept for every size of frame, and is slower than taking what was freed last.
    options.enable_mem_pattern = options.enable_mem_reuse = False
    if optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Workers spin between a frame's operators, but sleep between frames.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def frame_inputs(task: Task) -> dict[str, Array]:
    """The frame graph's inputs."""
    noise, factor = np.array(task.noise, np.float32), np.array(task.factor, np.int64)
    return {"rgb": task.rgb[None], "depth": task.depth[None, None], "noise": noise, "factor": factor}


class CpuEngine:
    """Runs a folder of graphs. One graph serves every size of frame."""

    def __init__(self, graphs: Path, *, threads: int) -> None:
        self.architecture = read_architecture(graphs)
        self._graphs, self._threads = graphs, threads
        self._frame = self._open(FRAME)

    def complete(self, tasks: Sequence[Task]) -> list[list[Array]]:
        return [[image[0, 0] for image in self._frame.run(None, frame_inputs(task))] for task in tasks]

    def from_colour(self, view: Array) -> list[Array]:
        return [image[0, 0] for image in self._colour.run(None, {"rgb": view[None]})]

    @cached_property
    def _colour(self) -> onnxruntime.InferenceSession:
        return self._open(COLOUR)

    def _open(self, name: str) -> onnxruntime.InferenceSession:
        return open_session(self._graphs / name, self._threads, optimised=self.architecture.repair)

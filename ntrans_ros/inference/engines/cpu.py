"""The CPU path: ONNX Runtime, on a graph made from the PyTorch model."""

import onnxruntime

from ntrans_ros.arrays import Array
from ntrans_ros.inference.engines import as_batch
from ntrans_ros.model.frame import INPUT_NAMES


class CpuEngine:
    """Runs a graph from `to_onnx`."""

    def __init__(self, graph: bytes, *, threads: int) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Workers spin between a frame's operators, but sleep between frames.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __call__(self, rgb: Array, depth: Array) -> list[Array]:
        inputs = dict(zip(INPUT_NAMES, as_batch(rgb, depth), strict=True))
        return [output.reshape(depth.shape) for output in self._session.run(None, inputs)]

"""From an exported graph to one that ONNX Runtime loads at once, and runs fast on any processor."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime

from ntrans_ros.arrays import Array
from ntrans_ros.inference.building import arithmetic, int8, layout
from ntrans_ros.inference.building.editing import Graph
from ntrans_ros.inference.building.sizes import Probes, share_sizes
from ntrans_ros.inference.engines.cpu import keep_as_written

_ARITHMETIC = (
    arithmetic.fuse_softsign,  # first, because the others would break its pattern up
    arithmetic.merge_scalings,
    arithmetic.scale_while_quantising,
    arithmetic.fuse_ramp,
    arithmetic.fuse_step,
    arithmetic.stack_last,
    arithmetic.stack_once,
    arithmetic.slice_once,
    arithmetic.move_bytes,
    arithmetic.enlarge_by_products,
)


def optimise(exported: bytes, probes: Probes, calibration: Sequence[dict[str, Array]] = ()) -> Graph:
    """The same function, faster. With inputs for `calibration`, the convolutions are in int8."""
    graph = _folded(exported)
    graph.exhaust(*_ARITHMETIC)
    if calibration:
        graph.apply(int8.split_joined_convolution)
        int8.round_weights(graph, calibration)
        graph = Graph(int8.quantise(graph.serialised(), calibration))
        graph.exhaust(*_ARITHMETIC, int8.rectify_in_bytes)
        layout.group_pixels(graph, probes)
        graph.exhaust(layout.convolve_channels_last, layout.stay_channels_last)
    graph.apply(arithmetic.sum_by_products)  # only now, so that its convolutions stay in float32
    share_sizes(graph, probes)
    return _folded(graph.serialised())


def _folded(model: bytes) -> Graph:
    """With constants worked out, repeated nodes merged, and batch normalisation taken into the convolutions."""
    options = onnxruntime.SessionOptions()
    keep_as_written(options)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level = 3
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "folded.onnx")
        options.optimized_model_filepath = str(file)
        # That one would undo the layouts that the model and our rules choose.
        onnxruntime.InferenceSession(
            model, options, ["CPUExecutionProvider"], disabled_optimizers=["TransposeOptimizer"]
        )
        return Graph(file.read_bytes())

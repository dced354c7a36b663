"""Convolutions and the features between them in 8 bits. All arithmetic on depth stays in float32."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

from ntrans_ros.arrays import Array
from ntrans_ros.inference.building.editing import Graph, attributes
from ntrans_ros.inference.building.sizes import observe

_CARRIERS = ("Relu", "Clip", "Resize")  # a feature that passes through these is still a feature
_LARGEST_WEIGHT = 64  # in steps, with the quantiser's reduced range


def quantise(graph: bytes, examples: Sequence[dict[str, Array]]) -> bytes:
    """The graph in int8. `examples` are inputs that set each feature's range."""
    onnxruntime.set_default_logger_severity(3)
    with TemporaryDirectory() as scratch:
        plain, eight_bit = Path(scratch, "plain.onnx"), Path(scratch, "eight_bit.onnx")
        model = onnx.load_from_string(graph)
        quantization.quant_utils.add_pre_process_metadata(model)
        onnx.save(model, plain)
        quantization.quantize_static(
            plain,
            eight_bit,
            _Examples(examples),
            quantization.QuantFormat.QOperator,
            nodes_to_quantize=_feature_nodes(model.graph),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # without VNNI, two products of 8 bits each overflow the 16 bits that they are added in
        )
        return eight_bit.read_bytes()


def round_weights(graph: Graph, examples: Sequence[dict[str, Array]]) -> None:
    """Round as the quantiser will, and take what that adds on average out of the biases (Nagel et al., 2019).

    Otherwise the shifts add up from layer to layer, and sigma comes out several percent off.
    """
    inputs = [node.input[0] for node in graph.nodes if node.op_type == "Conv"]
    totals: dict[str, Array | float] = dict.fromkeys(inputs, 0.0)
    for example in examples:  # one at a time, since each fills tens of megabytes
        for name, (features,) in observe(graph, list(totals), [example]).items():
            totals[name] += features.mean(axis=(0, 2, 3))
    # In the nodes' order, because a replaced node renames the next one's input.
    means = (np.divide(totals[name], len(examples)) for name in inputs)

    def rounded(graph: Graph, node: onnx.NodeProto) -> str | None:
        if node.op_type != "Conv":
            return None
        exact, groups = graph.constants[node.input[1]], attributes(node).get("group", 1)
        step = np.abs(exact).max(axis=(1, 2, 3), keepdims=True).clip(1e-30) / _LARGEST_WEIGHT
        weights = np.rint(exact / step) * step
        errors = (weights - exact).sum(axis=(2, 3)).reshape(groups, -1, exact.shape[1])
        shift = (errors @ next(means).reshape(groups, -1, 1)).ravel()
        bias = graph.constants[node.input[2]] if node.input[2:] else 0
        return graph.redo(node, node.input[0], graph.constant(weights), graph.constant(bias - shift))[0]

    graph.apply(rounded)


def split_joined_convolution(graph: Graph, node: onnx.NodeProto) -> str | None:
    """A convolution of two stacked features is the sum of two. In 8 bits, stacking would rescale both, byte by byte."""
    stack = graph.private_maker(node.input[0], "Concat") if node.op_type == "Conv" else None
    if stack is None or len(stack.input) != 2 or not (channels := _channels(graph, stack.input[0])):
        return None
    first, second = map(graph.constant, np.split(graph.constants[node.input[1]], [channels], axis=1))
    with_bias = graph.redo(node, stack.input[0], first)[0]
    return graph.add("Add", with_bias, graph.add("Conv", stack.input[1], second, **attributes(node)))


def rectify_in_bytes(graph: Graph, node: onnx.NodeProto) -> str | None:
    """A ReLU that the quantiser left needs no floats: it raises bytes to the one that stands for zero."""
    back = graph.maker(node.input[0], "QuantizeLinear") if node.op_type == "QLinearConv" else None
    relu = back and graph.maker(back.input[0], "Relu")
    if not (source := relu and graph.maker(relu.input[0], "DequantizeLinear")):
        return None
    features, scale, zero = source.input
    finer = graph.constants[node.input[1]].item() / graph.constants[scale].item()  # a bias counts the input's steps
    bias = [graph.constant(np.rint(graph.constants[name] * finer).astype(np.int32)) for name in node.input[8:]]
    return graph.redo(node, graph.add("Clip", features, zero), scale, zero, *node.input[3:8], *bias)[0]


def _channels(graph: Graph, features: str) -> int | None:
    """How many channels a convolution's output has, or a sum with one."""
    if node := graph.maker(features, "Conv"):
        return len(graph.constants[node.input[1]])
    node = graph.maker(features, "Add", *_CARRIERS)
    return _channels(graph, node.input[0]) if node else None


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, examples: Sequence[dict[str, Array]]) -> None:
        self._remaining = iter(examples)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._remaining, None)


def _feature_nodes(graph: onnx.GraphProto) -> list[str]:
    """The convolutions, and what only passes their outputs on."""
    features: dict[str, str] = {}
    readers = Counter(name for node in graph.node for name in node.input)
    for node in graph.node:
        if node.op_type == "Relu" and readers[node.input[0]] > 1:
            continue  # the quantiser folds every ReLU into its input's range, which is wrong if that has other readers
        carries = node.op_type in _CARRIERS and node.input[0] in features
        joins = node.op_type == "Add" and all(name in features for name in node.input)
        if node.op_type == "Conv" or carries or joins:
            features[node.output[0]] = node.name
    return list(features.values())

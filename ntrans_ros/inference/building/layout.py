"""Rules that lay 8-bit features out as ONNX Runtime's fast convolutions want them: channels last, in whole groups."""

from collections.abc import Sequence

import numpy as np
from onnx import NodeProto

from ntrans_ros.arrays import Array
from ntrans_ros.inference.building.editing import MICROSOFT, Graph, attributes
from ntrans_ros.inference.building.sizes import Probes, observe

# With other counts of channels, a convolution or its transposition takes a path that is up to four times slower.
_INPUT_GROUP, _OUTPUT_GROUP, _FEWEST_OUTPUTS = 8, 4, 16
_CHANNELS_LAST, _CHANNELS_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]


def group_pixels(graph: Graph, probes: Probes) -> None:
    """A 1x1 convolution with 2, 4 or 8 outputs takes several pixels as one, wherever their number allows it."""
    seen = observe(graph, [node.output[0] for node in graph.nodes if _is_narrow(graph, node)], probes)

    def group(graph: Graph, node: NodeProto) -> str | None:
        if node.output[0] not in seen or any(answer.size % _FEWEST_OUTPUTS for answer in seen[node.output[0]]):
            return None
        weights, *by_output = _parameters(graph, node)
        outputs, inputs = weights.shape[:2]
        pixels = _FEWEST_OUTPUTS // outputs
        diagonal = np.kron(np.eye(pixels, dtype=weights.dtype)[..., None, None], weights)
        features = graph.add("Transpose", node.input[0], perm=_CHANNELS_LAST)
        grouped = graph.add("Reshape", features, [0, -1, 1, pixels * inputs])
        result = _convolved(graph, node, grouped, [diagonal, *(np.tile(values, pixels) for values in by_output)])
        shape = graph.add("Concat", graph.add("Shape", features, end=3), [outputs], axis=0)
        return graph.add("Transpose", graph.add("Reshape", result, shape), perm=_CHANNELS_FIRST)

    graph.apply(group)


def convolve_channels_last(graph: Graph, node: NodeProto) -> str | None:
    """A convolution between two transpositions, with idle channels added to fill its groups."""
    if node.op_type != "QLinearConv" or node.domain == MICROSOFT:
        return None
    weights, *by_output = _parameters(graph, node)
    outputs, inputs = weights.shape[:2]
    more_inputs, more_outputs = -inputs % _INPUT_GROUP, max(-outputs % _OUTPUT_GROUP, _FEWEST_OUTPUTS - outputs)
    if attributes(node).get("group", 1) > 1:
        more_inputs = more_outputs = 0
    weights = np.pad(weights, [(0, more_outputs), (0, more_inputs), (0, 0), (0, 0)])
    by_output = [np.resize(values, len(weights)) for values in by_output]
    features = _with_idle_channels(graph, node.input[0], more_inputs) if more_inputs else node.input[0]
    result = _convolved(graph, node, graph.add("Transpose", features, perm=_CHANNELS_LAST), [weights, *by_output])
    result = graph.add("Transpose", result, perm=_CHANNELS_FIRST)
    return graph.add("Slice", result, [0], [outputs], [1]) if more_outputs else result


def stay_channels_last(graph: Graph, node: NodeProto) -> str | None:
    """What lies between two convolutions works in their layout, so that the transpositions cancel."""
    if not node.input or not (features := _before_transposition(graph, node.input[0])):
        return None
    if node.op_type == "Transpose" and attributes(node)["perm"] == _CHANNELS_LAST:
        return features
    if node.op_type == "Clip":
        result = graph.redo(node, features)[0]
    elif node.op_type == "QLinearAdd" and (other := _before_transposition(graph, node.input[3])):
        result = graph.redo(node, features, *node.input[1:3], other)[0]
    elif _doubles(graph, node):
        result = _doubled(graph, features)
    else:
        return None
    return graph.add("Transpose", result, perm=_CHANNELS_FIRST)


def _is_narrow(graph: Graph, node: NodeProto) -> bool:
    if node.op_type != "QLinearConv":
        return False
    (outputs, _, *kernel), settings = graph.constants[node.input[3]].shape, attributes(node)
    return (
        outputs in (2, 4, 8) and kernel == settings.get("strides", [1, 1]) == [1, 1] and settings.get("group", 1) == 1
    )


def _parameters(graph: Graph, convolution: NodeProto) -> list[Array]:
    """The weights; and each output's scale, zero and bias, if there is one."""
    return [graph.constants[name] for name in (*convolution.input[3:6], *convolution.input[8:])]


def _convolved(graph: Graph, like: NodeProto, features: str, parameters: Sequence[Array]) -> str:
    inputs: list[str | Array] = [features, *like.input[1:3], *parameters[:3], *like.input[6:8], *parameters[3:]]
    return graph.add("QLinearConv", *inputs, domain=MICROSOFT, channels_last=1, **attributes(like))


def _with_idle_channels(graph: Graph, features: str, count: int) -> str:
    """Of a stack, only the last part is padded, which spares a copy."""
    stack = graph.private_maker(features, "Concat")
    *others, last = stack.input if stack and attributes(stack)["axis"] == 1 else [features]
    padded = graph.add("Pad", last, [0, 0, 0, 0, 0, count, 0, 0])
    return graph.add("Concat", *others, padded, axis=1) if others else padded


def _before_transposition(graph: Graph, features: str) -> str | None:
    transposition = graph.maker(features, "Transpose")
    return transposition.input[0] if transposition and attributes(transposition)["perm"] == _CHANNELS_FIRST else None


def _doubles(graph: Graph, node: NodeProto) -> bool:
    repeats = node.op_type == "Resize" and attributes(node)["mode"] == b"nearest"
    return repeats and np.array_equal(graph.constants.get(node.input[2], []), [1, 1, 2, 2])


def _doubled(graph: Graph, features: str) -> str:
    """NxHxWxC to Nx2Hx2WxC by copying blocks. ONNX Runtime's Resize copies single bytes, and is ten times slower."""
    wide = graph.add("Concat", features, features, axis=3)
    rows = graph.add("Concat", wide, wide, axis=2)  # N x H x 2W x 2C, which holds each row twice
    return graph.add("Reshape", rows, graph.add("Mul", graph.add("Shape", features), [1, 2, 2, 1]))

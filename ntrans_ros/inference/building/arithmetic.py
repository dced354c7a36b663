"""Rules for float maps: fewer passes over them, and operators that ONNX Runtime runs faster."""

import numpy as np
from onnx import NodeProto, TensorProto

from ntrans_ros.inference.building.editing import MOVES, Graph, attributes

_SCALINGS = ("Mul", "Div", "Neg")
_STEEP = 1e30


def merge_scalings(graph: Graph, node: NodeProto) -> str | None:
    """Constant factors in a row become one, and a constant divisor becomes a factor, which is twice as fast."""
    if not (outer := _scaling(graph, node)):
        return None
    if inner := _private_scaling(graph, outer[0]):
        return graph.add("Mul", inner[0], inner[1] * outer[1])
    return graph.add("Mul", *outer) if node.op_type == "Div" else None


def scale_while_quantising(graph: Graph, node: NodeProto) -> str | None:
    """Quantising divides by a step, which can take in a constant factor before it."""
    inner = _private_scaling(graph, node.input[0]) if node.op_type == "QuantizeLinear" else None
    if inner is None or inner[1] <= 0:
        return None
    return graph.redo(node, inner[0], graph.constant(graph.constants[node.input[1]].item() / inner[1]))[0]


def fuse_softsign(graph: Graph, node: NodeProto) -> str | None:
    """x / (a·|x| + b) is softsign(a·x / b) / a."""
    total = graph.private_maker(node.input[1], "Add") if node.op_type == "Div" else None
    if total is None or (offset := graph.scalar(total.input[1])) is None:
        return None
    size, slope = _private_scaling(graph, total.input[0]) or (total.input[0], 1.0)
    absolute = graph.private_maker(size, "Abs")
    if absolute is None or absolute.input[0] != node.input[0] or min(slope, offset) <= 0:
        return None
    return graph.add("Mul", graph.add("Softsign", graph.add("Mul", node.input[0], slope / offset)), 1 / slope)


def fuse_ramp(graph: Graph, node: NodeProto) -> str | None:
    """HardSigmoid is a·x + b held within 0 and 1. It takes in a constant factor before it, and "1 minus" after it."""
    if (line := _ramp(graph, node)) and (inner := _private_scaling(graph, node.input[0])):
        return graph.add("HardSigmoid", inner[0], alpha=line[0] * inner[1], beta=line[1])
    is_complement = node.op_type == "Sub" and graph.scalar(node.input[0]) == 1
    ramp = graph.private_maker(node.input[1], "HardSigmoid", "Clip") if is_complement else None
    if ramp and (line := _ramp(graph, ramp)):
        return graph.add("HardSigmoid", ramp.input[0], alpha=-line[0], beta=1 - line[1])
    return None


def fuse_step(graph: Graph, node: NodeProto) -> str | None:
    """x > 0 as a float is a ramp so steep that no depth or weight lies on it."""
    to_float = node.op_type == "Cast" and attributes(node)["to"] == TensorProto.FLOAT
    comparison = graph.private_maker(node.input[0], "Greater") if to_float else None
    if comparison is None or graph.scalar(comparison.input[1]) != 0:
        return None
    return graph.add("HardSigmoid", comparison.input[0], alpha=_STEEP, beta=0.0)


def stack_last(graph: Graph, node: NodeProto) -> str | None:
    """Maps are scaled, squashed and quantised before they are stacked, while each is still in the processor's cache."""
    scaled = _scaling(graph, node)
    if not scaled and node.op_type not in ("Softsign", "QuantizeLinear"):
        return None
    if not (stack := graph.private_maker(scaled[0] if scaled else node.input[0], "Concat")):
        return None
    parts = [graph.add("Mul", part, scaled[1]) if scaled else graph.redo(node, part)[0] for part in stack.input]
    return graph.redo(stack, *parts)[0]


def stack_once(graph: Graph, node: NodeProto) -> str | None:
    """A stack of stacks is copied once."""
    if node.op_type != "Concat":
        return None
    parts: list[str] = []
    for name in node.input:
        inner = graph.private_maker(name, "Concat")
        parts += inner.input if inner and attributes(inner) == attributes(node) else [name]
    return None if parts == list(node.input) else graph.redo(node, *parts)[0]


def slice_once(graph: Graph, node: NodeProto) -> str | None:
    """Slices along two axes are copied once."""
    inner = graph.maker(node.input[0], "Slice") if node.op_type == "Slice" else None
    if inner is None or len(inner.input) != 5 or len(node.input) != 5:
        return None
    first, second = (graph.constants.get(each.input[3]) for each in (inner, node))
    if first is None or second is None or min(*first, *second) < 0 or set(first) & set(second):
        return None
    limits = [graph.add("Concat", *pair, axis=0) for pair in zip(inner.input[1:], node.input[1:], strict=True)]
    return graph.add("Slice", inner.input[0], *limits)


def move_bytes(graph: Graph, node: NodeProto) -> list[str] | None:
    """Bytes are rearranged and split before they become floats, which are four times as large."""
    if node.op_type not in MOVES or not (widening := graph.widened_bytes(node.input[0])):
        return None
    return [graph.redo(widening, moved)[0] for moved in graph.redo(node, widening.input[0])]


def enlarge_by_products(graph: Graph, node: NodeProto) -> str | None:
    """A bilinear enlargement by four or more is faster as two matrix products, with identities enlarged alike."""
    bilinear = node.op_type == "Resize" and attributes(node)["mode"] == b"linear"
    scales = graph.constants.get(node.input[2]) if bilinear else None
    if scales is None or scales[2:].min() < 4:
        return None

    def matrix(axis: int) -> str:
        square = graph.add("Gather", graph.add("Shape", node.input[0]), [axis, axis])
        identity = graph.add("Unsqueeze", graph.add("EyeLike", graph.add("ConstantOfShape", square)), [0, 1])
        return graph.redo(node, identity, "", graph.constant(np.where(np.arange(4) == axis, scales, np.float32(1))))[0]

    return graph.add("MatMul", matrix(2), graph.add("MatMul", node.input[0], matrix(3)))


def sum_by_products(graph: Graph, node: NodeProto) -> str | None:
    """A sum over channels is several times faster as a product with ones. A picture's bytes are summed as they are."""
    across_channels = node.op_type == "ReduceSum" and np.array_equal(graph.constants.get(node.input[-1], []), [1])
    if not across_channels or not attributes(node).get("keepdims", 1):
        return None
    maps = node.input[0]
    row = graph.add("Concat", [1], graph.add("Shape", maps, start=1, end=2), axis=0)
    sides = graph.add("Shape", maps, start=2)
    if (cast := graph.widened_bytes(maps)) and cast.op_type == "Cast":
        ones = graph.add("Expand", np.ones(1, np.uint8), row)
        sums = graph.add("MatMulInteger", ones, graph.add("Reshape", cast.input[0], [0, 0, -1]))
        return graph.redo(cast, graph.add("Reshape", sums, graph.add("Concat", [0, 1], sides, axis=0)))[0]
    kernel = graph.add("Concat", row, graph.add("Div", sides, sides), axis=0)  # 1xCx1x1, or with more sides
    return graph.add("Conv", maps, graph.add("Expand", 1.0, kernel))


def _scaling(graph: Graph, node: NodeProto | None) -> tuple[str, float] | None:
    """The tensor and the factor, if the node multiplies a tensor by a constant number."""
    if node is None or node.op_type not in _SCALINGS:
        return None
    if node.op_type == "Neg":
        return node.input[0], -1.0
    first, second = map(graph.scalar, node.input)
    if second is not None:
        return node.input[0], second if node.op_type == "Mul" else 1 / second
    return (node.input[1], first) if first is not None and node.op_type == "Mul" else None


def _private_scaling(graph: Graph, tensor: str) -> tuple[str, float] | None:
    return _scaling(graph, graph.private_maker(tensor, *_SCALINGS))


def _ramp(graph: Graph, node: NodeProto) -> tuple[float, float] | None:
    """The slope and the offset, if the node holds a line within 0 and 1."""
    if node.op_type == "HardSigmoid":
        return attributes(node).get("alpha", 0.2), attributes(node).get("beta", 0.5)
    return (1.0, 0.0) if node.op_type == "Clip" and list(map(graph.scalar, node.input[1:])) == [0, 1] else None

"""What depends only on a frame's size and factor, such as shapes and kernels, is worked out once."""

import itertools
from collections.abc import Sequence

import numpy as np
from onnx import NodeProto

from ntrans_ros.arrays import Array
from ntrans_ros.inference.building.editing import Graph, attributes
from ntrans_ros.inference.engines.cpu import open_session

_STRIDES = (1, 2, 4, 8, 16)

Probes = Sequence[dict[str, Array]]
"""Inputs that differ in every size that may vary, so that no two sizes agree in all of them by chance."""


def observe(graph: Graph, tensors: Sequence[str], probes: Probes) -> dict[str, list[Array]]:
    """Each tensor's value for each probe."""
    if not tensors:
        return {}
    session = open_session(graph.up_to(tensors).serialised(), 1, optimised=True)
    answers = [session.run(tensors, probe) for probe in probes]
    return {name: [answer[place] for answer in answers] for place, name in enumerate(tensors)}


def share_sizes(graph: Graph, probes: Probes) -> None:
    """Sizes that are alike for every probe become one tensor, and those that never change become constants.

    The exporter asks for a shape wherever the model does. Afterwards no side needs a convolution to find it out.
    """
    shapes = observe(graph, [node.output[0] for node in graph.nodes if node.op_type == "Shape"], probes[:1])

    def side_by_side(graph: Graph, node: NodeProto) -> str | None:
        if node.output[0] not in shapes:
            return None
        first = attributes(node).get("start", 0)
        axes = range(first, first + len(shapes[node.output[0]][0]))
        return graph.add("Concat", *(graph.add("Shape", *node.input, start=n, end=n + 1) for n in axes), axis=0)

    graph.apply(side_by_side)
    values = observe(graph, _sizes(graph), probes)
    earliest: dict[tuple[object, ...], str] = {}
    sides: list[str] = []

    def share(graph: Graph, node: NodeProto) -> str | None:
        name = node.output[0]
        if name not in values or len(node.output) > 1:
            return None
        if all(np.array_equal(value, values[name][0]) for value in values[name]):
            return graph.constant(values[name][0])
        if node.op_type == "Shape":
            for side, stride in itertools.product(sides, _STRIDES):
                if np.array_equal(np.multiply(values[name], stride), values[side]):
                    return graph.add("Div", side, [stride])
        first = earliest.setdefault(tuple((value.dtype, value.shape, value.tobytes()) for value in values[name]), name)
        if first == name and all(value.shape == (1,) and value.dtype == np.int64 for value in values[name]):
            sides.append(name)
        return None if first == name else first

    graph.apply(share)


def separate_sizes(graph: Graph, probes: Probes) -> tuple[Graph, Graph]:
    """The part that need run only once for each size and factor, and the rest, which also takes that part's outputs."""
    sizes = set(_sizes(graph))
    needed = sorted({name for node in graph.nodes if node.output[0] not in sizes for name in node.input} & sizes)
    examples = {name: values[0] for name, values in observe(graph, needed, probes[:1]).items()}
    return graph.up_to(needed), graph.given(examples)


def _sizes(graph: Graph) -> list[str]:
    """The tensors that depend on nothing but shapes and the factor."""
    fixed, sizes = {"", "factor", *graph.constants}, []
    for node in graph.nodes:
        if node.op_type == "Shape" or fixed.issuperset(node.input):
            fixed.update(node.output)
            sizes += node.output
    return sizes

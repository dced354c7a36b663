"""Changing an ONNX graph by rules, each of which looks at one node and may offer a faster way to its output."""

import copy
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ntrans_ros.arrays import Array

MICROSOFT = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
MOVES = ("Reshape", "Transpose", "Split", "Squeeze")
"""Operators that only rearrange their first input."""

Rule = Callable[["Graph", NodeProto], str | Sequence[str] | None]
"""Gives the names of the tensors that replace a node's outputs, or None to keep the node."""


def attributes(node: NodeProto) -> dict[str, Any]:
    """A node's attributes by name."""
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


class Graph:
    """A model under change. Tensors are known by name."""

    def __init__(self, model: bytes) -> None:
        self._model = onnx.load_from_string(model)
        self.constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in self._model.graph.initializer}
        self._inputs = list(self._model.graph.input)
        self._outputs = {output.name: output for output in self._model.graph.output}
        self.nodes: list[NodeProto] = []
        self._makers: dict[str, NodeProto] = {}
        self._keep_needed(list(self._model.graph.node))
        self._names = {*self.constants, *self._makers, *(node.name for node in self.nodes)}

    def maker(self, tensor: str, *operators: str) -> NodeProto | None:
        """The node that makes a tensor, if it is one of these operators."""
        node = self._makers.get(tensor)
        return node if node and node.op_type in operators else None

    def private_maker(self, tensor: str, *operators: str) -> NodeProto | None:
        """As `maker`, if the tensor has only one reader, so that changing it leaves no work done twice."""
        return self.maker(tensor, *operators) if self._readers[tensor] <= 1 else None

    def widened_bytes(self, tensor: str) -> NodeProto | None:
        """The node that makes a float tensor from bytes: from 8-bit features, or from a rearranged picture."""
        node = self.maker(tensor, "DequantizeLinear", "Cast")
        if node is None or node.op_type == "DequantizeLinear":
            return node
        source = node.input[0]
        while move := self.maker(source, *MOVES, "Concat", "Pad", "Slice", "Unsqueeze"):
            source = move.input[0]
        pictures = [given.name for given in self._inputs if given.type.tensor_type.elem_type == TensorProto.UINT8]
        return node if source in pictures else None

    def scalar(self, tensor: str) -> float | None:
        """The value of a constant that is one float."""
        value = self.constants.get(tensor)
        return float(value) if value is not None and value.shape == () and value.dtype == np.float32 else None

    def constant(self, value: Array | float | list[int]) -> str:
        """Add a constant. A number becomes float32, and a list int64."""
        name = self._new_name()
        self.constants[name] = np.asarray(value, {float: np.float32, list: np.int64}.get(type(value)))
        return name

    def add(self, operator: str, *inputs: str | Array | float | list[int], **settings: Any) -> str:
        """Add a node with one output. Inputs that are not names become constants."""
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        return self._append(helper.make_node(operator, names, [self._new_name()], **settings))[0]

    def redo(self, node: NodeProto, *inputs: str) -> list[str]:
        """Add a copy of a node, with these in place of its first inputs."""
        names, outputs = [*inputs, *node.input[len(inputs) :]], [self._new_name() for _ in node.output]
        return self._append(helper.make_node(node.op_type, names, outputs, domain=node.domain, **attributes(node)))

    def apply(self, rule: Rule) -> bool:
        """Show the rule every node in order, and say whether it replaced any."""
        nodes, self.nodes = self.nodes, []
        replaced: dict[str, str] = {}
        for node in nodes:
            node.input[:] = [replaced.get(name, name) for name in node.input]
            better = rule(self, node)
            if better is None:
                self.nodes.append(node)
                continue
            for old, new in zip(node.output, [better] if isinstance(better, str) else better, strict=True):
                replaced[old] = new
                self._readers[new] += self._readers[old]
        self._outputs = {replaced.get(name, name): output for name, output in self._outputs.items()}
        self._keep_needed(self.nodes)
        return bool(replaced)

    def exhaust(self, *rules: Rule) -> None:
        """Apply the rules until none finds anything more to do."""
        while sum(self.apply(rule) for rule in rules):
            pass

    def up_to(self, tensors: Sequence[str]) -> "Graph":
        """The part of the model that gives these tensors."""
        part = copy.copy(self)
        part._outputs = {name: helper.make_empty_tensor_value_info(name) for name in tensors}
        part._keep_needed(self.nodes)
        return part

    def given(self, examples: Mapping[str, Array]) -> "Graph":
        """The rest of the model, which takes these tensors as inputs, of any size."""
        part = copy.copy(self)
        part._inputs = self._inputs + [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), [None] * value.ndim)
            for name, value in examples.items()
        ]
        part._keep_needed([node for node in self.nodes if node.output[0] not in examples])
        return part

    def serialised(self) -> bytes:
        """The model as a file's content."""
        public = {name: output.name for name, output in self._outputs.items()}
        constants = [numpy_helper.from_array(value, name) for name, value in self.constants.items()]
        graph = helper.make_graph(self.nodes, "ntrans", self._inputs, list(self._outputs.values()), constants)
        for node in graph.node:
            node.input[:] = [public.get(name, name) for name in node.input]
            node.output[:] = [public.get(name, name) for name in node.output]
            node.name = node.name or node.output[0]
        # Older runtimes refuse operator sets that they do not know, even unused ones.
        versions = {MICROSOFT: 1} | {opset.domain: opset.version for opset in self._model.opset_import}
        domains = sorted({node.domain for node in self.nodes})
        opsets = [helper.make_opsetid(domain, versions[domain]) for domain in domains]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=self._model.ir_version)
        return bytes(model.SerializeToString())

    def _new_name(self) -> str:
        number = len(self._names)
        while f"t{number}" in self._names:
            number += 1
        self._names.add(f"t{number}")
        return f"t{number}"

    def _append(self, node: NodeProto) -> list[str]:
        self.nodes.append(node)
        self._makers |= dict.fromkeys(node.output, node)
        return list(node.output)

    def _keep_needed(self, nodes: list[NodeProto]) -> None:
        self._readers = Counter(self._outputs.keys())
        self.nodes = []
        for node in reversed(nodes):
            if any(self._readers[name] for name in node.output):
                self._readers.update(set(node.input))
                self.nodes.append(node)
        self.nodes.reverse()
        self._makers = {name: node for node in self.nodes for name in node.output}
        self.constants = {name: value for name, value in self.constants.items() if self._readers[name]}

"""Convolutions and the features between them in 8 bits. All arithmetic on depth stays in float32."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization

from ntrans_ros.arrays import Array

_CARRIERS = ("Relu", "Clip", "Resize")  # a feature that passes through these is still a feature
_JOINERS = ("Add", "Concat")


def quantise(graph: bytes, examples: Sequence[dict[str, Array]]) -> bytes:
    """The graph in int8, optimised so that it loads quickly. `examples` are inputs that set each feature's range."""
    onnxruntime.set_default_logger_severity(3)
    with TemporaryDirectory() as scratch:
        plain, eight_bit, final = (Path(scratch, name) for name in ("plain.onnx", "eight_bit.onnx", "final.onnx"))
        _optimise(graph, plain, onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC)
        model = onnx.load(plain)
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
        _optimise(eight_bit.read_bytes(), final, onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL)
        return bytes(_tidied(onnx.load(final)).SerializeToString())


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, examples: Sequence[dict[str, Array]]) -> None:
        self._remaining = iter(examples)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._remaining, None)


def _optimise(graph: bytes, file: Path, level: onnxruntime.GraphOptimizationLevel) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.optimized_model_filepath, options.log_severity_level = level, str(file), 3
    # That one lays tensors out for this processor's vector width, and the graph must run on any.
    onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], disabled_optimizers=["NchwcTransformer"])


def _feature_nodes(graph: onnx.GraphProto) -> list[str]:
    """The convolutions, and what only passes their outputs on."""
    features: dict[str, str] = {}
    readers = Counter(name for node in graph.node for name in node.input)
    for node in graph.node:
        if node.op_type == "Relu" and readers[node.input[0]] > 1:
            continue  # the quantiser folds every ReLU into its input's range, which is wrong if that has other readers
        carries = node.op_type in _CARRIERS and node.input[0] in features
        joins = node.op_type in _JOINERS and all(name in features for name in node.input)
        if node.op_type == "Conv" or carries or joins:
            features[node.output[0]] = node.name
    return list(features.values())


def _tidied(model: onnx.ModelProto) -> onnx.ModelProto:
    """With fast enlargements, and without the operator sets that it does not use, which older runtimes refuse."""
    graph = model.graph
    channels = {weight.name: weight.dims[0] for weight in graph.initializer if weight.dims}
    widths = {node.output[0]: channels[node.input[3]] for node in graph.node if node.op_type == "QLinearConv"}
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        enlarges_features = node.op_type == "Resize" and node.input[0] in widths
        nodes += _doubling(node.input[0], node.output[0], widths[node.input[0]]) if enlarges_features else [node]
    graph.ClearField("node")
    graph.node.extend(nodes)
    used = [opset for opset in model.opset_import if opset.domain in {node.domain for node in nodes}]
    model.ClearField("opset_import")
    model.opset_import.extend(used)
    return model


def _doubling(source: str, target: str, channels: int) -> list[onnx.NodeProto]:
    """1xHxWxC to 1x2Hx2WxC by copying blocks. ONNX Runtime's Resize copies single bytes, and is ten times slower."""
    nodes: list[onnx.NodeProto] = []

    def step(operator: str, *inputs: str | list[int], **attributes: object) -> str:
        names = [name if isinstance(name, str) else constant(name) for name in inputs]
        nodes.append(helper.make_node(operator, names, [f"{target}/{len(nodes)}"], **attributes))  # type: ignore[arg-type]
        return str(nodes[-1].output[0])

    def constant(values: list[int]) -> str:
        return step("Constant", value=numpy_helper.from_array(np.array(values, np.int64)))

    wide = step("Concat", source, source, axis=3)
    rows = step("Concat", wide, wide, axis=2)  # 1 x H x 2W x 2C, which holds each row twice
    halves = step("Flatten", step("Reshape", rows, [0, 0, 2, -1]), axis=3)
    step("Unsqueeze", step("Reshape", halves, [0, -1, channels]), [0])
    nodes[-1].output[0] = target
    return nodes

"""The frame model as an ONNX graph."""

import io
import threading
import warnings

import torch
from torch.onnx import utils as torchscript_exporter

from ntrans_ros.model.frame import INPUT_NAMES, OUTPUT_NAMES, FrameModel

_EXPORTING = threading.Lock()  # the exporter keeps global state


def to_onnx(model: FrameModel, height: int, width: int, batch: int = 1) -> bytes:
    """A graph for frames of one size, so that all that depends only on the size is a constant."""
    example = torch.zeros(batch, height, width, 3, dtype=torch.uint8), torch.ones(batch, 1, height, width)
    graph = io.BytesIO()
    with _EXPORTING, torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of each size that becomes a constant
        # The newer exporter is too slow to run at start-up, and torch 2.3 lacks it.
        torchscript_exporter.export(
            model,
            example,
            graph,  # type: ignore[arg-type]
            input_names=INPUT_NAMES,
            output_names=OUTPUT_NAMES,
            opset_version=17,
        )
    return graph.getvalue()

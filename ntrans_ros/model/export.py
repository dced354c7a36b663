"""The models as ONNX graphs."""

import io
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.onnx import utils as torchscript_exporter

from ntrans_ros.model.architecture import VIEW
from ntrans_ros.model.frame import ColourModel, FrameModel
from ntrans_ros.model.network import NTransNet

_OUTPUTS = ("completed", "uncertainty", "indeterminacy")
_EXPORTING = threading.Lock()  # the exporter keeps global state


def frame_graph(network: NTransNet) -> bytes:
    """`FrameModel` for one frame of any size, with `noise` and `factor` as inputs."""
    inputs = _blank_frame(100, 130) | {"noise": torch.ones(2), "factor": torch.tensor(2)}
    sizes = {"rgb": {1: "height", 2: "width"}, "depth": {2: "height", 3: "width"}}
    return _to_onnx(FrameModel(network), inputs, _OUTPUTS, dynamic_axes=sizes)


def fixed_frame_graph(network: NTransNet, shape: tuple[int, int], noise: tuple[float, float], factor: int) -> bytes:
    """`FrameModel` for other runtimes: it takes only colour and depth of one height and width."""
    return _to_onnx(_Fixed(FrameModel(network), noise, factor), _blank_frame(*shape), _OUTPUTS)


def colour_graph(network: NTransNet) -> bytes:
    """`ColourModel` for one picture."""
    return _to_onnx(ColourModel(network), {"rgb": _blank_frame(*VIEW[::-1])["rgb"]}, _OUTPUTS[:2])


class _Fixed(nn.Module):
    def __init__(self, model: FrameModel, noise: tuple[float, float], factor: int) -> None:
        super().__init__()
        self.model, self.noise, self.factor = model, torch.tensor(noise), factor
        self.eval()

    def forward(self, rgb: Tensor, depth: Tensor) -> Any:
        # TensorRT takes uint8 only as the input of a cast.
        return self.model(rgb.float(), depth, self.noise, self.factor)


def _blank_frame(height: int, width: int) -> dict[str, Tensor]:
    return {"rgb": torch.zeros(1, height, width, 3, dtype=torch.uint8), "depth": torch.ones(1, 1, height, width)}


def _to_onnx(model: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str], **options: Any) -> bytes:
    graph = io.BytesIO()
    with _EXPORTING, torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of each count of channels that becomes a constant
        # torch 2.3 lacks the newer exporter.
        torchscript_exporter.export(
            model,
            tuple(inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            opset_version=17,
            **options,
        )
    return graph.getvalue()

"""`ntrans export`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ntrans_ros.cli.arguments import add_weights, size
from ntrans_ros.errors import NTransError
from ntrans_ros.files.saving import check_replaceable, save_result
from ntrans_ros.geometry.limits import check_size
from ntrans_ros.inference.completer import Completer
from ntrans_ros.inference.engines.check import check_frame, disagreement
from ntrans_ros.inference.engines.cpu import CpuEngine
from ntrans_ros.inference.engines.eager import EagerEngine
from ntrans_ros.model.export import to_onnx


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("-o", "--out", type=Path, default=Path("ntrans.onnx"), help="the file (default: %(default)s)")
    parser.add_argument("--size", type=size, default=(640, 480), metavar="WxH", help="frame size (default: 640x480)")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export")
    add_weights(parser)


def run(options: Namespace) -> None:
    """Write the graph, once ONNX Runtime has shown that it agrees with PyTorch."""
    width, height = options.size
    check_size("--size", height, width)
    check_replaceable([options.out], overwrite=options.overwrite)
    model = Completer("cpu", weights=options.weights).model
    graph = to_onnx(model, height, width)
    rgb, depth = check_frame((height, width))
    if fault := disagreement(CpuEngine(graph, threads=1)(rgb, depth), EagerEngine(model)(rgb, depth), depth == 0):
        raise NTransError(f"the exported graph disagrees with PyTorch: {fault}")
    save_result(options.out, graph)
    print(f"wrote {options.out} for {width}x{height} frames; under ONNX Runtime it agrees with PyTorch")

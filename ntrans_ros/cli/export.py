"""`ntrans export`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ntrans_ros.cli.arguments import add_weights, size
from ntrans_ros.errors import NTransError
from ntrans_ros.files.saving import check_replaceable, save_result
from ntrans_ros.geometry.limits import check_size
from ntrans_ros.inference.engines import Task
from ntrans_ros.inference.engines.check import check_frame, disagreement
from ntrans_ros.inference.engines.cpu import open_session
from ntrans_ros.inference.engines.eager import EagerEngine
from ntrans_ros.inference.options import Options
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model.export import fixed_frame_graph
from ntrans_ros.model.weights import load_weights


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("-o", "--out", type=Path, default=Path("ntrans.onnx"), help="the file (default: %(default)s)")
    parser.add_argument("--size", type=size, default=(640, 480), metavar="WxH", help="frame size (default: 640x480)")
    parser.add_argument("--sparse", action="store_true", help="for a lidar's depth, which is reduced less")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export")
    add_weights(parser)


def run(options: Namespace) -> None:
    """Write the graph, once ONNX Runtime has shown that it agrees with PyTorch."""
    width, height = options.size
    check_size("--size", height, width)
    check_replaceable([options.out], overwrite=options.overwrite)
    network = load_weights(options.weights or SHIPPED_WEIGHTS)[0]
    factor = network.architecture.reduction_factor(height, width, sparse=options.sparse)
    graph = fixed_frame_graph(network, (height, width), Options.noise, factor)
    task = Task(*check_frame((height, width)), Options.noise, factor)
    outputs = open_session(graph, threads=1).run(None, {"rgb": task.rgb[None], "depth": task.depth[None, None]})
    if fault := disagreement([image[0, 0] for image in outputs], EagerEngine(network).complete([task])[0]):
        raise NTransError(f"the exported graph disagrees with PyTorch: {fault}")
    save_result(options.out, graph)
    print(f"wrote {options.out} for {width}x{height} frames; under ONNX Runtime it agrees with PyTorch")

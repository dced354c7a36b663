"""The `ntrans` command. Each subcommand imports what it needs only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from ntrans_ros.errors import NTransError
from ntrans_ros.stream.settings import Settings

_HOW_TO_GET = {
    "rclpy": "source a ROS 2 installation, or install the extra ntrans_ros[ros]",
    **dict.fromkeys(("rosbags", "ruamel", "lz4"), "install the extra ntrans_ros[bags]"),
    "distributed": "install the extra ntrans_ros[cluster]",
    **dict.fromkeys(("jinja2", "matplotlib", "scipy", "skimage"), "install the extra ntrans_ros[eval]"),
    **dict.fromkeys(("h5py", "huggingface_hub", "omegaconf", "yaml"), "install the extra ntrans_ros[train]"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    ours = arguments.index("--ros-args") if "--ros-args" in arguments else len(arguments)
    options = _parser().parse_args(arguments[:ours], argparse.Namespace(ros_arguments=arguments[ours:]))
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # we report a damaged file ourselves
    try:
        import_module(f"ntrans_ros.cli.{options.command}").run(options)
    except (NTransError, OSError) as error:
        print(f"ntrans: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        advice = _HOW_TO_GET.get(package, "install it for that interpreter, as the README shows")
        print(f"ntrans: {sys.executable} cannot import {package}: {advice}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _size(text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    if not (width.isdecimal() and height.isdecimal()):
        raise argparse.ArgumentTypeError(f"a size looks like 640x480, not {text!r}")
    return int(width), int(height)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="ntrans", description="Fill the holes in a camera's depth, with an uncertainty.")
    commands = parser.add_subparsers(dest="command", required=True)
    weights = _Parser(add_help=False)
    weights.add_argument("--weights", type=Path, help="a weights file (default: the shipped one)")
    inference = _Parser(add_help=False, parents=[weights])
    inference.add_argument("--device", default=Settings.device, help="auto (default), cpu, cuda or cuda:N")
    inference.add_argument("--threads", type=int, default=Settings.threads, help="CPU threads (default: %(default)s)")
    units = _Parser(add_help=False)
    units.add_argument("--depth-scale", type=float, help="units in a metre (default: 1000 for integers, 1 for floats)")

    demo = commands.add_parser("demo", help="run the node on a real photograph")
    demo.add_argument("-o", "--out", type=Path, default=Path("demo.png"), help="the picture (default: %(default)s)")
    demo.add_argument("--camera", action="store_true", help="only publish the photograph, under /demo")

    complete = commands.add_parser(
        "complete", parents=[inference, units], help="complete one pair of files, or folders"
    )
    complete.add_argument("rgb", type=Path, metavar="RGB", help="a colour or grey image, or a folder of them")
    complete.add_argument(
        "depth",
        type=Path,
        nargs="?",
        metavar="DEPTH",
        help="16-bit PNG or TIFF, float TIFF or .npy; or a folder. Without it, depth is estimated from colour alone",
    )
    complete.add_argument("-o", "--out", type=Path, required=True, help="the folder for the results")
    complete.add_argument("--remove", type=Path, metavar="MASK", help="an image that marks an object; or a folder")
    complete.add_argument("--overwrite", action="store_true", help="replace earlier results")

    _add_bag_options(commands.add_parser("bag", parents=[weights], help="complete the depth in recorded bags"))

    commands.add_parser("node", help="run the ROS 2 node; takes --ros-args")

    _add_eval_options(commands.add_parser("eval", parents=[inference, units], help="score depth against the truth"))

    train = commands.add_parser("train", help="train or fine-tune; run it again to resume")
    train.add_argument("data", type=Path, nargs="+", metavar="DATA", help="a data set, or a folder of data sets")
    train.add_argument("-o", "--out", type=Path, required=True, help="the run's folder")
    train.add_argument("--config", type=Path, help="a YAML file of settings")
    train.add_argument("--set", nargs="+", action="extend", default=[], metavar="NAME=VALUE", help="override settings")

    bench = commands.add_parser("bench", parents=[inference], help="measure latency on this machine")
    bench.add_argument("--sizes", type=_size, nargs="+", default=[(320, 240), (640, 480), (1280, 720)], metavar="WxH")
    bench.add_argument("--data", type=Path, help="time this data set's frames of those sizes, not generated ones")
    bench.add_argument("--frames", type=int, default=200, help="frames timed in each row (default: %(default)s)")
    bench.add_argument("--bag", action="store_true", help="also time `ntrans bag`, in the temporary folder")
    bench.add_argument("--node", action="store_true", help="also time the node over DDS, fed at 30 Hz")

    export = commands.add_parser("export", parents=[weights], help="write the model as ONNX")
    export.add_argument("-o", "--out", type=Path, default=Path("ntrans.onnx"), help="the file (default: %(default)s)")
    export.add_argument("--size", type=_size, default=(640, 480), metavar="WxH", help="frame size (default: 640x480)")
    export.add_argument("--overwrite", action="store_true", help="replace an existing file")
    return parser


def _add_bag_options(bag: argparse.ArgumentParser) -> None:
    bag.add_argument("bags", type=Path, nargs="+", metavar="IN", help="a rosbag2 folder, or a .mcap, .db3 or .bag file")
    bag.add_argument("out", type=Path, metavar="OUT", help="the new bag; with several, the folder for them")
    bag.add_argument("--overwrite", action="store_true", help="replace earlier results")
    bag.add_argument("--scheduler", metavar="ADDRESS", help="spread the bags over a Dask cluster")

    topics = bag.add_argument_group("input topics (default: found in the bag)")
    for role in ("rgb", "depth", "rgb-info", "depth-info"):
        topics.add_argument(f"--{role}", metavar="TOPIC")
    topics.add_argument("--mask", metavar="TOPIC", help="objects to remove, for /ntrans/removed/; only if given")

    parameters = bag.add_argument_group("the node's parameters")
    parameters.add_argument("--params-file", type=Path, metavar="YAML")
    parameters.add_argument("-p", "--param", action="append", default=[], metavar="NAME:=VALUE")
    parameters.add_argument("--device", help="auto (default), cpu, cuda or cuda:N")
    parameters.add_argument("--threads", type=int, help=f"frames completed at once (default: {Settings.threads})")

    results = bag.add_argument_group("results")
    results.add_argument(
        "--outputs",
        type=lambda text: text.split(","),
        default="depth,uncertainty,camera_info",
        metavar="A,B",
        help="the node's topics to write (default: %(default)s)",
    )
    results.add_argument(
        "--start", type=float, default=0.0, metavar="SECONDS", help="leave out what was recorded earlier"
    )
    results.add_argument("--end", type=float, metavar="SECONDS", help="leave out what was recorded later")
    results.add_argument("--only-new", action="store_true", help="leave out the original topics")
    results.add_argument("--compress", action="store_true", help="with zstd")
    results.add_argument("--depth-16bit", action="store_true", help="write depth as 16UC1 millimetres")
    results.add_argument("--frames", type=Path, metavar="FOLDER", help="also write PNGs for `ntrans train` and `eval`")
    results.add_argument("--contact-sheet", type=Path, metavar="PNG", help="also write a picture of six frames")


def _add_eval_options(evaluate: argparse.ArgumentParser) -> None:
    evaluate.add_argument("data", type=Path, nargs="+", metavar="DATA", help="a data set, in our layout or iBims-1's")
    evaluate.add_argument("--task", choices=("complete", "colour", "remove"), default="complete")
    evaluate.add_argument("--baselines", action="store_true", help="also score the nearest pixel and cv2.inpaint")
    evaluate.add_argument(
        "--predictions", type=Path, action="append", default=[], metavar="FOLDER", help="score these, not the model"
    )
    evaluate.add_argument("--align", action="store_true", help="align predictions that have no scale")
    evaluate.add_argument("--robustness", action="store_true", help="also score flipped and recoloured frames")
    evaluate.add_argument("--no-geometry", action="store_true", help="leave out planes and edges, which are slow")
    evaluate.add_argument("--obstacles", action="store_true", help="score the obstacle cloud instead of the depth")
    evaluate.add_argument("--json", type=Path, help="write the means and every frame's scores here")
    evaluate.add_argument("--html", type=Path, help="write a report with plots and the worst frames here")
    evaluate.add_argument("--overwrite", action="store_true", help="replace earlier reports")

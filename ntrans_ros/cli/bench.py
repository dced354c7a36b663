"""`ntrans bench`."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from ntrans_ros.allocator import tune_process
from ntrans_ros.cli.arguments import add_completer_options, size
from ntrans_ros.cli.common import open_completer
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation.latency import Frame, Latency, time_stages
from ntrans_ros.files.folders import list_data_set
from ntrans_ros.files.images import read_colour
from ntrans_ros.geometry.camera import typical_camera
from ntrans_ros.geometry.depth import to_uint16
from ntrans_ros.geometry.limits import check_size
from ntrans_ros.inference.engines.check import check_frame
from ntrans_ros.messages.camera_info import fill_camera_info
from ntrans_ros.stream.outputs import TOPICS
from ntrans_ros.stream.settings import Settings

_SPARSE_POINTS = 500


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("--sizes", type=size, nargs="+", default=[(320, 240), (640, 480), (1280, 720)], metavar="WxH")
    parser.add_argument("--data", type=Path, help="time this data set's frames of those sizes, not generated ones")
    parser.add_argument("--frames", type=int, default=200, help="frames timed in each row (default: %(default)s)")
    parser.add_argument("--bag", action="store_true", help="also time `ntrans bag`, in the temporary folder")
    parser.add_argument("--node", action="store_true", help="also time the node over DDS, fed at 30 Hz")
    add_completer_options(parser)


def run(options: Namespace) -> None:
    """Print latency by size, input and stage."""
    if options.frames < 1:
        raise NTransError(f"--frames must be positive, not {options.frames}")
    for width, height in options.sizes:
        check_size("--sizes", height, width)
    shapes = [(height, width) for width, height in options.sizes]
    rows = _real_frames(options.data, shapes) if options.data else _generated_frames(shapes)
    completer = open_completer(options)
    cv2.setNumThreads(options.threads)
    print(f"{'size':11}{'input':11}{'stage':26}{'median, ms':>12}{'99th, ms':>12}")
    for kind, frames in rows:
        _print_rows(kind, frames, time_stages(completer, frames, options.frames))
    # Bags come last, because they tune this process's allocator, which would flatter the Python API.
    for timer in [_time_node] * options.node + [_time_bags] * options.bag:
        for kind, frames in rows:
            if kind != "sparse":
                _print_rows(kind, frames, timer(frames, options))


def _time_bags(frames: list[Frame], options: Namespace) -> Iterator[tuple[str, Latency]]:
    from ntrans_ros.evaluation.bag_timing import seconds_per_pair

    tune_process()  # as `ntrans bag` does
    settings = Settings(options.device, str(options.weights or ""), options.threads)
    for storage in ("mcap", "sqlite3"):
        yield (
            f"bag in {storage}, mean",
            Latency(1000 * seconds_per_pair(frames, options.frames, settings, storage), math.nan),
        )


def _time_node(frames: list[Frame], options: Namespace) -> Iterator[tuple[str, Latency]]:
    """The round trip with the costmap subscribed; then the node's own share of it, also with every output."""
    from sensor_msgs.msg import CameraInfo

    from ntrans_ros.evaluation.probe import NodeProbe

    parameters = {"device": options.device, "threads": options.threads, "weights": str(options.weights or "")}
    shape = frames[0][1].shape
    with NodeProbe(parameters | {"camera_pose": "0 0 1 -0.5 0.5 -0.5 0.5", "odom_frame": ""}) as probe:
        probe.announce(fill_camera_info(CameraInfo(), typical_camera(shape), shape))
        probe.listen("costmap")

        def own_share() -> Latency:
            latency = np.nanmax([probe.reported(f"{kind}latency (ms)") for kind in ("", "navigation ")])
            return Latency(float(latency) - probe.reported("inference (ms)"), math.nan)

        stream = probe.stream(frames, count=options.frames, rate=30)
        yield f"node over DDS, {stream.rate:.1f} Hz", Latency.of(stream.delays)
        yield "  node's own", own_share()
        for name in set(TOPICS) - {"depth", "uncertainty", "costmap"}:
            probe.listen(name)
        probe.stream(frames, count=options.frames // 3 + 1, rate=10)  # slowly, so that no pair waits
        yield "  node's own, all outputs", own_share()


def _print_rows(kind: str, frames: list[Frame], stages: Iterator[tuple[str, Latency]]) -> None:
    height, width = frames[0][0].shape[:2]
    for stage, latency in stages:
        row = f"{f'{width}x{height}':11}{kind:11}{stage:26}{latency.median:12.1f}{latency.p99:12.1f}"
        print(row.removesuffix("nan").rstrip(), flush=True)


def _generated_frames(shapes: list[tuple[int, int]]) -> list[tuple[str, list[Frame]]]:
    rows = []
    for shape in shapes:
        rgb, metres = check_frame(shape)
        depth = to_uint16(metres)
        kept = np.random.default_rng(0).random(shape) < _SPARSE_POINTS / np.count_nonzero(depth)
        rows += [("holes", [(rgb, depth)]), ("sparse", [(rgb, depth * kept)])]
    return rows


def _real_frames(folder: Path, shapes: list[tuple[int, int]]) -> list[tuple[str, list[Frame]]]:
    by_shape: dict[tuple[int, ...], list[Frame]] = {shape: [] for shape in shapes}
    for frame in list_data_set(folder):
        if (depth := frame.read_raw()) is not None and depth.shape in by_shape:
            by_shape[depth.shape].append((read_colour(frame.rgb), to_uint16(depth)))
    if not any(by_shape.values()):
        raise NTransError(f"{folder / 'raw'} has no depth image of a size in --sizes")
    return [(f"{len(frames)} frames", frames) for frames in by_shape.values() if frames]

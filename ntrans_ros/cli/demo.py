"""`ntrans demo`: the repair of a real stereo matcher's depth."""

import time
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.evaluation import baselines
from ntrans_ros.evaluation.metrics import average_errors
from ntrans_ros.evaluation.motorcycle import CAMERA, motorcycle
from ntrans_ros.files.images import write_image
from ntrans_ros.files.saving import check_replaceable, new_result
from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.inference.completer import Completer
from ntrans_ros.inference.completion import Completion
from ntrans_ros.messages.images import depth_from_message
from ntrans_ros.products.pictures import side_by_side

_FRAMES = 90
_RECORDED_FRAMES = 10


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("-o", "--out", type=Path, default=Path("demo.png"), help="the picture (default: %(default)s)")
    parser.add_argument("--camera", action="store_true", help="only publish the photograph, under /demo")
    parser.add_argument("--example", type=Path, metavar="FOLDER", help="only save it, as image files and as a bag")


def run(options: Namespace) -> None:
    """Repair the matcher's depth, print the error and the frame rate, and save the picture."""
    rgb, raw, truth = motorcycle()
    if options.camera:
        from ntrans_ros.node.demo_camera import play_camera

        play_camera(rgb, raw, CAMERA, options.ros_arguments)
        return
    if options.example:
        _save_example(rgb, raw, options.example)
        return
    check_replaceable([options.out], overwrite=True)
    depth, uncertainty, speed = (_through_the_node if find_spec("rclpy") else _without_ros)(rgb, raw)
    metres, known = to_metres(raw), truth > 0
    print(f"Middlebury's Motorcycle through a stereo matcher, which misses {np.mean(raw == 0):.0%} of the pixels:")
    for name, result in (
        ("ntrans", depth),
        ("speckle and median", baselines.speckle_and_median(metres)),
        ("cv2.inpaint", baselines.inpaint(metres)),
    ):
        scores = average_errors(result[known], truth[known])
        print(f"  {name:20} REL {scores['rel']:.2%}, RMSE {scores['rmse']:.3f} m")
    print(speed)
    with new_result(options.out) as unfinished:
        write_image(unfinished, side_by_side(rgb, Completion(depth, uncertainty, np.zeros_like(depth), metres)))
    print(f"The picture is in {options.out}")


def _save_example(rgb: Array, raw: Array, folder: Path) -> None:
    from ntrans_ros.evaluation.bag_timing import record_frames

    check_replaceable([folder], overwrite=True)
    with new_result(folder) as unfinished:
        unfinished.mkdir()
        write_image(unfinished / "rgb.png", rgb)
        write_image(unfinished / "depth.png", raw)
        record_frames(unfinished / "recording", [(rgb, raw)], _RECORDED_FRAMES, "mcap")
    print(f"{folder} holds rgb.png, depth.png and the bag recording")


def _through_the_node(rgb: Array, raw: Array) -> tuple[Array, Array, str]:
    from ntrans_ros.evaluation.probe import NodeProbe

    with NodeProbe({}) as probe:
        stream = probe.stream([(rgb, raw)], count=_FRAMES, rate=30)
    delay = 1000 * np.median(stream.delays)
    speed = f"The node, fed at 30 Hz over DDS: {stream.rate:.1f} Hz, {delay:.0f} ms there and back"
    return depth_from_message(probe.latest["depth"]), depth_from_message(probe.latest["uncertainty"]), speed


def _without_ros(rgb: Array, raw: Array) -> tuple[Array, Array, str]:
    print("There is no rclpy here, so the frame runs without ROS.")
    completer = Completer()
    print(completer.describe_device())
    completion = completer.complete(rgb, raw)
    started = time.perf_counter()
    for _ in range(_FRAMES):
        completer.complete(rgb, raw)
    return completion.depth, completion.uncertainty, f"Completer: {_FRAMES / (time.perf_counter() - started):.1f} Hz"

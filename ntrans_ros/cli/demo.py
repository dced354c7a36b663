"""`ntrans demo`: Middlebury's Motorcycle, with the holes that a depth camera would leave."""

import time
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from skimage.data import stereo_motorcycle

from ntrans_ros.arrays import Array
from ntrans_ros.evaluation import baselines
from ntrans_ros.evaluation.metrics import average_errors
from ntrans_ros.files.images import write_image
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import to_metres, to_uint16
from ntrans_ros.inference.completer import Completer
from ntrans_ros.inference.completion import Completion
from ntrans_ros.messages.images import depth_from_message
from ntrans_ros.products.pictures import side_by_side
from ntrans_ros.scenes.sensors.sight import shadow_holes
from ntrans_ros.training import corruptions

# The calibration that scikit-image documents for its copy.
_FOCAL_LENGTH, _BASELINE, _DISPARITY_OFFSET = 994.978, 0.193001, 31.086
CAMERA = Camera(_FOCAL_LENGTH, _FOCAL_LENGTH, 311.193 - 50, 254.877 - 10)
_FRAMES = 90


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("-o", "--out", type=Path, default=Path("demo.png"), help="the picture (default: %(default)s)")
    parser.add_argument("--camera", action="store_true", help="only publish the photograph, under /demo")


def run(options: Namespace) -> None:
    """Complete the photograph, print the error and the frame rate, and save the picture."""
    rgb, raw, truth = motorcycle()
    if options.camera:
        from ntrans_ros.node.demo_camera import play_camera

        play_camera(rgb, raw, CAMERA, options.ros_arguments)
        return
    depth, uncertainty, speed = (_through_the_node if find_spec("rclpy") else _without_ros)(rgb, raw)
    holes = (raw == 0) & (truth > 0)
    print(f"Middlebury's Motorcycle at 640x480, with {holes.mean():.0%} of the pixels hidden. Error there:")
    for name, result in (("ntrans", depth), ("cv2.inpaint", baselines.inpaint(to_metres(raw)))):
        scores = average_errors(result[holes], truth[holes])
        print(f"  {name:12} REL {scores['rel']:.2%}, RMSE {scores['rmse']:.3f} m")
    print(speed)
    write_image(options.out, side_by_side(rgb, Completion(depth, uncertainty, np.zeros_like(depth), to_metres(raw))))
    print(f"The picture is in {options.out}")


def motorcycle() -> tuple[Array, Array, Array]:
    """Colour, uint16 depth with holes, and the true depth in metres."""
    left, _, disparity = (image[10:490, 50:690] for image in stereo_motorcycle())
    rgb = np.ascontiguousarray(left)
    truth = to_metres(_FOCAL_LENGTH * _BASELINE / (disparity + _DISPARITY_OFFSET))
    dark = cv2.blur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (5, 5)) < 25
    hidden = dark | corruptions.specular_holes(rgb) | shadow_holes(truth, _FOCAL_LENGTH * 0.075)
    return rgb, to_uint16(truth * ~hidden), truth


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

"""The `ntrans` node: pair, complete, publish."""

import contextlib
import signal
import time
import traceback
from typing import Any

import cv2
import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from ntrans_ros.errors import NTransError
from ntrans_ros.messages.images import colour_from_message, depth_from_message
from ntrans_ros.node.helpers import choose_helpers
from ntrans_ros.node.inputs import Input
from ntrans_ros.node.outputs import Outputs
from ntrans_ros.node.parameters import declare_settings
from ntrans_ros.node.transport import make_room_for_images
from ntrans_ros.node.worker import Worker
from ntrans_ros.pipeline.completer import Completer
from ntrans_ros.pipeline.depth import check_plausible, to_metres
from ntrans_ros.pipeline.pairing import Pairer

_WARNING_PERIOD = 5.0  # seconds


class NTransNode(Node):  # type: ignore[misc, unused-ignore]
    """Callbacks only pair messages; a worker thread completes the newest pair."""

    def __init__(self) -> None:
        super().__init__("ntrans")
        self._settings = declare_settings(self)
        self._completer = Completer.from_settings(self._settings)
        self._helpers = choose_helpers()
        self.get_logger().info(self._completer.describe_device())
        self.get_logger().info(f"ROS helpers in use: {', '.join(self._helpers.standard) or 'none'}")

        self._camera_info: CameraInfo | None = None
        self._pairs = 0
        self._warned_at: dict[str, float] = {}
        self._outputs = Outputs(self, self._settings, self._helpers)
        self.worker: Worker[tuple[Image, Image]] = Worker(self._process, max_rate=self._settings.max_rate)
        self._pairer: Pairer[Image] = Pairer(
            self._hand_over, slop=self._settings.slop, synchroniser=self._helpers.synchroniser
        )
        self._info = Input(self, CameraInfo, "rgb/camera_info", self._keep_camera_info)
        self._colour = Input(self, Image, "rgb/image", lambda image: self._pairer.add_colour(_stamp(image), image))
        self._depth = Input(self, Image, "depth/image", lambda image: self._pairer.add_depth(_stamp(image), image))
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # these must tick while simulated time stands still
        self.create_timer(0.5, self._follow_publishers, clock=steady)
        self.create_timer(_WARNING_PERIOD, self._explain_silence, clock=steady)

    def _keep_camera_info(self, info: CameraInfo) -> None:
        self._camera_info = info

    def _hand_over(self, colour: Image, depth: Image) -> None:
        self._pairs += 1
        self.worker.submit((colour, depth))

    def _process(self, pair: tuple[Image, Image]) -> None:
        try:
            self._complete(*pair)
        except NTransError as error:
            self._warn("input", str(error))
        except Exception:  # one bad frame must not end the thread
            if rclpy.ok():
                self._warn("failure", f"a frame failed:\n{traceback.format_exc()}")

    def _complete(self, colour: Image, depth: Image) -> None:
        rgb = colour_from_message(colour, self._helpers.view)
        metres = to_metres(depth_from_message(depth, self._helpers.view), self._settings.depth_scale)
        check_plausible(metres, "set the parameter depth_scale to the number of depth units in a metre")
        completion = self._completer.complete(rgb, metres)
        header = Header(stamp=depth.header.stamp, frame_id=colour.header.frame_id)
        self._outputs.publish(header, rgb, completion, self._camera_info)
        if not completion.measured.any():
            self._warn(
                "blind",
                f"the sensor is blind: under {self._settings.min_valid_fraction:.1%} of {self._depth.topic} is "
                "measured, so the output is empty. For a sparse sensor, set min_valid_fraction to 0",
            )
        if depth.header.frame_id != colour.header.frame_id and "frames" not in self._warned_at:
            self._warn(
                "frames",
                f"depth is in the frame {depth.header.frame_id!r} and colour in {colour.header.frame_id!r}: "
                "the result is right only if the driver aligns depth to colour",
            )

    def _follow_publishers(self) -> None:
        for subscription in (self._info, self._colour, self._depth):
            subscription.follow_publishers()

    def _explain_silence(self) -> None:
        silent = [images.topic for images in (self._colour, self._depth) if not images.received]
        if silent:
            self.get_logger().warning(f"no images on {' or '.join(silent)}: check the driver and the topic names")
        elif not self._pairs and (offset := self._pairer.offset()) is not None:
            self.get_logger().warning(
                f"no colour and depth stamps match; the newest depth is {offset:+.3f} s from the newest colour: "
                "synchronise the driver's streams, or set the parameter slop"
            )
        self._pairs = self._colour.received = self._depth.received = 0

    def _warn(self, kind: str, text: str) -> None:
        if time.monotonic() - self._warned_at.get(kind, -_WARNING_PERIOD) >= _WARNING_PERIOD:
            self._warned_at[kind] = time.monotonic()
            self.get_logger().warning(text)


def _stamp(message: Any) -> int:
    return max(0, int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec))


def spin(ros_arguments: list[str]) -> None:
    """Run the node until Ctrl-C or SIGTERM."""
    cv2.setNumThreads(1)  # so that `threads` bounds what the node takes
    make_room_for_images()
    try:
        rclpy.init(args=["ntrans", *ros_arguments])
    except RuntimeError as error:
        raise NTransError(f"ROS could not start: {' '.join(str(error).split())}") from error
    node = NTransNode()
    try:
        with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
            rclpy.spin(node)
    except RuntimeError:
        if rclpy.ok():  # else the signal merely came in the middle of a call
            raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # under `ros2 launch`, Ctrl-C arrives twice
        node.worker.stop()
        node.destroy_node()
        rclpy.try_shutdown()

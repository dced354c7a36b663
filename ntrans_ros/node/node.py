"""The `ntrans` node, which schedules a camera's stream on live topics."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_srvs.srv import SetBool

from ntrans_ros.allocator import tune_process
from ntrans_ros.errors import NTransError
from ntrans_ros.inference.completion import Completion
from ntrans_ros.messages.protocols import AnyDepth, AnyImage
from ntrans_ros.node.building import message_type
from ntrans_ros.node.health import WINDOW, Health
from ntrans_ros.node.helpers import choose_helpers
from ntrans_ros.node.inputs import Input
from ntrans_ros.node.parameters import Parameters
from ntrans_ros.node.running import run_node
from ntrans_ros.node.transforms import Transforms
from ntrans_ros.node.worker import Worker
from ntrans_ros.stream.camera_stream import CameraStream, completer_for
from ntrans_ros.stream.frames import Frame
from ntrans_ros.stream.intake import Capture, Intake
from ntrans_ros.stream.outputs import OUTPUTS, REMOVED_TOPICS, Group, Result

_QUEUE_DEPTH = 5
_MASK_PATIENCE = 60  # frames that a mask may be late by
_NAVIGATION_BACKLOG = 16  # frames that may wait for a late transform: half a second's at 30 Hz


class NTransNode(Node):  # type: ignore[misc, unused-ignore]
    """Callbacks only pair messages. Inference and each group of outputs have a thread, so none waits for another."""

    def __init__(self) -> None:
        super().__init__("ntrans")
        self._live = Parameters(self)
        settings = self._live.settings
        # One thread steadies and publishes a frame while the others infer the next.
        completer, helpers = completer_for(settings, threads=max(1, settings.threads - 1)), choose_helpers()
        self._transforms = Transforms(self)
        for line in (completer.describe_device(), *helpers.notes, self._transforms.note):
            self.get_logger().info(line)

        self._health = Health(self, completer.device)
        self._stream = CameraStream(completer, helpers, self._transforms.poses, helpers.view)
        overrides = QoSOverridingOptions.with_default_policies()
        self._outputs = {  # reliable, which serves both kinds of subscriber
            name: self.create_publisher(
                message_type(output.type), f"~/{name}", _QUEUE_DEPTH, qos_overriding_options=overrides
            )
            for name, output in OUTPUTS.items()
        }
        self._inference = Worker(self._infer, max_rate=settings.max_rate)
        self._images = Worker(self._update)
        self._navigation = Worker(self._navigate, backlog=_NAVIGATION_BACKLOG)
        self._removal = Worker(self._remove, max_rate=settings.max_rate)

        self._intake = intake = Intake(self._hand_over, time.monotonic_ns, slop=settings.slop, cache=helpers.cache)
        self._colour_info = Input(self, CameraInfo, "rgb/camera_info", intake.set_colour_info)
        self._depth_info = Input(self, CameraInfo, "depth/camera_info", intake.set_depth_info)
        self._colour = Input(self, Image, "rgb/image", self._take_colour)
        self._depth = Input(self, Image, "depth/image", self._take_depth_image)
        self._points = Input(self, PointCloud2, "depth/points", self._take_depth)
        self._masks = Input(self, Image, "mask", self._take_mask)
        self._inputs = (self._colour_info, self._depth_info, self._colour, self._depth, self._points, self._masks)
        self._started, self._paused, self._is_lidar = time.monotonic(), False, False
        self.create_service(SetBool, "~/enable", self._enable)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # these must tick while simulated time stands still
        self.create_timer(0.5, self._follow_publishers, clock=steady)
        self.create_timer(1.0, self._report, clock=steady)

    def destroy_node(self) -> None:
        """Finish the frames at hand first."""
        for worker in (self._inference, self._images, self._navigation, self._removal):
            worker.stop()
        super().destroy_node()

    def _enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if self._paused and request.data:
            self._started = time.monotonic()
            self._stream.forget_obstacles()  # they may have left in the meantime
        self._paused = not request.data
        for subscription in self._inputs:
            subscription.set_paused(self._paused)
        response.success, response.message = True, "paused" if self._paused else "running"
        return response

    def _take_colour(self, image: AnyImage) -> None:
        self._health.record("colour")
        self._intake.pairer.add_colour(image)

    def _take_depth_image(self, image: AnyImage) -> None:
        self._health.record("depth image")
        self._points.set_paused(True)  # a depth camera's driver may offer the same depth as a cloud too
        self._take_depth(image)

    def _take_depth(self, depth: AnyDepth) -> None:
        self._health.record("depth")
        if self._is_lidar != isinstance(depth, PointCloud2):  # the map has learnt what the other sensor's holes mean
            self._is_lidar = not self._is_lidar
            self._stream.forget_obstacles()
        self._intake.pairer.add_depth(depth)

    def _take_mask(self, mask: AnyImage) -> None:
        self._health.record("mask")
        self._intake.add_mask(mask)

    def _hand_over(self, capture: Capture) -> None:
        if capture.mask is not None:
            self._health.record("mask pair")
            self._removal.submit(capture)
            return
        self._health.record("pair")
        if self._inference.submit(capture):
            self._health.record("dropped")

    def _infer(self, capture: Capture) -> None:
        with self._surviving("refused"):
            frame = self._stream.read(capture, self._live.settings)
            started = time.monotonic()
            (completion,) = self._stream.infer([frame])
            self._health.record("inference", time.monotonic() - started)
            if self._images.submit((frame, completion)):
                self._health.record("dropped")

    def _update(self, inferred: tuple[Frame, Completion]) -> None:
        with self._surviving("refused"):
            result, wanted = self._stream.update(*inferred), self._wanted()
            if self._stream.due(result, wanted, Group.NAVIGATION):
                self._navigation.submit(result)
            self._publish(result, self._stream.due(result, wanted, Group.IMAGES))
            self._health.record("output", _age(result.frame.capture))
            self._check_sight(result)
            if result.frame.warning:
                self._health.warning("frame", result.frame.warning)

    def _navigate(self, result: Result) -> None:
        with self._surviving("refused navigation"):
            names = self._stream.due(result, self._wanted(), Group.NAVIGATION)
            with self._warning_about(", ".join(names)):
                result = self._stream.update_navigation(result, names)
                self._publish(result, names)
                if "costmap" in names and result.odometry_warning:
                    self._health.warning("odometry", result.odometry_warning)
                self._health.record("navigation", _age(result.frame.capture))

    def _remove(self, capture: Capture) -> None:
        with self._surviving("refused mask"):
            for name, message in self._stream.process(capture, self._live.settings, self._wanted()).items():
                self._outputs[name].publish(message)

    def _wanted(self) -> set[str]:
        return {name for name, publisher in self._outputs.items() if publisher.get_subscription_count()}

    def _publish(self, result: Result, names: list[str]) -> None:
        for name in names:
            with self._warning_about(name):
                self._outputs[name].publish(self._stream.output(result, name))

    @contextmanager
    def _surviving(self, event: str) -> Iterator[None]:
        """One bad frame must not end a thread."""
        try:
            yield
        except Exception as error:
            self._health.record(event)
            if isinstance(error, NTransError):
                self._health.error(event, str(error))
            elif rclpy.ok():
                self._health.error("failure", f"a frame failed: {error}\n{traceback.format_exc()}")

    @contextmanager
    def _warning_about(self, topics: str) -> Iterator[None]:
        try:
            yield
        except NTransError as error:
            self._health.warning(topics, f"cannot publish {topics}: {error}")

    def _check_sight(self, result: Result) -> None:
        if result.blindness:
            self._health.error("blind", result.blindness)
        else:
            self._health.record("filled", result.filled_share)

    def _follow_publishers(self) -> None:
        self._points.set_paused(self._paused or bool(self._health.recent("depth image")))
        for subscription in self._inputs:
            subscription.follow_publishers()
        self._transforms.follow_namespaces(self._colour.topic)
        removing = self._masks.is_offered() and not self._wanted().isdisjoint(REMOVED_TOPICS)
        self._intake.expect_masks(_MASK_PATIENCE if removing else 0)

    def _report(self) -> None:
        if self._paused:
            self._health.publish("paused through ~/enable")
            return
        streams = {"colour": self._colour.topic, "depth": f"{self._depth.topic} (nor clouds on {self._points.topic})"}
        silent = [topic for name, topic in streams.items() if not self._health.recent(name)]
        if silent and time.monotonic() - self._started > WINDOW:
            self._health.error("silence", f"no images on {' or '.join(silent)}: check the driver and the topic names")
        elif not silent and not self._health.recent("pair") and (offset := self._intake.pairer.offset()) is not None:
            self._health.error(
                "stamps",
                f"no colour and depth stamps match; the newest depth is {offset:+.3f} s from the newest colour: "
                "synchronise the driver's streams, or set the parameter slop",
            )
        removing = not self._wanted().isdisjoint(REMOVED_TOPICS) and self._health.recent("pair")
        if removing and len(self._health.recent("mask")) > 1 and not self._health.recent("mask pair"):
            self._health.warning("masks", f"no mask on {self._masks.topic} has the stamp of a recent image")
        self._health.publish(self._why_idle(silent))

    def _why_idle(self, silent: list[str]) -> str:
        if silent:
            return f"waiting for images on {' and '.join(silent)}"
        if 0 < self._live.settings.max_rate < 1 / WINDOW:
            return f"no frame was completed in the last {WINDOW:g} s, because max_rate is so low"
        return "images arrive, but inference has not finished one yet: it is starting, or the machine is overloaded"


def _age(capture: Capture) -> float:
    return (time.monotonic_ns() - capture.received) / 1e9


def spin(ros_arguments: list[str]) -> None:
    """Run the node until Ctrl-C or SIGTERM."""
    tune_process()
    run_node(NTransNode, ros_arguments)

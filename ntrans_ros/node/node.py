"""The `ntrans` node: pair, complete, publish."""

import time
import traceback
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import cv2
import numpy as np
import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CameraInfo, Image

from ntrans_ros.allocator import reuse_freed_memory
from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.inference.completer import Completer
from ntrans_ros.messages.frames import Capture, FindPose, read_frame, stamp_of
from ntrans_ros.messages.products import ALL_TOPICS, NAVIGATION_TOPICS, PIXEL_TOPICS, Products
from ntrans_ros.messages.transports import decode_mask
from ntrans_ros.node.building import message_type
from ntrans_ros.node.health import WINDOW, Health
from ntrans_ros.node.helpers import choose_helpers
from ntrans_ros.node.inputs import Input
from ntrans_ros.node.parameters import Parameters
from ntrans_ros.node.removal import Removal
from ntrans_ros.node.running import ros_running
from ntrans_ros.node.transforms import Transforms
from ntrans_ros.node.worker import Worker
from ntrans_ros.stream.pairing import Pairer
from ntrans_ros.stream.settings import Settings

_QUEUE_DEPTH = 5


class NTransNode(Node):  # type: ignore[misc, unused-ignore]
    """Callbacks only pair messages; a worker thread completes the newest pair."""

    def __init__(self) -> None:
        super().__init__("ntrans")
        self._live = Parameters(self)
        settings = self._live.settings
        self._completer = Completer(
            settings.device, weights=settings.weights, threads=settings.threads, **vars(settings.completer_options())
        )
        self._helpers = choose_helpers()
        self.get_logger().info(self._completer.describe_device())
        self.get_logger().info(f"ROS helpers in use: {', '.join(self._helpers.standard) or 'none'}")

        self._health = Health(self, self._completer.device)
        self._transforms = Transforms(self)
        overrides = QoSOverridingOptions.with_default_policies()
        self._outputs = {  # reliable, which serves both kinds of subscriber
            name: self.create_publisher(message_type(kind), f"~/{name}", _QUEUE_DEPTH, qos_overriding_options=overrides)
            for name, kind in ALL_TOPICS.items()
        }
        self._second_thread = ThreadPoolExecutor(1)
        self.worker: Worker[tuple[float, Capture]] = Worker(self._process, max_rate=settings.max_rate)
        self.removal = Removal(self, self._outputs, self._remove, max_rate=settings.max_rate)
        self._pairer: Pairer[Any] = Pairer(self._hand_over, slop=settings.slop, synchroniser=self._helpers.synchroniser)
        self._colour_info = Input(self, CameraInfo, "rgb/camera_info")
        self._depth_info = Input(self, CameraInfo, "depth/camera_info")
        self._colour = Input(self, Image, "rgb/image", self._take_colour)
        self._depth = Input(self, Image, "depth/image", self._take_depth)
        self._started = time.monotonic()
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # these must tick while simulated time stands still
        self.create_timer(0.5, self._follow_publishers, clock=steady)
        self.create_timer(1.0, self._report, clock=steady)

    def _take_colour(self, image: Any) -> None:
        self._health.record("colour")
        self._pairer.add_colour(stamp_of(image), image)

    def _take_depth(self, image: Any) -> None:
        self._health.record("depth")
        self._pairer.add_depth(stamp_of(image), image)

    def _hand_over(self, colour: Any, depth: Any) -> None:
        self._health.record("pair")
        capture = Capture(colour, depth, self._colour_info.latest, self._depth_info.latest)
        if self.worker.submit((time.monotonic(), capture)):
            self._health.record("dropped")
        self.removal.take_frame(capture)

    def _process(self, job: tuple[float, Capture]) -> None:
        paired_at, capture = job
        try:
            self._publish(self._complete(capture))
            self._health.record("output", time.monotonic() - paired_at)
        except Exception as error:  # one bad frame must not end the thread
            self._health.record("refused")
            self._report_fault("input", error)

    def _remove(self, capture: Capture) -> None:
        try:
            settings, find_pose = self._live.settings, self._poses_at(capture)
            rgb, metres = self._read(capture, settings)
            completion = self._completer.complete(rgb, metres, remove=decode_mask(capture.mask))
            self._publish(Products(capture, rgb, completion, settings, self._helpers, find_pose))
        except Exception as error:
            self._report_fault("mask", error)

    def _report_fault(self, kind: str, error: Exception) -> None:
        if isinstance(error, NTransError):
            self._health.error(kind, str(error))
        elif rclpy.ok():
            self._health.error("failure", f"a frame failed: {error}\n{traceback.format_exc()}")

    def _poses_at(self, capture: Capture) -> FindPose:
        return partial(self._transforms.find, stamp=capture.depth.header.stamp)

    def _read(self, capture: Capture, settings: Settings) -> tuple[Array, Array]:
        self._check_registration_is_known(capture)
        return read_frame(capture, settings, self._poses_at(capture), self._helpers.view)

    def _complete(self, capture: Capture) -> Products:
        settings, find_pose = self._live.settings, self._poses_at(capture)
        rgb, metres = self._read(capture, settings)
        started = time.monotonic()
        completion = self._completer.with_options(settings.completer_options()).complete(rgb, metres)
        self._health.record("inference", time.monotonic() - started)
        if measured := np.count_nonzero(completion.measured):
            self._health.record("filled", 1 - int(measured) / completion.measured.size)
        else:
            self._health.error(
                "blind",
                f"the sensor is blind: under {settings.min_valid_fraction:.1%} of {self._depth.topic} is measured. "
                "Check for a covered lens; for a sparse sensor, set min_valid_fraction to 0",
            )
        return Products(capture, rgb, completion, settings, self._helpers, find_pose)

    def _check_registration_is_known(self, capture: Capture) -> None:
        if not (doubt := capture.registration_doubt()):
            return
        if self._depth_info.is_offered():
            raise NTransError(f"{doubt}: both camera_infos are needed to register them")
        self._health.warning("frames", f"{doubt}: the result is right only if the driver aligns depth to colour")

    def _publish(self, products: Products) -> None:
        wanted = [name for name in products.available() if self._outputs[name].get_subscription_count()]

        def publish(topics: Container[str]) -> None:
            for name in filter(topics.__contains__, wanted):
                try:
                    self._outputs[name].publish(products.make(name))
                except NTransError as error:
                    self._health.warning(name, f"cannot publish {name}: {error}")

        if products.settings.threads == 1 or NAVIGATION_TOPICS.keys().isdisjoint(wanted):
            publish(ALL_TOPICS)
            return
        navigation = self._second_thread.submit(publish, NAVIGATION_TOPICS)  # inference has left its core free
        publish(PIXEL_TOPICS)
        navigation.result()

    def _follow_publishers(self) -> None:
        for subscription in (self._colour_info, self._depth_info, self._colour, self._depth):
            subscription.follow_publishers()
        self.removal.follow_publishers()

    def _report(self) -> None:
        streams = {"colour": self._colour, "depth": self._depth}
        silent = [images.topic for name, images in streams.items() if not self._health.recent(name)]
        if silent and time.monotonic() - self._started > WINDOW:
            self._health.error("silence", f"no images on {' or '.join(silent)}: check the driver and the topic names")
        elif not silent and not self._health.recent("pair") and (offset := self._pairer.offset()) is not None:
            self._health.error(
                "stamps",
                f"no colour and depth stamps match; the newest depth is {offset:+.3f} s from the newest colour: "
                "synchronise the driver's streams, or set the parameter slop",
            )
        self._health.publish()


def spin(ros_arguments: list[str]) -> None:
    """Run the node until Ctrl-C or SIGTERM."""
    cv2.setNumThreads(1)  # so that `threads` bounds what the node takes
    reuse_freed_memory()
    with ros_running(ros_arguments):
        node = NTransNode()
        try:
            rclpy.spin(node)
        finally:
            node.worker.stop()
            node.removal.worker.stop()
            node.destroy_node()

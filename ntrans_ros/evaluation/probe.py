"""Runs the node as its own process on this machine and plays the camera, for the demo, the benchmark and tests."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, NamedTuple

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.node.building import image_message, message_type
from ntrans_ros.node.demo_camera import FRAME_ID
from ntrans_ros.node.transport import local_discovery, make_room_for_images
from ntrans_ros.stream.outputs import OUTPUTS


class Stream(NamedTuple):
    """What came back from a stream of frames."""

    rate: float
    """Frames a second."""
    delays: list[float]
    """Seconds from sending a pair to holding its depth and uncertainty."""


class NodeProbe:
    """A context manager. `latest` holds each output topic's newest message, and `arrivals` its times by stamp."""

    def __init__(
        self,
        parameters: Mapping[str, object],
        *,
        qos: Any = 5,
        log: IO[bytes] | None = None,
        remap: Mapping[str, str] | None = None,
        namespace: str = "",
    ) -> None:
        # Keep off the network, and out of any robot's domain.
        os.environ.update(local_discovery())
        make_room_for_images()
        domain = 215 + os.getpid() % 17
        namespace = namespace or f"/probe_{os.getpid()}_{time.monotonic_ns()}"
        command = [sys.executable, "-m", "ntrans_ros", "node", "--ros-args", "-r", f"__ns:={namespace}"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={json.dumps(value)}"]
        for topic, target in (remap or {}).items():
            command += ["-r", f"{topic}:={target}"]
        self._context = rclpy.Context()
        rclpy.init(
            args=[], context=self._context, domain_id=domain, signal_handler_options=rclpy.SignalHandlerOptions.NO
        )
        self.node = rclpy.create_node("camera", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.colour, self.depth = (self.node.create_publisher(Image, f"{name}/image", qos) for name in ("rgb", "depth"))
        self.latest: dict[str, Any] = {}
        self.arrivals: dict[str, dict[int, float]] = defaultdict(dict)
        self._infos: dict[str, CameraInfo] = {}
        self.report: Any = None
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._keep_report, 5)
        self.listen("depth")
        self.listen("uncertainty")
        self.process = subprocess.Popen(command, env=os.environ | {"ROS_DOMAIN_ID": str(domain)}, stderr=log)

    def __enter__(self) -> "NodeProbe":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            self._executor.shutdown()
            self.node.destroy_node()
            self._context.try_shutdown()

    def listen(self, name: str, qos: Any = 5) -> None:
        """Subscribe to one of the node's outputs."""

        def keep(message: Any) -> None:
            self.latest[name] = message
            self.arrivals[name][Time.from_msg(message.header.stamp).nanoseconds] = time.monotonic()

        self.node.create_subscription(message_type(OUTPUTS[name].type), f"ntrans/{name}", keep, qos)

    def _keep_report(self, message: DiagnosticArray) -> None:
        if message.status[0].name == f"{self.node.get_namespace()}/ntrans":
            self.report = message.status[0]

    def reported(self, key: str) -> float:
        """A figure from the node's newest diagnostics."""
        return next(float(entry.value) for entry in self.report.values if entry.key == key)

    def announce(self, info: CameraInfo, stream: str = "rgb") -> None:
        """Publish a camera_info from now on, in place of the stream's earlier one."""
        if stream not in self._infos:
            publisher = self.node.create_publisher(CameraInfo, f"{stream}/camera_info", 1)
            self.node.create_timer(0.2, lambda: publisher.publish(self._infos[stream]))
        self._infos[stream] = info

    def send(self, colour: Image, depth: Image, stamp: int, *, colour_offset: int = 0) -> None:
        """Publish a pair with these stamps, in nanoseconds."""
        for publisher, image, at in ((self.colour, colour, stamp + colour_offset), (self.depth, depth, stamp)):
            image.header = Header(stamp=Time(nanoseconds=at).to_msg(), frame_id=image.header.frame_id or FRAME_ID)
            publisher.publish(image)

    def wait(self, seconds: float, until: Callable[[], bool] = bool) -> bool:
        """Receive messages for this long, or until the condition holds."""
        deadline = time.monotonic() + seconds
        while not until() and (left := deadline - time.monotonic()) > 0:
            if self.process.poll() is not None:
                raise NTransError(f"the node stopped with status {self.process.returncode}")
            self._executor.spin_once(timeout_sec=min(left, 0.1))
        return until()

    def exchange(
        self, colour: Image, depth: Image, *, topics: Sequence[str] = ("depth", "uncertainty"), colour_offset: int = 0
    ) -> int:
        """Send a pair again and again, until all topics answer one sending. Returns that stamp."""
        sent: list[int] = []

        def answered() -> bool:
            stamps = {
                Time.from_msg(self.latest[name].header.stamp).nanoseconds if name in self.latest else 0
                for name in topics
            }
            return len(stamps) == 1 and stamps <= set(sent)

        for _ in range(240):
            sent.append(time.time_ns())
            self.send(colour, depth, sent[-1], colour_offset=colour_offset)
            if self.wait(0.25, answered):
                return int(Time.from_msg(self.latest[topics[0]].header.stamp).nanoseconds)
        raise NTransError("the node did not answer within a minute")

    def stream(self, frames: Sequence[tuple[Array, Array]], *, count: int, rate: float) -> Stream:
        """Send `count` frames at a steady rate, once the node is answering."""
        pairs = [(image_message(rgb), image_message(depth)) for rgb, depth in frames]
        self.exchange(*pairs[0])
        self.wait(0.3)
        started, sent = time.monotonic(), {}
        for index in range(count):
            stamp = time.time_ns()
            sent[stamp] = time.monotonic()
            self.send(*pairs[index % len(pairs)], stamp)
            self.wait(started + (index + 1) / rate - time.monotonic())
        depths, uncertainties = self.arrivals["depth"], self.arrivals["uncertainty"]
        self.wait(5, lambda: stamp in depths and stamp in uncertainties)
        delays = [max(depths[at], uncertainties[at]) - sent[at] for at in sent if at in depths and at in uncertainties]
        if not delays:
            raise NTransError("the node answered none of the frames")
        return Stream(len(delays) / (time.monotonic() - started), delays)

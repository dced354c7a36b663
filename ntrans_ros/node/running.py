"""Starting and stopping ROS in a process of ours."""

import signal
from collections.abc import Callable

import rclpy
from rclpy.node import Node

from ntrans_ros.errors import NTransError
from ntrans_ros.node.transport import make_room_for_images


def run_node(make_node: Callable[[], Node], ros_arguments: list[str]) -> None:
    """Make a node and spin it, until Ctrl-C or SIGTERM ends either quietly."""
    starting = True

    # rclpy's own handler ends the spin, but not a start, which takes half a minute with new weights. Any further
    # KeyboardInterrupt would break into the clean-up, because under `ros2 launch` Ctrl-C arrives twice.
    def interrupt_start(*_: object) -> None:
        nonlocal starting
        if starting:
            starting = False
            raise KeyboardInterrupt

    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, interrupt_start)
        _start_ros(ros_arguments)
        node = make_node()
        starting = False
        try:
            rclpy.spin(node)
        finally:
            node.destroy_node()
    except KeyboardInterrupt:
        pass
    except Exception:
        if starting or rclpy.ok():  # else a signal has shut ROS down, in the spin or in the middle of a call
            raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        rclpy.try_shutdown()


def _start_ros(ros_arguments: list[str]) -> None:
    make_room_for_images()
    try:
        rclpy.init(args=["ntrans", *ros_arguments])
    except RuntimeError as error:
        raise NTransError(f"ROS could not start: {' '.join(str(error).split())}") from error

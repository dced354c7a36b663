"""Starting and stopping ROS in a process of ours."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy

from ntrans_ros.errors import NTransError
from ntrans_ros.node.transport import make_room_for_images


@contextmanager
def ros_running(ros_arguments: list[str]) -> Iterator[None]:
    """Ctrl-C and SIGTERM leave the block quietly."""
    make_room_for_images()
    # rclpy's own handler ends the spin. A KeyboardInterrupt besides would break into the clean-up,
    # because under `ros2 launch` Ctrl-C arrives twice.
    signal.signal(signal.SIGINT, lambda *_: None)
    try:
        rclpy.init(args=["ntrans", *ros_arguments])
    except RuntimeError as error:
        raise NTransError(f"ROS could not start: {' '.join(str(error).split())}") from error
    try:
        yield
    except Exception:
        if rclpy.ok():  # else a signal has shut ROS down, in the spin or in the middle of a call
            raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        rclpy.try_shutdown()

"""A node that publishes one frame again and again, in place of a camera."""

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.messages.camera_info import fill_camera_info
from ntrans_ros.node.building import image_message
from ntrans_ros.node.running import run_node

FRAME_ID = "camera_color_optical_frame"
_RATE = 15


def play_camera(rgb: Array, depth: Array, camera: Camera, ros_arguments: list[str]) -> None:
    """Publish under /demo until Ctrl-C."""
    messages = {
        "rgb/image": image_message(rgb),
        "depth/image": image_message(depth),
        "rgb/camera_info": fill_camera_info(CameraInfo(), camera, depth.shape),
    }

    def make_node() -> Node:
        node = Node("camera", namespace="demo")
        publishers = [node.create_publisher(type(message), topic, 5) for topic, message in messages.items()]

        def publish() -> None:
            header = Header(stamp=node.get_clock().now().to_msg(), frame_id=FRAME_ID)
            for publisher, message in zip(publishers, messages.values(), strict=True):
                message.header = header
                publisher.publish(message)

        node.create_timer(1 / _RATE, publish)
        return node

    run_node(make_node, ros_arguments)

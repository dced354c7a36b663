import numpy as np
import pytest
from rosbags.convert.converter import default_message

from ntrans_ros.bags.types import STANDARD, BagMessages
from ntrans_ros.messages.camera_info import fill_camera_info
from ntrans_ros.messages.images import depth_from_message, image_fields
from ntrans_ros.messages.protocols import CAMERA_INFO, IMAGE
from ntrans_ros.stream.camera_stream import CameraStream
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.poses import Poses
from ntrans_ros.stream.settings import Settings


class Rig:
    """A stream, and the makings of its messages."""

    LEVEL = "0 0 0.5 -0.5 0.5 -0.5 0.5"  # an optical frame that looks ahead from 0.5 m up

    def __init__(self, completer):
        self.poses = Poses()
        self.stream = CameraStream(completer, BagMessages(), self.poses)

    def image(self, pixels, frame="optical", stamp=0):
        message = BagMessages().new(IMAGE, **image_fields(pixels))
        message.header.frame_id = frame
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
        return message

    def info(self, camera, shape=(120, 160), frame="optical"):
        info = fill_camera_info(default_message(STANDARD, CAMERA_INFO), camera, shape)
        info.header.frame_id = frame
        info.d = np.array(camera.distortion)
        return info

    def capture(self, rgb, depth, camera=None, depth_camera=None, *, frames=("optical", "optical"), stamp=0):
        images = [self.image(pixels, frame, stamp) for pixels, frame in zip((rgb, depth), frames, strict=True)]
        infos = [
            each and self.info(each, pixels.shape[:2], frame)
            for each, pixels, frame in zip((camera, depth_camera), (rgb, depth), frames, strict=True)
        ]
        return Capture(*images, *infos, received=stamp)

    def link(self, parent, child, pose, stamp=None, *, received=None, rank=0):
        """A transform from "x y z qx qy qz qw", which is static unless it has a stamp."""
        link = default_message(STANDARD, "geometry_msgs/msg/TransformStamped")
        link.header.frame_id, link.child_frame_id = parent, child
        link.header.stamp.sec, link.header.stamp.nanosec = divmod(stamp or 0, 10**9)
        at, turn = link.transform.translation, link.transform.rotation
        at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = map(float, pose.split())
        self.poses.add([link], received or stamp or 0, static=stamp is None, rank=rank)

    def outputs(self, capture, *names, **settings):
        """Depth-like images as arrays, clouds as Nx3, and other messages as they are."""
        messages = self.stream.process(capture, Settings(**settings), names)
        return {name: self._unpacked(message) for name, message in messages.items()}

    def _unpacked(self, message):
        if hasattr(message, "point_step"):
            return message.data.view("f4").reshape(-1, message.point_step // 4)[:, :3]
        return depth_from_message(message) if getattr(message, "encoding", "rgb8") != "rgb8" else message


@pytest.fixture
def rig(completer):
    return Rig(completer)

"""From a pair of messages to a frame: colour, and depth in metres that is registered to it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError, UnusableStreamError
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import check_plausible, check_proportions, to_metres
from ntrans_ros.geometry.limits import check_size
from ntrans_ros.geometry.pose import IDENTITY, Pose
from ntrans_ros.geometry.registration import register
from ntrans_ros.messages.camera_info import camera_from_message
from ntrans_ros.messages.images import View, plain_view
from ntrans_ros.messages.transports import decode_colour, decode_depth
from ntrans_ros.stream.settings import Settings

FindPose = Callable[[str, str], Pose | None]
"""A child frame's pose in a parent frame, given (parent, child); None if it is not known."""


class Capture(NamedTuple):
    """Image or CompressedImage messages, and the newest CameraInfo of each, or None."""

    colour: Any
    depth: Any
    colour_info: Any
    depth_info: Any
    mask: Any = None
    """An object to remove."""

    def stamps(self) -> tuple[int, int]:
        """The colour image's and the depth image's."""
        return stamp_of(self.colour), stamp_of(self.depth)

    def registration_doubt(self) -> str | None:
        """Why it cannot be told whether the depth is registered, or None if it can."""
        frames = self.depth.header.frame_id, self.colour.header.frame_id
        if frames[0] == frames[1] or (self.colour_info is not None and self.depth_info is not None):
            return None
        missing = "rgb" if self.colour_info is None else "depth"
        return f"depth is in the frame {frames[0]!r} and colour in {frames[1]!r}, and {missing}/camera_info is missing"


def stamp_of(message: Any) -> int:
    """The header's time in nanoseconds."""
    return max(0, int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec))


def read_frame(
    capture: Capture, settings: Settings, find_pose: FindPose, view: View = plain_view
) -> tuple[Array, Array]:
    """RGB and metres. Depth that is evidently not registered is registered, or refused if it cannot be."""
    rgb = decode_colour(capture.colour, view)
    check_size("the colour image", *rgb.shape[:2])
    metres = to_metres(decode_depth(capture.depth, view), settings.depth_scale)
    check_plausible(metres, "set the parameter depth_scale to the number of depth units in a metre")
    metres = _registered(metres, rgb, capture, settings, find_pose)
    check_proportions(metres, rgb.shape)
    return rgb, metres


def _registered(metres: Array, rgb: Array, capture: Capture, settings: Settings, find_pose: FindPose) -> Array:
    parent, child = capture.colour.header.frame_id, capture.depth.header.frame_id
    pose = Pose.parse(settings.depth_pose) if settings.depth_pose else None
    one_frame = parent == child and pose is None
    if capture.colour_info is None or capture.depth_info is None:
        if pose is not None:
            raise UnusableStreamError("registering by depth_pose needs rgb/camera_info and depth/camera_info")
        return metres  # some drivers label aligned depth with its sensor's frame; nothing here says otherwise
    try:
        colour_camera = camera_from_message(capture.colour_info, rgb.shape[:2], rectified=settings.rectified)
        depth_camera = camera_from_message(capture.depth_info, metres.shape)
    except NTransError:
        if one_frame:  # a camera_info that does not fit its image is no evidence against the frames
            return metres
        raise
    # Two lenses never calibrate within 0.1%, so such depth has been given the colour camera's intrinsics.
    views = _view(colour_camera, rgb), _view(depth_camera, metres)
    if (pose is None or pose.is_identity()) and np.allclose(*views, rtol=0.03 if one_frame else 0.001):
        return metres
    pose = IDENTITY if one_frame else pose or find_pose(parent, child)
    if pose is None:
        raise UnusableStreamError(
            f"depth is in the frame {child!r} and colour in {parent!r}, their intrinsics differ, and TF does not "
            "link them: turn on the driver's alignment, or set the parameter depth_pose"
        )
    return register(metres, depth_camera, colour_camera, pose, rgb.shape[:2])


def _view(camera: Camera, image: Array) -> Array:
    """The intrinsics as shares of the image's size, so that resolution does not count."""
    return np.asarray(np.array([camera.fx, camera.fy, camera.cx, camera.cy]) / np.tile(image.shape[1::-1], 2))

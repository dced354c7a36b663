"""From a pair of messages to a frame: colour, and depth in metres that is registered to it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.messages.camera_info import camera_from_message
from ntrans_ros.messages.compressed import colour_from_compressed, depth_from_compressed
from ntrans_ros.messages.images import View, colour_from_message, depth_from_message, plain_view
from ntrans_ros.pipeline.camera import Camera
from ntrans_ros.pipeline.depth import check_plausible, to_metres
from ntrans_ros.pipeline.pose import Pose
from ntrans_ros.pipeline.registration import register
from ntrans_ros.pipeline.settings import Settings

FindPose = Callable[[str, str], Pose | None]
"""A child frame's pose in a parent frame, given (parent, child); None if it is not known."""


class Capture(NamedTuple):
    """Image or CompressedImage messages, and the newest CameraInfo of each, or None."""

    colour: Any
    depth: Any
    colour_info: Any
    depth_info: Any


def read_frame(
    capture: Capture, settings: Settings, find_pose: FindPose, view: View = plain_view
) -> tuple[Array, Array]:
    """RGB and metres. Depth in another frame than the colour's is registered, or refused if it cannot be."""
    colour, depth = capture.colour, capture.depth
    rgb = colour_from_compressed(colour) if hasattr(colour, "format") else colour_from_message(colour, view)
    units = depth_from_compressed(depth) if hasattr(depth, "format") else depth_from_message(depth, view)
    metres = to_metres(units, settings.depth_scale)
    check_plausible(metres, "set the parameter depth_scale to the number of depth units in a metre")
    parent, child = colour.header.frame_id, depth.header.frame_id
    if parent == child and not settings.depth_pose:
        return rgb, metres

    unregistered = f"depth is in the frame {child!r} and colour in {parent!r}"
    if capture.colour_info is None or capture.depth_info is None:
        if settings.depth_pose:
            raise NTransError("registering by depth_pose needs rgb/camera_info and depth/camera_info")
        return rgb, metres  # some drivers label aligned depth with its sensor's frame; nothing here says otherwise
    colour_camera = camera_from_message(capture.colour_info, rgb.shape[:2], rectified=settings.rectified)
    depth_camera = camera_from_message(capture.depth_info, metres.shape)
    pose = Pose.parse(settings.depth_pose) if settings.depth_pose else None
    if (pose is None or pose.is_identity()) and _same_view(colour_camera, rgb, depth_camera, metres):
        return rgb, metres
    pose = pose or find_pose(parent, child)
    if pose is None:
        raise NTransError(
            f"{unregistered}, their intrinsics differ, and TF does not link them: "
            "turn on the driver's alignment, or set the parameter depth_pose"
        )
    return rgb, register(metres, depth_camera, colour_camera, pose, rgb.shape[:2])


def _same_view(colour: Camera, rgb: Array, depth: Camera, metres: Array) -> bool:
    """Two lenses never calibrate this alike, so the depth has been given the colour camera's intrinsics."""

    def view(camera: Camera, image: Array) -> Array:
        return np.asarray(np.array([camera.fx, camera.fy, camera.cx, camera.cy]) / np.tile(image.shape[1::-1], 2))

    return bool(np.allclose(view(colour, rgb), view(depth, metres), rtol=1e-3))

"""Reading a capture into a frame: colour, and depth in metres that is registered to it."""

from dataclasses import dataclass
from functools import cached_property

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
from ntrans_ros.messages.protocols import stamp_of
from ntrans_ros.messages.transports import decode_colour, decode_depth, decode_mask
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.poses import NoPoseError, Poses
from ntrans_ros.stream.settings import Settings


@dataclass(frozen=True)
class Frame:
    """A capture as arrays. It keeps the settings that it was read with, so that all its stages agree."""

    capture: Capture
    settings: Settings
    poses: Poses
    rgb: Array
    metres: Array
    mask: Array | None

    @property
    def seconds(self) -> float:
        """The depth image's stamp."""
        return stamp_of(self.capture.depth) / 1e9

    @cached_property
    def camera(self) -> Camera:
        """The colour image's intrinsics. It raises NTransError if there are none that fit."""
        if (info := self.capture.colour_info) is None:
            raise NTransError("there is no camera_info for the colour image: check that topic's name")
        return camera_from_message(info, self.rgb.shape[:2], rectified=self.settings.rectified)

    def pose_in(self, parent: str, *, wait: bool = True) -> Pose:
        """The colour camera's optical frame in another frame, at this frame's stamp.

        Args:
            parent: A frame of TF, such as the setting `base_frame`.
            wait: Whether to wait briefly for a late transform. Whatever the images depend on must not.

        Raises:
            NoPoseError: With the reason that the pose is not known.
        """
        settings, capture = self.settings, self.capture
        if not settings.camera_pose:
            return self.poses.find(parent, capture.colour.header.frame_id, capture, wait=wait)
        in_base = Pose.parse(settings.camera_pose)
        if parent == settings.base_frame:
            return in_base
        return self.poses.find(parent, settings.base_frame, capture, wait=wait).after(in_base)


def read_frame(capture: Capture, settings: Settings, poses: Poses, view: View = plain_view) -> Frame:
    """Depth that is evidently not registered is registered, or refused if it cannot be."""
    rgb = decode_colour(capture.colour, view)
    check_size("the colour image", *rgb.shape[:2])
    metres = to_metres(decode_depth(capture.depth, view), settings.depth_scale)
    check_plausible(metres, "set the parameter depth_scale to the number of depth units in a metre")
    metres = _registered(metres, rgb, capture, settings, poses)
    check_proportions(metres, rgb.shape)
    return Frame(capture, settings, poses, rgb, metres, None if capture.mask is None else decode_mask(capture.mask))


def _registered(metres: Array, rgb: Array, capture: Capture, settings: Settings, poses: Poses) -> Array:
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
    try:
        pose = IDENTITY if one_frame else pose or poses.find(parent, child, capture)
    except NoPoseError as error:
        raise UnusableStreamError(
            f"depth is in the frame {child!r} and colour in {parent!r}, their intrinsics differ, and TF does not "
            "link them: turn on the driver's alignment, or set the parameter depth_pose"
        ) from error
    return register(metres, depth_camera, colour_camera, pose, rgb.shape[:2])


def _view(camera: Camera, image: Array) -> Array:
    """The intrinsics as shares of the image's size, so that resolution does not count."""
    return np.asarray(np.array([camera.fx, camera.fy, camera.cx, camera.cy]) / np.tile(image.shape[1::-1], 2))

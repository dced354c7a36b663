"""Reading a capture into a frame: colour, and depth in metres that is registered to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import check_plausible, check_proportions, to_metres
from ntrans_ros.geometry.limits import MIN_MEASURED_PIXELS, check_size
from ntrans_ros.geometry.pose import OPTICAL_IN_BODY, Pose
from ntrans_ros.messages.camera_info import camera_from_message
from ntrans_ros.messages.images import View
from ntrans_ros.messages.protocols import AnyImage, as_cloud, frame_of
from ntrans_ros.messages.transports import decode_colour, decode_depth, decode_mask
from ntrans_ros.stream.alignment import Alignment
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.poses import NoPoseError, PoseGapError, Poses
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
    warning: str | None = None
    """Why the depth may be worse than usual."""

    @property
    def seconds(self) -> float:
        """The results' stamp."""
        return self.capture.stamp / 1e9

    @cached_property
    def camera(self) -> Camera:
        """The colour image's intrinsics. It raises NTransError if there are none that fit."""
        if (info := self.capture.colour_info) is None:
            raise NTransError("there is no camera_info for the colour image: check that topic's name")
        return camera_from_message(info, self.rgb.shape[:2], rectified=self.settings.rectified)

    @cached_property
    def has_body_axes(self) -> bool:
        """Whether the images are labelled with an x-forward frame, as Gazebo's are by default, not an optical one."""
        name = frame_of(self.capture.colour)
        return _is_body_frame(name, self.poses.fixed(self.settings.base_frame, name))

    def mount(self, *, wait: bool = True) -> Pose:
        """The camera's pose in `base_frame`, as from `pose_in`. If nothing links them, the error says what to set."""
        try:
            return self.pose_in(self.settings.base_frame, wait=wait)
        except PoseGapError:
            raise
        except NoPoseError as error:
            raise NoPoseError(f"{error}: set base_frame or camera_pose") from error

    def pose_in(self, parent: str, *, wait: bool = True) -> Pose:
        """The colour camera's optical frame in another frame, at this frame's stamp.

        Args:
            parent: A frame of TF, such as the setting `base_frame`.
            wait: Whether to wait briefly for a late transform. Whatever the images depend on must not.

        Raises:
            NoPoseError: With the reason that the pose is not known.
        """
        settings, capture = self.settings, self.capture
        if settings.camera_pose:
            in_base = Pose.parse(settings.camera_pose)
            return self.poses.find(parent, settings.base_frame, capture, wait=wait).after(in_base)
        name = frame_of(capture.colour)
        pose = self.poses.find(parent, name, capture, wait=wait)
        if self.has_body_axes:
            return pose.after(OPTICAL_IN_BODY)
        if parent == settings.base_frame and _is_body_frame(name, pose):
            raise PoseGapError(
                f"the images' frame {name!r} has its z axis up, so it seems to be no optical frame: label them with "
                "one. If the camera does look up, put 'optical' in its frame's name"
            )
        return pose


def _is_body_frame(name: str, in_base: Pose | None) -> bool:
    """A body frame has z up and y level. An optical frame's z is up only when its y is not level, or at the zenith."""
    if in_base is None or "optical" in name.lower():
        return False
    _, y_up, z_up = in_base.rotation[2]
    return bool(z_up > 0.25 and abs(y_up) < 0.15)


def read_frame(capture: Capture, settings: Settings, poses: Poses, alignment: Alignment, view: View) -> Frame:
    """Depth that is not aligned is registered, or refused if it cannot be. A cloud is left to `with_scan`."""
    rgb = decode_colour(capture.colour, view)
    check_size("the colour image", *rgb.shape[:2])
    mask = None if capture.mask is None else decode_mask(capture.mask)
    if as_cloud(capture.depth):
        return Frame(capture, settings, poses, rgb, np.zeros((0, 0), np.float32), mask)
    metres = to_metres(decode_depth(cast(AnyImage, capture.depth), view), settings.depth_scale)
    remedy = "set the parameter depth_scale to the number of depth units in a metre"
    check_plausible(metres, remedy, max(MIN_MEASURED_PIXELS, settings.min_valid_fraction * metres.size))
    metres = alignment.aligned(metres, rgb, capture, settings)
    check_proportions(metres, rgb.shape)
    return Frame(capture, settings, poses, rgb, metres, mask)

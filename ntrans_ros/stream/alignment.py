"""Deciding whether a capture's depth is aligned to its colour, and aligning it if it is not."""

import threading
from collections.abc import Callable, Hashable

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError, UnusableStreamError
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import check_proportions
from ntrans_ros.geometry.edges import fits_better, looks_aligned
from ntrans_ros.geometry.pose import IDENTITY, Pose
from ntrans_ros.geometry.registration import register, same_view
from ntrans_ros.messages.camera_info import camera_from_message
from ntrans_ros.messages.protocols import CameraInfo, frame_of
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.poses import NoPoseError, PoseGapError, Poses
from ntrans_ros.stream.settings import Settings

_DECISIVE = 4  # frames by which "aligned" must lead to end the vote
_MOST_QUESTIONS = 16


class Alignment:
    """Goes by the calibrations and TF. Where they leave it open the pictures vote, and any thread may bring some."""

    def __init__(self, poses: Poses) -> None:
        self._poses, self._lock = poses, threading.Lock()
        self._leads: dict[Hashable, int] = {}
        self._closed = False

    def is_settled(self) -> bool:
        """Whether more pictures would change nothing."""
        return all(lead >= _DECISIVE for lead in self._leads.values())

    def close_vote(self) -> None:
        """Keep the answers as they stand, so that the order of the frames to come cannot change a result."""
        self._closed = True

    def aligned(self, metres: Array, rgb: Array, capture: Capture, settings: Settings) -> Array:
        """The depth as the colour camera sees it, at any resolution.

        Raises:
            NTransError: If nothing shows that it is aligned, and it cannot be registered.
        """
        parent, child = frame_of(capture.colour), frame_of(capture.depth)
        given = Pose.parse(settings.depth_pose) if settings.depth_pose else None
        one_frame = parent == child if given is None else given.is_identity()
        question = parent, child, rgb.shape, metres.shape
        if capture.colour_info is None or capture.depth_info is None:
            if one_frame:
                return metres
            if given is not None:
                raise UnusableStreamError("registering by depth_pose needs rgb/camera_info and depth/camera_info")
            check_proportions(metres, rgb.shape)
            if self._vote(question, lambda: looks_aligned(rgb, metres)):
                return metres
            raise NTransError(
                f"depth is in the frame {child!r} and colour in {parent!r}, "
                f"{'rgb' if capture.colour_info is None else 'depth'}/camera_info is missing, and the pictures do not "
                "show that they are aligned: turn on the driver's alignment, or give both camera_infos and TF. "
                "If they are aligned, set the parameter depth_pose to '0 0 0 0 0 0 1'"
            )

        shape = rgb.shape[:2]
        try:
            colour_camera = camera_from_message(capture.colour_info, shape, rectified=settings.rectified)
            depth_camera = _depth_camera(capture.depth_info, metres, colour_camera, shape, settings)
        except NTransError:
            if one_frame:  # a camera_info that does not fit its image is no evidence against the frames
                return metres
            raise
        one_lens = same_view(colour_camera, shape, depth_camera, metres.shape)

        def registered(pose: Pose) -> Array:
            return register(metres, depth_camera, colour_camera, pose, shape)

        if one_frame:
            return metres if one_lens else registered(IDENTITY)
        if given is not None:
            return registered(given)
        if not one_lens:
            return registered(self._between_lenses(parent, child, capture))
        # This is either aligned depth that its driver labels with the sensor's frame, or the second of two like lenses.
        if frame_of(capture.depth_info) == parent:
            return metres
        try:
            pose = self._poses.find(parent, child, capture, wait=False)
        except PoseGapError:
            pose = self._poses.find(parent, child, capture)
        except NoPoseError:
            return metres
        if pose.is_identity() or self._vote(question, lambda: fits_better(rgb, metres, registered(pose))):
            return metres
        return registered(pose)

    def _between_lenses(self, parent: str, child: str, capture: Capture) -> Pose:
        try:
            return self._poses.find(parent, child, capture)
        except PoseGapError:
            raise
        except NoPoseError as error:
            raise UnusableStreamError(
                f"depth is in the frame {child!r} and colour in {parent!r}, their intrinsics differ, and TF does not "
                "link them: turn on the driver's alignment, or set the parameter depth_pose"
            ) from error

    def _vote(self, question: Hashable, is_aligned: Callable[[], bool | None]) -> bool:
        """Whether more of the frames so far have looked aligned than not. Once that is clear, none is looked at."""
        lead = self._leads.get(question, 0)
        if lead >= _DECISIVE or (self._closed and lead):
            return lead > 0
        vote = {True: 1, None: 0, False: -1}[is_aligned()]
        if self._closed:
            return vote > 0
        with self._lock:
            if len(self._leads) > _MOST_QUESTIONS:
                self._leads = {}
            self._leads[question] = lead = max(-_DECISIVE, self._leads.get(question, 0) + vote)
        return lead > 0


def _depth_camera(
    info: CameraInfo, metres: Array, colour: Camera, shape: tuple[int, ...], settings: Settings
) -> Camera:
    """Depth that has the rectified colour image's P was rectified with it."""
    if settings.rectified and info.p[0]:
        rectified = camera_from_message(info, metres.shape, rectified=True)
        if same_view(colour, shape, rectified, metres.shape):
            return rectified
    return camera_from_message(info, metres.shape)

"""Reading a capture whose depth is a lidar's cloud."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ntrans_ros.errors import UnusableStreamError
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.geometry.scans import LIDAR_NOISE, Sweep, project_scan
from ntrans_ros.messages.protocols import PointCloud, frame_of, stamp_of
from ntrans_ros.messages.scans import decode_points, decode_times
from ntrans_ros.stream.frames import Frame
from ntrans_ros.stream.poses import PATIENCE, NoPoseError, PoseGapError
from ntrans_ros.stream.settings import Settings

_LIDAR_DEFAULTS = {"noise_floor": LIDAR_NOISE, "noise_growth": 0.0, "min_valid_fraction": 0.0}

Track = Callable[[int, bool], Pose]
"""The lidar in the odometry's frame at a stamp. The second argument says whether to wait for a late transform."""


def with_scan(frame: Frame, cloud: PointCloud) -> Frame:
    """The frame with the cloud's points as its depth, moved to the picture's time where there is odometry.

    Raises:
        NTransError: If the cloud cannot be read, or the intrinsics or the lidar's pose are unknown.
    """
    if frame.capture.colour_info is None:
        raise UnusableStreamError("a cloud needs the colour image's camera_info, and there is none: check that topic")
    points, pose = decode_points(cloud), _in_camera(frame, frame_of(cloud))
    sweep, warning = None, None
    try:
        pose, sweep = _motion(frame, cloud, pose)
    except PoseGapError as error:
        warning = f"the points were not moved to the picture's time: {error}"
    except NoPoseError:
        pass  # there is no odometry
    metres = project_scan(points, frame.camera, frame.rgb.shape[:2], pose, sweep)
    return replace(frame, settings=_for_lidar(frame.settings), metres=metres, warning=warning)


def _for_lidar(settings: Settings) -> Settings:
    """A setting that was left at a depth camera's default takes a lidar's."""
    untouched = [name for name in _LIDAR_DEFAULTS if getattr(settings, name) == getattr(Settings, name)]
    return settings.changed({name: _LIDAR_DEFAULTS[name] for name in untouched})


def _in_camera(frame: Frame, lidar: str) -> Pose:
    """The lidar in the camera's optical frame, at the picture's time."""
    settings, colour = frame.settings, frame_of(frame.capture.colour)
    if settings.depth_pose:
        return Pose.parse(settings.depth_pose)
    if not lidar:
        raise UnusableStreamError("the cloud has no frame_id, so TF cannot place it: set the parameter depth_pose")
    if settings.camera_pose and frame.poses.fixed(colour, lidar):  # TF need not know the base as well
        frame = replace(frame, settings=replace(settings, camera_pose=""))
    try:
        return frame.pose_in(lidar).inverse()
    except PoseGapError:
        raise
    except NoPoseError as error:
        raise UnusableStreamError(
            f"the lidar's pose is unknown, because {error}: publish that transform, or set the parameter depth_pose"
        ) from error


def _motion(frame: Frame, cloud: PointCloud, mount: Pose) -> tuple[Pose, Sweep | None]:
    """Where the lidar was while it scanned, as the camera sees it at the picture's time."""
    stamp, picture = stamp_of(cloud), frame.capture.stamp
    if not (stamp and picture):
        return mount, None
    track = _track(frame, frame_of(cloud), mount)
    # Odometry that has stopped is not waited for, or every frame would be late.
    wait = _is_known(track, stamp) or _is_known(track, stamp - PATIENCE)
    from_odometry = mount.after(track(picture, wait).inverse())

    def pose_after(seconds: float) -> Pose:
        return from_odometry.after(track(stamp + round(seconds * 1e6) * 1000, wait))

    seconds = decode_times(cloud)
    first, last = (0.0, 0.0) if seconds is None else (float(seconds.min()), float(seconds.max()))
    if seconds is None or first == last:
        return pose_after(first), None
    middle = (first + last) / 2
    seconds -= np.float32(middle)
    seconds /= np.float32(last - middle)
    return pose_after(middle), Sweep(seconds, pose_after(first), pose_after(last))


def _track(frame: Frame, lidar: str, mount: Pose) -> Track:
    """With `depth_pose`, TF may lack the lidar or misplace it, so the camera's motion is preferred."""
    odometry = frame.settings.odom_frame

    def of_lidar(stamp: int, wait: bool) -> Pose:
        return frame.poses.find(odometry, lidar, frame.capture.at(stamp), wait=wait)

    def of_camera(stamp: int, wait: bool) -> Pose:
        return replace(frame, capture=frame.capture.at(stamp)).pose_in(odometry, wait=wait).after(mount)

    if not frame.settings.depth_pose:
        return of_lidar
    try:
        with suppress(PoseGapError):
            of_camera(frame.capture.stamp, False)
    except NoPoseError:
        return of_lidar
    return of_camera


def _is_known(track: Track, stamp: int) -> bool:
    try:
        track(stamp, False)
    except PoseGapError:
        return False
    return True

"""The stage that keeps a camera's costmap."""

from dataclasses import replace

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.products.costmap.mapper import Mapper
from ntrans_ros.products.navigation import Navigation
from ntrans_ros.stream.frames import Frame
from ntrans_ros.stream.outputs import Result
from ntrans_ros.stream.poses import NoPoseError, PoseGapError


class Navigator:
    """Finds each frame's poses and maps it. It takes frames one at a time, and in order."""

    def __init__(self) -> None:
        self._mapper, self._basis = Mapper(), tuple[object, ...]()
        self._earlier: Array | None = None

    def update(self, result: Result, *, for_costmap: bool) -> Result:
        """The result with what its navigation outputs are made from.

        The clouds need no pose, so without `for_costmap` it waits only for transforms that are known to be coming.
        """
        frame, settings = result.frame, result.frame.settings
        basis = (frame.capture.epoch, settings.base_frame, settings.odom_frame, settings.camera_pose)
        if basis != self._basis:
            self._mapper, self._basis, self._earlier = Mapper(), basis, None
        completion, camera, thresholds, survey = result.completion, frame.camera, settings.thresholds(), None
        try:
            mount = _mount(frame, wait=for_costmap)
            odometry = _odometry(frame, wait=for_costmap)
        except NoPoseError as error:
            result = replace(result, unmapped=error)
        else:
            survey = self._mapper.update(
                completion, camera, thresholds, seconds=frame.seconds, mount=mount, odometry=odometry
            )
        navigation = Navigation(completion, camera, thresholds, survey, self._earlier)
        self._earlier = completion.raw
        return replace(result, navigation=navigation, survey=survey)


def _mount(frame: Frame, *, wait: bool) -> Pose:
    try:
        return frame.mount(wait=wait)
    except PoseGapError:
        return frame.mount()


def _odometry(frame: Frame, *, wait: bool) -> Pose | None:
    """None if the robot has none. A gap in it is an error, so that the map outlasts the gap."""
    link = frame.settings.odom_frame, frame.settings.base_frame, frame.capture
    try:
        return frame.poses.find(*link, wait=wait) if frame.settings.odom_frame else None
    except PoseGapError:
        return frame.poses.find(*link)
    except NoPoseError:
        return None

"""The object that remembers one camera's last frame."""

from typing import NamedTuple

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.steady.camera_motion import STILL, motion_of_poses
from ntrans_ros.steady.flow import FlowFinder
from ntrans_ros.steady.fusion import Estimate, first_memory, fuse
from ntrans_ros.steady.glance import Glance, glance_at, sampled
from ntrans_ros.steady.memory import Memory, carried

LONGEST_GAP = 0.6  # seconds


class _LastFrame(NamedTuple):
    stamp: float
    camera: Camera | None
    pose: Array | None
    glance: Glance
    memory: Memory


class TemporalFilter:
    """Steadies one camera's depth. Frames come one at a time and in order, though some may be missing."""

    def __init__(self) -> None:
        self._last: _LastFrame | None = None
        self._find_flow = FlowFinder()

    def reset(self) -> None:
        """Forget the earlier frames."""
        self._last = None

    def update(
        self,
        rgb: Array,
        frame: Estimate,
        *,
        stamp: float,
        camera: Camera | None = None,
        pose: Array | None = None,
        keep_measured: bool = False,
    ) -> Estimate:
        """The frame, fused with those before it. After a cut, a gap or a change of size or camera, it is as it came.

        Args:
            rgb: HxWx3 uint8.
            frame: The depth that this frame gave alone. It is left as it is.
            stamp: Seconds. One that is no later than the last starts afresh.
            camera: The intrinsics, without which a pose is of no use.
            pose: 4x4, from the camera's optical frame to any fixed frame.
            keep_measured: Whether to steady only the pixels that were not measured.
        """
        last, self._last = self._last, None
        shape, glance = frame.depth.shape, glance_at(rgb, frame.depth, frame.sigma)
        with np.errstate(all="ignore"):  # NaN and infinity stand for "unknown" throughout
            if (
                last
                and 0 < stamp - last.stamp <= LONGEST_GAP
                and (last.memory.depth.shape, last.camera) == (shape, camera)
            ):
                guess = STILL
                if camera and pose is not None and last.pose is not None:
                    guess = motion_of_poses(last.pose, pose, camera, shape)
                flow = self._find_flow(last.glance, glance, guess)
                memory = carried(last.memory, flow)
                frame, memory = fuse(frame, glance, memory, flow, stamp - last.stamp, keep_measured=keep_measured)
            else:
                memory = first_memory(frame, glance)
        glance = glance._replace(depth=sampled(frame.depth), sigma=sampled(frame.sigma))
        self._last = _LastFrame(stamp, camera, pose, glance, memory)
        return frame

"""One camera's video: each frame is completed, and then steadied by those before it."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.inference.completion import Completion
from ntrans_ros.steady.filter import TemporalFilter
from ntrans_ros.steady.fusion import Estimate

if TYPE_CHECKING:
    from ntrans_ros.inference.completer import Completer


class Video:
    """What `Completer.stream()` returns. It owns the memory, so use one for each camera, from one thread at a time."""

    def __init__(self, completer: "Completer") -> None:
        self._completer, self._filter = completer, TemporalFilter()

    def complete(
        self,
        rgb: Array,
        depth: Array,
        *,
        stamp: float,
        camera: Camera | Array | tuple[float, ...] | None = None,
        pose: Array | None = None,
    ) -> Completion:
        """Complete the next frame. A cut, a gap, a jump back in time, a new size and a blind frame start afresh.

        Args:
            rgb: HxWx3 uint8.
            depth: uint16 millimetres or float metres.
            stamp: The frame's time in seconds.
            camera: The colour image's intrinsics.
            pose: 4x4, from the camera's optical frame to a fixed frame, in metres. It needs `camera`. Without it, the
                motion is found from the pictures.

        Raises:
            NTransError: If an argument is not as described.
        """
        if pose is not None and camera is None:
            raise NTransError("a pose needs intrinsics: pass camera= too")
        return self.steady(rgb, self._completer.complete(rgb, depth, camera=camera), stamp=stamp, pose=pose)

    def steady(self, rgb: Array, single: Completion, *, stamp: float, pose: Array | None = None) -> Completion:
        """The second half of `complete`, for a frame that `Completer.complete` has already been given.

        Args:
            rgb: The frame's colour image.
            single: Its result, which is left as it is. A pose is used only if this has a camera.
            stamp: As for `complete`.
            pose: As for `complete`.

        Raises:
            NTransError: If the stamp or the pose is not usable.
        """
        stamp, pose = _checked_stamp(stamp), None if pose is None else _checked_pose(pose)
        if not single.measured.any():  # a blind sensor must never show remembered depth
            self.reset()
            return single
        steadied = self._filter.update(
            np.asarray(rgb),
            Estimate(single.depth, single.uncertainty, single.measured),
            stamp=stamp,
            camera=single.camera,
            pose=pose,
            keep_measured=single.options.keep_measured,
        )
        return replace(single, depth=steadied.depth, uncertainty=steadied.sigma)

    def reset(self) -> None:
        """Forget the earlier frames."""
        self._filter.reset()


def _checked_stamp(stamp: float) -> float:
    if not isinstance(stamp, int | float | np.integer | np.floating) or not math.isfinite(stamp):
        raise NTransError(f"stamp must be a number of seconds, not {stamp!r}")
    if abs(stamp) > 1e11:  # every frame would look like a gap, and nothing would be steadied
        raise NTransError(f"stamp must be in seconds, and {stamp} looks like a smaller unit")
    return float(stamp)


def _checked_pose(pose: Array) -> Array:
    matrix = np.asarray(pose)
    if matrix.shape != (4, 4) or matrix.dtype.kind not in "fiu" or not (np.abs(matrix) < 1e9).all():
        raise NTransError("pose must be a 4x4 matrix of finite numbers, from the camera's optical frame to the world")
    matrix = matrix.astype(float)
    turn = matrix[:3, :3]
    if np.abs(turn @ turn.T - np.eye(3)).max() > 0.01 or np.abs(matrix[3] - [0, 0, 0, 1]).max() > 1e-6:
        raise NTransError("pose must be rigid: a rotation, a translation in its last column, and a last row of 0 0 0 1")
    return matrix

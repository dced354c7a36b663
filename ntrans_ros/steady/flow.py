"""Where each pixel of a glance was in the glance before."""

from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.steady.camera_motion import STILL, effect_of, find_motion
from ntrans_ros.steady.glance import COLUMNS, HEIGHT, ROWS, WIDTH, Glance, enlarged
from ntrans_ros.steady.surface_motion import fit_to_surfaces

_SURER = 2.0  # how much smaller the remembered sigma must be for its depth to give the parallax
_MOST_NEARNESS = 50  # 1/metres
_UNSEEN_MOTION = 0.02 / WIDTH
_BETTER = 0.75  # the optical flow must leave this share of the mismatch that the camera's motion leaves,
_NOISE = 1.0  # less so many grey levels
_WINDOW = (5, 5)


class Flow(NamedTuple):
    """Maps of a glance's size."""

    right: Array
    down: Array
    """With `right`, how many of a glance's pixels away each one's depth was."""
    of_picture: tuple[Array, Array]
    """The same two for its colour, which may have been taken at another moment."""
    ratio: Array
    """Its depth now over its depth then, as far as the camera's motion changed it."""
    own: Array
    """bool; where something moves by itself."""
    camera_moves: bool
    by_depth: bool
    """Whether the depth contradicted the pose and the pictures, and gave the camera's motion."""

    def is_still(self) -> bool:
        """Whether neither the camera nor anything in its view moves."""
        return not (self.camera_moves or self.own.any())

    def sources(self, shape: tuple[int, ...], offset: tuple[float, float] = (0, 0)) -> tuple[Array, Array]:
        """The column and the row where each pixel of an image of this size was, plus an offset in its pixels."""
        columns = enlarged(self.right * (shape[1] / WIDTH) + offset[0], shape)
        rows = enlarged(self.down * (shape[0] / HEIGHT) + offset[1], shape)
        columns += np.arange(shape[1], dtype=np.float32)
        rows += np.arange(shape[0], dtype=np.float32)[:, None]
        return columns, rows


class FlowFinder:
    """The camera's motion is exact on plain surfaces and in the dark, so optical flow is used only where that fails."""

    def __init__(self) -> None:
        self._optical = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._optical.setFinestScale(1)

    def __call__(self, before: Glance, now: Glance, guess: Array) -> Flow:
        """`guess` is the camera's motion as its poses give it, or `STILL`."""
        optical = self._optical.calc(now.grey, before.grey, None)  # type: ignore[call-overload]
        # A fill can be far off, and noise here would be taken for parallax.
        nearness: Array = 1 / np.where(now.sigma < _SURER * before.sigma, now.depth, before.depth)
        nearness = cv2.medianBlur(np.fmin(np.fmax(nearness, 0), _MOST_NEARNESS), 3)
        motion = find_motion(before, now, optical, nearness, guess)
        right, down, ratio = effect_of(motion, nearness)
        optical_right, optical_down = cv2.split(optical)
        allowed = _BETTER * _mismatch(before, now, right, down) - _NOISE
        own = _mismatch(before, now, optical_right, optical_down) < allowed
        of_picture = np.where(own, optical_right, right), np.where(own, optical_down, down)
        if (fitted := fit_to_surfaces(before, now, motion)) is None:
            camera_moves = bool(np.abs(motion - STILL).max() > _UNSEEN_MOTION)
            return Flow(*of_picture, of_picture, ratio, own, camera_moves, by_depth=False)
        right, down, ratio = effect_of(fitted, nearness)
        right, down = np.where(own, optical_right, right), np.where(own, optical_down, down)
        return Flow(right, down, of_picture, ratio, own, camera_moves=True, by_depth=True)


def moved(image: Array, right: Array, down: Array) -> Array:
    """A map of the glance before, in the present view."""
    return cv2.remap(image, COLUMNS + right, ROWS + down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _mismatch(before: Glance, now: Glance, right: Array, down: Array) -> Array:
    return cv2.boxFilter(cv2.absdiff(now.grey, moved(before.grey, right, down)), cv2.CV_32F, _WINDOW)

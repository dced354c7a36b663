"""OpenCV's stereo matchers, with the range of settings that people use."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.sensors.noise import log_uniform, sometimes

_MODES = (cv2.STEREO_SGBM_MODE_SGBM_3WAY, cv2.STEREO_SGBM_MODE_SGBM, cv2.STEREO_SGBM_MODE_HH4, cv2.STEREO_SGBM_MODE_HH)


@dataclass(frozen=True)
class Matcher:
    """One matcher's settings."""

    mode: int | None = cv2.STEREO_SGBM_MODE_SGBM_3WAY
    """A mode of `cv2.StereoSGBM`, or None for `cv2.StereoBM`."""
    block: int = 7
    step_penalty: float = 8
    jump_penalty: float = 32
    """Both penalties are for each pixel of the block."""
    uniqueness: int = 10
    left_right_gap: int = 1
    speckle_area: int = 50
    gradient_cap: int = 31
    halved: bool = False
    padded: bool = True
    """Without padding, a strip as wide as the search stays empty on the left."""

    @classmethod
    def draw(cls, random: Generator) -> "Matcher":
        """Random settings."""
        semi_global, halved = random.random() < 0.87, random.random() < 0.2
        step_penalty = log_uniform(2, 24, random)
        return cls(
            mode=int(random.choice(_MODES, p=[0.5, 0.3, 0.12, 0.08])) if semi_global else None,
            block=int(random.choice([3, 5, 5, 7, 9, 11][: 4 if halved else 6] if semi_global else [7, 9, 11, 15])),
            step_penalty=step_penalty,
            jump_penalty=step_penalty * random.uniform(2.5, 8),
            uniqueness=int(random.integers(0 if semi_global else 8, 20)),
            left_right_gap=int(random.choice([1, 1, 2, 1000])),
            speckle_area=int(sometimes(0.5, log_uniform(15, 200, random), random)),
            gradient_cap=int(random.choice([15, 31, 63])),
            halved=halved,
            padded=random.random() < 0.6,
        )

    def __call__(self, left: Array, right: Array, largest_disparity: float) -> Array:
        """The left view's disparity in float32 pixels, 0 where there is no match. Views are uint8, grey or RGB."""
        size, step = left.shape[1::-1], 2 if self.halved else 1
        if self.mode is None and left.ndim == 3:
            left, right = (cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in (left, right))
        if self.halved:
            left, right = (cv2.resize(v, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for v in (left, right))
        search = 16 * (int(largest_disparity / step) // 16 + 1)
        pad = search if self.padded or 2 * search > left.shape[1] else 0
        left, right = (cv2.copyMakeBorder(view, 0, 0, pad, 0, cv2.BORDER_REPLICATE) for view in (left, right))
        sixteenths = self._create(search, 1 if left.ndim == 2 else 3).compute(left, right)[:, pad:]
        disparity = np.maximum(sixteenths, 0) * np.float32(1 / 16)
        disparity[disparity > np.arange(disparity.shape[1])] = 0  # matched with the padding
        return np.asarray(cv2.resize(disparity * step, size, interpolation=cv2.INTER_NEAREST_EXACT))

    def _create(self, search: int, channels: int) -> cv2.StereoMatcher:
        matcher: cv2.StereoBM | cv2.StereoSGBM
        if self.mode is None:
            matcher = cv2.StereoBM.create(search, self.block)
        else:
            # OpenCV sums costs in 16 bits, which larger penalties overflow.
            jump = min(int(self.jump_penalty * channels * self.block**2), 6000)
            step = int(jump * self.step_penalty / self.jump_penalty)
            matcher = cv2.StereoSGBM.create(0, search, self.block, step, jump, mode=self.mode)
            matcher.setDisp12MaxDiff(self.left_right_gap)  # StereoBM's check differs from run to run
        matcher.setUniquenessRatio(self.uniqueness)
        matcher.setPreFilterCap(self.gradient_cap)
        matcher.setSpeckleWindowSize(self.speckle_area)
        matcher.setSpeckleRange(32 if self.mode is None else 2)  # two pixels, in each matcher's units
        return matcher

"""Cameras that project a pattern, imitated by their effects, which is much cheaper than running a matcher."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.sensors.noise import disc, log_uniform, pixel_grid, smooth_noise, sometimes
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.scenes.sensors.sight import facing, shadow_holes

_LARGEST_WAVE = 0.03  # as a share of the depth, however far away


@dataclass(frozen=True)
class StructuredLightCamera:
    """The defaults are like a Kinect's. Shares of the depth hold at `reach` metres, and grow with the range."""

    reach: float = 2.0
    baseline: float = 0.075
    """Metres to the projector; the sign picks the side."""
    step: float = 0.006
    """The share of the depth between one level of disparity and the next, or 0."""
    waves: tuple[tuple[float, float], ...] = ((4, 0.0015), (20, 0.001))
    """Each has a length in pixels and a height as a share of the depth."""
    white_noise: float = 0.0005
    fattening: int = 1
    """Pixels by which near things grow."""
    raggedness: float = 0.7
    """Pixels by which edges wander."""
    ramp: float = 0.0
    """Pixels over which small steps in depth are smoothed into slopes."""
    least_facing: float = 0.1
    """Surfaces and edges that face the camera less than this are lost."""
    pattern_seed: int = 0

    @classmethod
    def draw(cls, random: Generator, distance: float) -> "StructuredLightCamera":
        """Random settings that suit things `distance` metres away."""
        height = log_uniform(0.001, 0.014, random)
        return cls(
            reach=distance * random.uniform(1, 1.6),
            baseline=distance * log_uniform(0.01, 0.08, random) * float(random.choice([-1, 1])),
            step=sometimes(0.5, log_uniform(0.002, 0.015, random), random),
            waves=tuple(
                (log_uniform(low, high, random), height * random.uniform(0.1, most))
                for low, high, most in ((2, 5, 0.6), (5, 12, 1), (12, 30, 1))
            ),
            white_noise=sometimes(0.6, height * random.uniform(0.05, 0.5), random),
            fattening=int(random.choice([0, 0, 1, 1, 2, 2, 3, 4])),
            raggedness=random.uniform(0.2, 1.6),
            ramp=sometimes(0.45, random.uniform(1, 3.5), random),
            least_facing=sometimes(0.6, random.uniform(0.03, 0.2), random),
            pattern_seed=int(random.integers(2**31)),
        )

    def __call__(self, shot: Shot, random: Generator) -> Array:
        """One frame's raw depth."""
        depth = self._with_false_edges(shot.surfaces(), random)
        kept = ~shadow_holes(depth, self.baseline * shot.focal_length)
        if self.least_facing:
            kept &= facing(depth, shot.focal_length) > self.least_facing
        if self.ramp:
            smooth = 1 / cv2.GaussianBlur(1 / depth, (0, 0), self.ramp)
            depth = depth + (smooth - depth) * (1.5 - np.abs(smooth / depth - 1) * 12).clip(0, 1)
        disparity = self.reach / depth
        disparity += self._waves(depth.shape, random) * np.minimum(1, disparity * _LARGEST_WAVE / self._roughness())
        if self.step:
            disparity = np.maximum(np.rint(disparity / self.step), 1) * self.step
        return np.asarray(self.reach / disparity * kept)

    def _with_false_edges(self, depth: Array, random: Generator) -> Array:
        """Fattened and ragged outlines. Surfaces stay where they are."""
        columns, rows = pixel_grid(depth.shape)
        across, down = (self.raggedness * smooth_noise(depth.shape, 5, random) for _ in range(2))
        fat = cv2.erode(depth, disc(self.fattening))
        moved = cv2.remap(fat, columns + across, rows + down, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        return np.where(np.abs(moved - depth) > 0.03 * depth, moved, depth)

    def _waves(self, shape: tuple[int, ...], random: Generator) -> Array:
        """The longest waves come from the pattern and the lens, so they stay from frame to frame."""
        total = self.white_noise * smooth_noise(shape, 1, random)
        for length, height in self.waves:
            source = np.random.default_rng(self.pattern_seed) if length == max(self.waves)[0] else random
            total += height * smooth_noise(shape, length, source)
        return total

    def _roughness(self) -> float:
        return float(np.linalg.norm([self.white_noise, 1e-6, *(height for _, height in self.waves)]))

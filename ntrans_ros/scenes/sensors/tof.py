"""Time-of-flight cameras, from an Azure Kinect's to a phone's."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.sensors.noise import disc, log_uniform, smooth_noise, sometimes
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.scenes.sensors.sight import facing, shadow_holes


@dataclass(frozen=True)
class TofCamera:
    """The defaults are like an Azure Kinect's. A white wall `reach` metres away returns a signal of 1."""

    reach: float = 2.0
    noise: float = 0.001
    """As a share of `reach`, at a signal of 1."""
    least_signal: float = 0.02
    pixel_size: float = 1.5
    """In colour pixels."""
    bilinear: bool = False
    blur: float = 0.5
    """In the sensor's pixels. It mixes the two sides of an edge."""
    largest_step: float = 0.08
    """The driver drops pixels whose neighbours differ by more than this share; 0 keeps them all."""
    multipath: float = 0.5
    wrap_at: float = 0.0
    """Metres at which the phase starts again, or 0."""
    offset: float = 0.03
    """Metres from the colour camera, which leaves shadows."""

    @classmethod
    def draw(cls, random: Generator, distance: float) -> "TofCamera":
        """Random settings that suit things `distance` metres away."""
        phone = random.random() < 0.4  # coarse, smooth and with no holes
        return cls(
            reach=distance * random.uniform(1, 2),
            noise=log_uniform(0.0002, 0.001 if phone else 0.004, random),
            least_signal=0 if phone else log_uniform(0.003, 0.05, random),
            pixel_size=float(random.choice([2, 2.5, 3, 4, 4, 6, 8] if phone else [1, 1, 1.25, 1.5, 2, 3])),
            bilinear=random.random() < (0.5 if phone else 0.2),
            blur=sometimes(0.7, random.uniform(0.3, 0.9), random),
            largest_step=0 if phone else sometimes(0.55, log_uniform(0.04, 0.25, random), random),
            multipath=sometimes(0.7, random.uniform(0.2, 1), random),
            wrap_at=0 if phone else sometimes(0.08, distance * random.uniform(2, 4), random),
            offset=0 if phone else sometimes(0.6, distance * random.uniform(-0.03, 0.03), random),
        )

    def __call__(self, shot: Shot, random: Generator) -> Array:
        """One frame's raw depth."""
        surfaces = shot.surfaces()
        depth, signal = self._gathered(surfaces, shot)
        depth = self._with_multipath(depth)
        deviation = np.minimum(self.noise * self.reach / np.sqrt(np.minimum(signal, 2)), 0.03 * depth)
        depth = depth + deviation * smooth_noise(depth.shape, 1, random)
        kept = signal > self.least_signal * (1 + 0.3 * smooth_noise(depth.shape, 1, random))
        if self.largest_step:
            kept &= cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, disc(1)) < self.largest_step * depth
        if self.wrap_at:
            depth = depth % self.wrap_at
        size = surfaces.shape[::-1]
        interpolation = cv2.INTER_LINEAR if self.bilinear else cv2.INTER_NEAREST_EXACT
        seen = cv2.resize(kept.astype(np.float32), size, interpolation=interpolation) > 0.99
        if self.offset:
            seen &= ~shadow_holes(surfaces, self.offset * shot.focal_length)
        return np.asarray(cv2.resize(depth, size, interpolation=interpolation) * seen)

    def _gathered(self, surfaces: Array, shot: Shot) -> tuple[Array, Array]:
        """Each sensor pixel's depth and signal. It averages what it covers, and bright, near things count most."""
        size = [max(2, round(side / self.pixel_size)) for side in surfaces.shape[::-1]]
        slant = cv2.dilate(facing(surfaces, shot.focal_length), disc(1))  # an edge is not a slope
        signal = (shot.grey() + 0.01) * slant * (self.reach / surfaces) ** 2
        weight = np.sqrt(signal)
        sums = cv2.resize(cv2.merge([weight * surfaces, weight, signal]), size, interpolation=cv2.INTER_AREA)
        if self.blur:
            sums = cv2.GaussianBlur(sums, (0, 0), self.blur)
        return sums[..., 0] / sums[..., 1], sums[..., 2]

    def _with_multipath(self, depth: Array) -> Array:
        """Light that bounces between the sides of a corner rounds it, and pushes its surroundings away."""
        window = (2 * (depth.shape[1] // 50) + 1,) * 2
        hollow = cv2.blur(1 / depth, window) * depth - 1  # 0 on planes, where inverse depth is linear
        hollow = hollow.clip(0, 0.02) * (cv2.dilate(np.abs(hollow), np.ones(window, np.uint8)) < 0.04)
        spread = cv2.blur(hollow, (3 * window[0], 3 * window[1]))
        return np.asarray(depth * (1 + self.multipath * (3 * spread - hollow)))

"""Lidar scans, projected into a camera that stands a little way from the lidar."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.layout import rotation
from ntrans_ros.scenes.sensors.noise import log_uniform, sometimes
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.scenes.sensors.sight import disparity_from_right

_HALF_SWEEP = np.radians(60)  # wider than the camera sees


@dataclass(frozen=True)
class Lidar:
    """The defaults are like a 32-ring spinning lidar's. Angles are in degrees."""

    rings: int = 32
    """0 for a scatter that differs in each frame, as a Livox Mid-360 gives."""
    points: int = 12000
    """Across a sweep of 120 degrees."""
    vertical_field: float = 45
    pitch: float = 0
    roll: float = 0
    offset: float = 0.1
    """Metres from the camera: to the right, or above. It may be negative."""
    above: bool = True
    noise: float = 0.01
    """In metres."""
    lost_share: float = 0.03

    @classmethod
    def draw(cls, random: Generator, distance: float) -> "Lidar":
        """Random settings that suit things `distance` metres away."""
        rings = int(sometimes(0.7, int(random.choice([8, 16, 16, 32, 32, 64, 64, 128])), random))
        above = random.random() < 0.6
        side = 1 if random.random() < (0.85 if above else 0.5) else -1
        return cls(
            rings=rings,
            points=int(rings * log_uniform(150, 700, random) if rings else log_uniform(2000, 30000, random)),
            vertical_field=random.uniform(25, 45) if random.random() < 0.5 else random.uniform(45, 80),
            pitch=random.normal(0, 6),
            roll=random.normal(0, 2),
            offset=side * min(log_uniform(0.05, 0.4, random), 0.15 * distance),
            above=above,
            noise=min(log_uniform(0.003, 0.03, random), 0.015 * distance),
            lost_share=log_uniform(0.005, 0.25, random),
        )

    def __call__(self, shot: Shot, random: Generator) -> Array:
        """One scan as a sparse depth image."""
        depth = shot.surfaces()
        beams = self._turned(self._beams(depth.shape, shot.focal_length, random))
        disparity_at_1m = float(shot.focal_length * max(abs(self.offset), 1e-6))
        seen = _continued(disparity_from_right(disparity_at_1m / self._turned(depth)))
        rows, columns = np.nonzero(beams & (seen > 0))
        disparity = seen[rows, columns]
        columns = np.rint(columns + disparity).astype(int)
        ranges = disparity_at_1m / disparity + random.normal(0, self.noise, len(rows))
        kept = (columns < seen.shape[1]) & (ranges > 0) & (random.random(len(rows)) >= self.lost_share)
        raw = np.zeros_like(depth)
        self._turned(raw)[rows[kept], columns[kept]] = ranges[kept]  # in this order, the nearest is written last
        return raw

    def _turned(self, image: Array) -> Array:
        """A view of the image in which the lidar stands to the right."""
        image = image[::-1].T if self.above else image
        return image if self.offset > 0 else image[:, ::-1]

    def _beams(self, shape: tuple[int, ...], focal_length: float, random: Generator) -> Array:
        """The pixels that beams pass through, in a camera at the lidar's place."""
        if self.rings:
            steps = self.points // self.rings
            across, up = np.meshgrid((np.arange(steps) + random.random()) / steps, np.linspace(0, 1, self.rings))
        else:
            across, up = random.random((2, 1, self.points))
        azimuth, elevation = (
            (2 * across.ravel() - 1) * _HALF_SWEEP,
            (up.ravel() - 0.5) * np.radians(self.vertical_field),
        )
        tilt = rotation(x=np.radians(self.pitch), z=np.radians(self.roll))
        x, y, z = tilt @ np.stack([np.sin(azimuth), -np.tan(elevation), np.cos(azimuth)])
        rows, columns = (
            np.floor(focal_length * v / z + side / 2).astype(int) for v, side in zip((y, x), shape, strict=True)
        )
        inside = (z > 0) & (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
        beams = np.zeros(shape, bool)
        beams[rows[inside], columns[inside]] = True
        return beams


def _continued(disparity: Array) -> Array:
    """The background carries on behind near things. These are the points that land on a foreground."""
    width = disparity.shape[1]
    known = np.where(disparity > 0, np.arange(width), width - 1)
    return np.take_along_axis(disparity, np.minimum.accumulate(known[:, ::-1], axis=1)[:, ::-1], axis=1)

"""The parts of an episode. Places are in the robot's world: x is forward, y to the left and z up from the floor."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ntrans_ros.scenes.layout import Finish, Shape


class Rig(NamedTuple):
    """The robot and its camera. Angles are in radians."""

    height: float
    pitch: float
    """Downwards."""
    field: float
    """Of view, from side to side. The image is 4:3."""
    rate: float
    speed: float
    sensor: str
    mount_error: tuple[float, float]
    """The pitch and the roll by which the mount differs from what the robot believes."""

    @classmethod
    def draw(cls, random: Generator) -> "Rig":
        """From 0.2 to 1.2 m high, from level to 40° down, and up to 2° off."""
        height, pitch, field, rate, speed = random.uniform([0.2, 0, 60, 10, 0.3], [1.2, 40, 87, 30, 1.2]).tolist()
        sensor = str(random.choice(["stereo", "tof", "structured"]))
        error = np.radians(random.uniform(-2, 2, 2)).tolist()
        return cls(height, math.radians(pitch), math.radians(field), rate, speed, sensor, (error[0], error[1]))

    @property
    def half_height(self) -> float:
        """The angle from the optical axis to the top of the image."""
        return math.atan(0.75 * math.tan(self.field / 2))

    def floor_in_view(self) -> tuple[float, float]:
        """The nearest and the farthest distance at which the floor is well inside the image."""
        half = self.half_height - math.radians(4)
        return self.height / math.tan(self.pitch + half), self.height / math.tan(max(self.pitch - half, 1e-3))

    def distance_to_watch(self, random: Generator) -> float:
        """One from 1 to 2 m at which a thing's foot is in view, or else the nearest to that."""
        nearest, farthest = self.floor_in_view()
        return min(max(random.uniform(1, 2), nearest + 0.2 * self.speed + 0.1), 0.75 * farthest)

    def times(self, start: float, seconds: float) -> list[float]:
        """Of the frames from `start` on, for this long."""
        return [start + frame / self.rate for frame in range(int(seconds * self.rate + 1e-6) + 1)]


class Part(NamedTuple):
    """A solid, by the least and the greatest x, y and z of its box."""

    x: tuple[float, float]
    y: tuple[float, float]
    z: tuple[float, float]
    finish: Finish = Finish.MATT
    shape: Shape = Shape.BOX
    tilt: float = 0
    """Radians by which it is turned about its middle, so that its far end rises."""


class Moment(NamedTuple):
    """One frame."""

    seconds: float
    x: float
    """Where the camera is."""
    parts: tuple[Part, ...]
    speckle: bool = False


class Check(NamedTuple):
    """In all frames of a period, the highest cost in an area must be within limits."""

    period: tuple[float, float]
    x: tuple[float, float]
    y: tuple[float, float]
    costs: tuple[int, int]
    everywhere: bool = False
    """The lowest cost must be within them too."""


class Episode(NamedTuple):
    """What happens, and what the map must make of it."""

    rig: Rig
    moments: list[Moment]
    checks: list[Check]
    wall: float
    """The x of the room's far wall."""
    basement: float = 0
    """Metres by which the room's own floor lies below z = 0."""
    gloss: float = 0
    glass_gives_depth: bool = True
    dim_floor_gives_depth: bool = False
    """Otherwise a time-of-flight camera loses the floor where it is dark and far."""
    infinities: bool = False
    """The driver reports what is too near as -Inf."""

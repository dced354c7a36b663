"""Whole depth cameras: a sensor of some kind, with the faults that all kinds share."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.sensors import faults
from ntrans_ros.scenes.sensors.lidar import Lidar
from ntrans_ros.scenes.sensors.noise import log_uniform, sometimes
from ntrans_ros.scenes.sensors.shot import Sensor, Shot
from ntrans_ros.scenes.sensors.stereo import StereoCamera
from ntrans_ros.scenes.sensors.structured import StructuredLightCamera
from ntrans_ros.scenes.sensors.tof import TofCamera

_SENSORS: dict[str, type[StereoCamera | TofCamera | StructuredLightCamera | Lidar]] = {
    "stereo": StereoCamera,
    "tof": TofCamera,
    "structured": StructuredLightCamera,
    "lidar": Lidar,
}
KINDS = tuple(_SENSORS)


@dataclass(frozen=True)
class DepthCamera:
    """One device. Call it with a shot and a generator for each frame; `dataclasses.replace` changes a setting."""

    sensor: Sensor
    nearest: float = 0.2
    farthest: float = 10.0
    glass_share: float = 0.9
    """The share of glass that is seen through."""
    shine_share: float = 0.1
    """The share of a shiny floor that reads as its reflection."""
    glossy_hole_share: float = 0.2
    dark_level: float = 0.06
    """Dark things are lost whole, unless this is 0. In a photograph, it is the brightness that counts as dark."""
    dark_margin: int = 3
    false_reflections: bool = False
    """Whether to invent reflections in photographs."""
    strays_in_holes: int = 5
    strays_on_rims: int = 5
    strays_on_surfaces: int = 0
    shift: tuple[float, float] = (0, 0)
    stretch: float = 0
    """With `shift`, the pixels by which depth misses colour."""
    patch_seed: int = 0

    def __call__(self, shot: Shot, random: Generator) -> Array:
        """One frame's raw depth: HxW float32 metres, with 0 for no reading."""
        lasting = np.random.default_rng(self.patch_seed)  # reflections do not jump about between frames
        followed = faults.seen_through(shot, self.glass_share, self.shine_share, lasting)
        raw = self.sensor(shot._replace(depth=followed), random)
        if self.false_reflections and shot.apparent is None:
            raw = faults.with_false_reflections(raw, shot.grey(), lasting)
        lost = faults.glossy_holes(shot, self.glossy_hole_share, lasting)
        lost |= faults.range_holes(raw, self.nearest, self.farthest, random)
        if self.dark_level:
            lost |= faults.dark_holes(shot, self.dark_level, self.dark_margin)
        raw = self._with_strays(raw * ~lost, shot.distance(), random)
        return faults.out_of_line(raw, self.shift, self.stretch)

    def _with_strays(self, raw: Array, distance: float, random: Generator) -> Array:
        places = (
            (raw == 0, self.strays_in_holes),
            (faults.hole_rims(raw), self.strays_on_rims),
            (raw > 0, self.strays_on_surfaces),
        )
        for where, count in places:
            # A small hole must not fill up with them.
            raw = faults.with_strays(raw, where, min(count, int(np.count_nonzero(where)) // 60), distance, random)
        return raw


def typical_device(kind: str = "stereo") -> DepthCamera:
    """A common device of one of `KINDS`: like a RealSense D435, an Azure Kinect, a Kinect or a 32-ring lidar.

    Raises:
        ValueError: If the kind is unknown.
    """
    sensor = _sensor_type(kind)()
    if kind == "lidar":
        return DepthCamera(sensor, farthest=60, strays_in_holes=0, strays_on_rims=0)
    return DepthCamera(sensor, farthest=10 if kind == "stereo" else 6)


def draw_camera(random: Generator, kind: str | None = None, distance: float = 2.0) -> DepthCamera:
    """A device with random settings, which then stay fixed.

    Args:
        random: Draws the settings.
        kind: One of `KINDS`, or None for any.
        distance: Metres to the nearer things that it will look at. Its baseline, range and noise suit them.

    Raises:
        ValueError: If the kind is unknown.
    """
    kind = KINDS[random.integers(len(KINDS))] if kind is None else kind
    sensor, dense = _sensor_type(kind).draw(random, distance), kind != "lidar"
    miss, angle = sometimes(0.35, 3 * random.random() ** 1.5, random), random.uniform(0, 2 * np.pi)

    def strays(chance: float, most: int) -> int:
        return int(sometimes(chance, log_uniform(2, most, random), random))

    return DepthCamera(
        sensor,
        nearest=distance * (random.uniform(0.5, 0.85) if random.random() < 0.08 else 0.1),
        farthest=distance * (random.uniform(1.6, 4) if random.random() < 0.3 else 25),
        glass_share=min(1, random.uniform(0.3, 1.4)),
        shine_share=sometimes(0.75, log_uniform(0.03, 0.6, random), random),
        glossy_hole_share=sometimes(0.8, log_uniform(0.05, 0.9, random), random),
        dark_level=sometimes(0.6, random.uniform(0.03, 0.13), random),
        dark_margin=int(random.integers(6)),
        false_reflections=random.random() < 0.2,
        strays_in_holes=strays(0.5, 400) if dense else 0,
        strays_on_rims=strays(0.4, 200) if dense else 0,
        strays_on_surfaces=strays(0.3, 80),
        shift=(miss * np.cos(angle), miss * np.sin(angle)),
        stretch=miss * random.uniform(-0.35, 0.35),
        patch_seed=int(random.integers(2**31)),
    )


def random_camera(shot: Shot, random: Generator, kind: str | None = None) -> Array:
    """Raw depth from a new random device that suits the shot. `kind` is as for `draw_camera`."""
    return draw_camera(random, kind, shot.distance())(shot, random)


def _sensor_type(kind: str) -> type[StereoCamera | TofCamera | StructuredLightCamera | Lidar]:
    if kind not in _SENSORS:
        raise ValueError(f"unknown kind of sensor {kind!r}; choose from {', '.join(KINDS)}")
    return _SENSORS[kind]

"""The frames that a robot's depth camera takes of an episode of the obstacle course."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.scenes.course.episode import Episode, Part
from ntrans_ros.scenes.layout import Layout, Shape, Solid, rotation
from ntrans_ros.scenes.render import render
from ntrans_ros.scenes.sensors.cameras import DepthCamera, typical_device
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.scenes.sensors.stereo import StereoCamera
from ntrans_ros.scenes.sensors.tof import TofCamera

_SIZE = (320, 240)
_TO_ROBOT = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]], np.float32)  # from right, down and forward


class Take(NamedTuple):
    """One frame."""

    seconds: float
    rgb: Array
    raw: Array
    camera: Camera
    mount: Pose
    """Where the robot believes that its camera is."""
    odometry: Pose


def film(episode: Episode, seed: int) -> Iterator[Take]:
    """The seed chooses the colours, the light and the sensor's faults."""
    rig, random = episode.rig, np.random.default_rng(seed)
    focal_length = _SIZE[0] / 2 / math.tan(rig.field / 2)
    camera = Camera(focal_length, focal_length, (_SIZE[0] - 1) / 2, (_SIZE[1] - 1) / 2)
    mount = Pose(_TO_ROBOT @ rotation(x=-rig.pitch).astype(np.float32), np.array([0, 0, rig.height], np.float32))
    sensor = _sensor(episode, random)

    @lru_cache(maxsize=1)
    def shoot(x: float, parts: tuple[Part, ...]) -> Shot:
        layout = _layout(episode, x, parts)
        return render(layout, _SIZE, focal_length, np.random.default_rng(seed), torch.device("cpu")).shot()

    for moment in episode.moments:
        shot = shoot(moment.x, moment.parts)
        raw = sensor(shot, random)
        raw[raw < sensor.nearest] = 0  # not even a stray reading is so near
        if episode.infinities:
            raw[shot.depth < sensor.nearest] = -np.inf
        for _ in range(5 * moment.speckle):
            row, column = random.integers(0, np.array(raw.shape) - 4)
            raw[row : row + 4, column : column + 4] = random.uniform(0.5, 2)
        odometry = Pose(np.eye(3, dtype=np.float32), np.array([moment.x, 0, 0], np.float32))
        yield Take(moment.seconds, shot.rgb, raw, camera, mount, odometry)


def _sensor(episode: Episode, random: Generator) -> DepthCamera:
    """A typical device of the rig's kind, with its own range and its own share of faults."""
    device = replace(
        typical_device(episode.rig.sensor),
        nearest=random.uniform(0.2, 0.4),
        shine_share=random.uniform(0.03, 0.3),
        dark_margin=int(random.integers(1, 3)),
        patch_seed=int(random.integers(2**31)),
    )
    # The image has half of the usual width, so these give the usual disparities and the usual steps between pixels.
    if isinstance(sensor := device.sensor, StereoCamera):
        device = replace(device, sensor=replace(sensor, baseline=2 * sensor.baseline))
    elif isinstance(sensor, TofCamera):
        least = 0 if episode.dim_floor_gives_depth else sensor.least_signal
        device = replace(device, sensor=replace(sensor, largest_step=2 * sensor.largest_step, least_signal=least))
    return device if episode.glass_gives_depth else replace(device, glossy_hole_share=1)


def _layout(episode: Episode, x: float, parts: tuple[Part, ...]) -> Layout:
    rig = episode.rig
    room = Part((-8, episode.wall), (-6, 6), (-episode.basement, 3), shape=Shape.ROOM)
    solids = [_solid(part, instance, episode.basement) for instance, part in enumerate((room, *parts))]
    view = rotation(x=-rig.pitch - rig.mount_error[0]) @ rotation(z=rig.mount_error[1])
    eye, light = np.array([0, -rig.height - episode.basement, x]), np.array([1, -2.5 - episode.basement, -2])
    return Layout(solids, eye, view, light, episode.gloss, detail=1.7)


def _solid(part: Part, instance: int, basement: float) -> Solid:
    low, high = np.transpose([part.x, part.y, np.add(part.z, basement)]).astype(float) @ _TO_ROBOT
    return Solid(part.shape, (low + high) / 2, np.abs(high - low) / 2, rotation(x=part.tilt), instance, part.finish)

"""Rendered rooms, with beams cast from a lidar that stands 20 cm from the camera."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.pose import IDENTITY, Pose
from ntrans_ros.geometry.scans import LIDAR_NOISE
from ntrans_ros.scenes.layout import Layout
from ntrans_ros.scenes.rays import RayCaster
from ntrans_ros.scenes.render import render
from ntrans_ros.scenes.rooms import random_layout

_PLACES = ((0.2, 0, 0), (0, -0.2, 0), (-0.2, 0, 0), (0, -0.2, 0))  # in turn: right, above, left and above
_ZOOM = 0.72  # the focal length in image widths: 70° across
_HALF_SWEEP = 50  # degrees to each side, which is more than the camera sees
_RAYS = (800, 720)  # the lidar's own view, to whose rays the beams are rounded: within 0.09°
_RAYS_FOCAL_LENGTH = 330
_NEAREST, _LEAST_MEDIAN = 0.4, 1.5  # metres; a closer view is a tabletop, not a room
_SEEDS = 15  # keeps these rooms apart from those of training


class Scanner(NamedTuple):
    """Angles are in degrees, and the lidar is level with the camera."""

    lowest: float
    highest: float
    beams: Callable[[Generator], Array]
    """2xN, from 0 to 1: each beam's place across the sweep, and from the lowest to the highest."""


def _rings(random: Generator) -> Array:
    steps = round(2 * _HALF_SWEEP / 0.2)
    return np.reshape(np.meshgrid((np.arange(steps) + random.random()) / steps, np.linspace(0, 1, 16)), (2, -1))


def _scatter(random: Generator) -> Array:
    return random.random((2, 20_000 * _HALF_SWEEP // 180))


SCANNERS = {"16 rings": Scanner(-15, 15, _rings), "Mid-360-like": Scanner(-7, 52, _scatter)}


class Room:
    """One picture with its true depth. The same number gives the same room."""

    def __init__(self, number: int, size: tuple[int, int] = (640, 480)) -> None:
        self._random, cpu = np.random.default_rng([_SEEDS, number]), torch.device("cpu")
        self.camera = Camera(_ZOOM * size[0], _ZOOM * size[0], (size[0] - 1) / 2, (size[1] - 1) / 2)
        self.pose = Pose(IDENTITY.rotation, np.array(_PLACES[number % len(_PLACES)], np.float32))
        """The lidar's, whose axes are the camera's."""
        layout = random_layout(self._random)
        while not _is_room(_depth(layout, (32, 24), 32 * _ZOOM)):
            layout = random_layout(self._random)
        shot = render(layout, size, self.camera.fx, self._random, cpu).shot()
        self.rgb, self.truth = shot.rgb, shot.depth
        beside = layout._replace(eye=layout.eye + layout.view @ self.pose.translation)
        self._from_lidar = _depth(beside, _RAYS, _RAYS_FOCAL_LENGTH)

    def scan(self, scanner: Scanner) -> Array:
        """3xN points in the lidar's frame, with range noise."""
        across, up = scanner.beams(self._random)
        azimuth = np.radians((2 * across - 1) * _HALF_SWEEP)
        elevation = np.radians(scanner.lowest + up * (scanner.highest - scanner.lowest))
        middle = (np.array(_RAYS)[:, None] - 1) / 2
        directions = np.stack([np.tan(azimuth), -np.tan(elevation) / np.cos(azimuth)])
        pixels = np.rint(directions * _RAYS_FOCAL_LENGTH + middle).astype(int)
        column, row = pixels = pixels[:, (np.abs(pixels - middle) <= middle).all(axis=0)]
        points = np.vstack([(pixels - middle) / _RAYS_FOCAL_LENGTH, np.ones(len(row))]) * self._from_lidar[row, column]
        noise = self._random.normal(0, LIDAR_NOISE, len(row)) / np.linalg.norm(points, axis=0)
        return np.asarray(points * (1 + noise), np.float32)

    def in_field(self, scanner: Scanner) -> Array:
        """HxW bool: the pixels whose surface lies between the scanner's lowest and highest beam."""
        x, y, z = np.moveaxis(self.camera.points(self.truth) - self.pose.translation, 2, 0)
        elevation = np.arctan2(-y, np.hypot(x, z))
        return np.asarray((elevation >= math.radians(scanner.lowest)) & (elevation <= math.radians(scanner.highest)))


def _depth(layout: Layout, size: tuple[int, int], focal_length: float) -> Array:
    caster = RayCaster(layout, size, focal_length, torch.device("cpu"))
    return caster.cast(list(range(len(layout.solids)))).depth.numpy()


def _is_room(depth: Array) -> bool:
    return bool(depth.min() > _NEAREST and np.median(depth) > _LEAST_MEDIAN)

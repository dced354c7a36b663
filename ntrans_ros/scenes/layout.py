"""Rooms as lists of solids. World axes are x right, y down and z forward; the floor is at y = 0."""

from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array


class Shape(IntEnum):
    """Each fills the cube from -1 to 1 in a solid's own axes. A room is a box seen from inside."""

    ROOM = 0
    BOX = 1
    CYLINDER = 2
    BALL = 3


class Finish(IntEnum):
    """Depth cameras lose or misread all but the first. A mirror must be a box."""

    MATT = 0
    DARK = 1
    SHINY = 2
    GLASS = 3
    MIRROR = 4


class Solid(NamedTuple):
    """Solids of one instance are one piece of furniture, and share their looks."""

    shape: Shape
    centre: Array
    half_size: Array
    rotation: Array
    instance: int
    finish: Finish = Finish.MATT


class Layout(NamedTuple):
    """The room comes first among the solids."""

    solids: list[Solid]
    eye: Array
    view: Array
    """The rotation from the camera's optical frame to the world."""
    light: Array
    floor_gloss: float = 0
    """The share of light that the floor reflects at a grazing angle."""
    detail: float = 1
    """How much finer than usual the textures are, for a camera that comes close."""


def rotation(x: float = 0, y: float = 0, z: float = 0) -> Array:
    """The matrix of a rotation vector."""
    return cv2.Rodrigues(np.array([x, y, z], float))[0]

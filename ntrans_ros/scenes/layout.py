"""Random rooms as lists of solids. World axes are x right, y down and z forward; the floor is at y = 0."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array


class Shape(IntEnum):
    """Each fills the cube from -1 to 1 in a solid's own axes. A room is a box seen from inside."""

    ROOM = 0
    BOX = 1
    CYLINDER = 2
    BALL = 3


class Finish(IntEnum):
    """Depth cameras lose all but the first."""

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


Part = tuple[Shape, tuple[float, float, float], tuple[float, float, float]]
"""A shape, its centre and its half size, relative to the point where the piece stands."""


def rotation(x: float = 0, y: float = 0, z: float = 0) -> Array:
    """The matrix of a rotation vector."""
    return cv2.Rodrigues(np.array([x, y, z], float))[0]


def random_layout(random: Generator) -> Layout:
    """A furnished room, with most of the furniture in front of the camera."""
    half = random.uniform([1.5, 1.15, 2], [4, 1.7, 5])
    eye = random.uniform([-0.6 * half[0], -1.7, -0.9 * half[2]], [0.6 * half[0], -0.4, -0.3 * half[2]])
    heading = rotation(y=random.uniform(-1, 1))
    view = heading @ rotation(x=random.uniform(-0.55, 0.1)) @ rotation(z=random.normal(0, 0.05))
    solids = [Solid(Shape.ROOM, np.array([0, -half[1], 0]), half, np.eye(3), 0)]
    for _ in range(random.integers(7, 18)):
        ahead = random.uniform(1.3, 5.5)
        spot = (eye + heading @ [ahead * random.uniform(-0.7, 0.7), 0, ahead]).clip(0.3 - half, half - 0.3) * [1, 0, 1]
        if np.hypot(*(spot - eye)[::2]) > 1.2:
            solids += _furnish(spot, solids[-1].instance + 1, random)
    light = random.uniform([-half[0], -2 * half[1], -half[2]], [half[0], -half[1], half[2]]) * 0.8
    return Layout(solids, eye, view, light)


def _furnish(spot: Array, instance: int, random: Generator) -> list[Solid]:
    """One piece of furniture, and some clutter on top of it."""
    turn = rotation(y=random.uniform(0, 2 * np.pi) if random.random() < 0.5 else random.integers(4) * np.pi / 2)
    width, height, depth = random.uniform([0.2, 0.4, 0.15], [0.8, 1.0, 0.45]).tolist()
    parts = list(_PIECES[int(random.integers(len(_PIECES)))](width, height, depth, random))
    finish = _finish(random)
    solids = [Solid(shape, spot + turn @ at, np.array(half), turn, instance, finish) for shape, at, half in parts]
    _, top, top_half = parts[0]
    for number in range(1, random.integers(1, 7) if min(top_half[::2]) > 0.1 else 1):
        half = np.exp(random.uniform(np.log(0.01), np.log([0.16, 0.25, 0.16])))
        at = np.array(top) + random.uniform([-1, -1, -1], [1, -1, 1]) * top_half - [0, half[1], 0]
        tilt = rotation(*random.normal(0, [0.25, 2, 0.25]))
        solids.append(
            Solid(Shape(int(random.integers(1, 4))), spot + turn @ at, half, tilt, instance + number, _finish(random))
        )
    return solids


def _finish(random: Generator) -> Finish:
    return Finish(random.choice(4, p=[0.75, 0.1, 0.1, 0.05]))


def _table(width: float, height: float, depth: float, random: Generator) -> Iterator[Part]:
    yield Shape.BOX if random.random() < 0.8 else Shape.CYLINDER, (0, -height, 0), (width, 0.02, depth)
    leg, shape = random.uniform(0.008, 0.035), Shape(int(random.integers(1, 3)))
    for x in (-0.7 * width, 0.7 * width):
        for z in (-0.7 * depth, 0.7 * depth):
            yield shape, (x, -height / 2, z), (leg, height / 2, leg)


def _chair(width: float, height: float, depth: float, random: Generator) -> Iterator[Part]:
    yield from _table(0.23, 0.45, 0.22, random)
    for shape, (x, y, _), half in _railing(0.22, 0.3 + 0.3 * height, depth, random):
        yield shape, (x, y - 0.45, 0.2), half


def _railing(width: float, height: float, depth: float, random: Generator) -> Iterator[Part]:
    yield Shape.BOX, (0, -height, 0), (width, random.uniform(0.01, 0.08), 0.015)
    bar = random.uniform(0.006, 0.025)
    for x in np.linspace(-width, width, random.integers(2, 9)).tolist():
        yield Shape.CYLINDER, (x, -height / 2, 0), (bar, height / 2, bar)


def _shelves(width: float, height: float, depth: float, random: Generator) -> Iterator[Part]:
    for y in np.linspace(height, 2 * height, random.integers(2, 5)).tolist():
        yield Shape.BOX, (0, -y, 0), (width, 0.012, depth)
    for x in (-width, width):
        yield Shape.BOX, (x, -height, 0), (0.015, height, depth)


def _cabinet(width: float, height: float, depth: float, random: Generator) -> Iterator[Part]:
    half_height = height * random.uniform(0.3, 1)
    yield Shape.BOX, (0, -half_height, 0), (width, half_height, depth if random.random() < 0.7 else 0.02)


def _sofa(width: float, height: float, depth: float, random: Generator) -> Iterator[Part]:
    yield Shape.BOX, (0, -0.2, 0), (width, 0.2, depth)
    yield Shape.BOX, (0, -height / 2 - 0.1, depth), (width, height / 2 + 0.1, 0.1)
    for x in random.uniform(-width, width, 2).tolist():
        yield Shape.BALL, (x, -0.5, depth / 2), (0.25, 0.2, 0.12)


def _plant(width: float, height: float, depth: float, random: Generator) -> Iterator[Part]:
    stem = random.uniform(0.008, 0.03)
    yield Shape.CYLINDER, (0, -0.8 * height, 0), (stem, 0.8 * height, stem)
    for _ in range(random.integers(1, 12)):
        x, y, z = random.normal([0, -1.5 * height, 0], 0.15).tolist()
        yield Shape.BALL, (x, y, z), tuple(random.uniform(0.02, 0.15, 3).tolist())


_PIECES: list[Callable[[float, float, float, Generator], Iterator[Part]]] = [
    _table,
    _chair,
    _railing,
    _shelves,
    _cabinet,
    _sofa,
    _plant,
]

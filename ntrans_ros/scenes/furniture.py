"""Random things to put in a room. Each function numbers its instances from `instance` up."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.layout import Finish, Shape, Solid, rotation

Part = tuple[Shape, tuple[float, float, float], tuple[float, float, float]]
"""A shape, its centre and its half size, relative to the point where the piece stands."""


def furniture(spot: Array, instance: int, random: Generator) -> list[Solid]:
    """One piece that stands on the floor, and some clutter on top of it."""
    turn = rotation(y=random.uniform(0, 2 * np.pi) if random.random() < 0.5 else random.integers(4) * np.pi / 2)
    width, height, depth = random.uniform([0.2, 0.4, 0.15], [0.8, 1.0, 0.45]).tolist()
    piece = _PIECES[int(random.integers(len(_PIECES)))]
    parts = list(piece(width, height, depth, random))
    finish = Finish.DARK if piece in _OFTEN_BLACK and random.random() < 0.5 else _finish(random)
    solids = [Solid(shape, spot + turn @ at, np.array(half), turn, instance, finish) for shape, at, half in parts]
    _, top, top_half = parts[0]
    if piece not in _OFTEN_BLACK and min(top_half[::2]) > 0.1:
        for number in range(1, random.integers(1, 7)):
            at = np.array(top) + random.uniform([-1, -1, -1], [1, -1, 1]) * top_half
            solids += small_thing(spot + turn @ at, 0.16, instance + number, random)
    return solids


def small_thing(spot: Array, largest: float, instance: int, random: Generator) -> list[Solid]:
    """A box, can, bottle or ball that rests on a spot, with a half width of up to `largest`."""
    half = largest * np.exp(random.uniform(-2.2, [0, 0.4, 0]))
    shape, finish = Shape(int(random.integers(1, 4))), _finish(random)
    turn = rotation(*random.normal(0, [0.4, 2, 0.4] if random.random() < 0.4 else [0, 2, 0]))
    if shape == Shape.CYLINDER:
        half[2] = half[0]
    solids = [Solid(shape, spot - [0, half[1], 0], half, turn, instance, finish)]
    if random.random() < 0.3:  # a neck or a lid
        top = solids[0].centre - turn[:, 1] * half[1]
        solids.append(Solid(Shape.CYLINDER, top, half * random.uniform(0.25, 0.6), turn, instance, finish))
    return solids


def cable(start: Array, length: float, radius: float, instance: int, random: Generator, *, lying: bool) -> list[Solid]:
    """A thin, bent rod that rises from `start`, or lies level with it."""
    finish = Finish.DARK if random.random() < 0.3 else Finish.MATT
    freedom = np.array([1, 0 if lying else 1, 1])
    along, step = random.normal([0, -1.5, 0], 1) * freedom, length / 6
    solids = []
    for _ in range(6):
        along = along / np.linalg.norm(along)
        across = np.cross(along, random.normal(size=3))
        across /= np.linalg.norm(across)
        turn = np.column_stack([across, along, np.cross(across, along)])
        half = np.array([radius, step / 2 + radius / 2, radius])
        solids.append(Solid(Shape.CYLINDER, start + along * step / 2, half, turn, instance, finish))
        start, along = start + along * step, along + random.normal(0, 0.3, 3) * freedom
    return solids


def framed_pane(
    centre: Array, half: Array, turn: Array, finish: Finish | None, instance: int, random: Generator
) -> list[Solid]:
    """An upright sheet with this half width and half height, in a frame. With no finish, the frame is empty."""
    bar = random.uniform(0.008, 0.04)
    solids = [] if finish is None else [Solid(Shape.BOX, centre, np.array([*half, 0.003]), turn, instance, finish)]
    for axis in (0, 1):
        size = np.array([*(half + bar), 0.02])
        size[axis] = bar
        for side in (-1, 1):
            solids.append(Solid(Shape.BOX, centre + side * half[axis] * turn[:, axis], size, turn, instance + 1))
    return solids


def _finish(random: Generator) -> Finish:
    return Finish(random.choice(4, p=[0.77, 0.09, 0.08, 0.06]))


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
        wide, high, deep = random.uniform(0.02, 0.15, 3).tolist()
        yield Shape.BALL, (x, y, z), (wide, high, deep)


def _box(width: float, height: float, depth: float, random: Generator) -> Iterator[Part]:
    half_height = height * random.uniform(0.06, 0.4)
    yield Shape.BOX, (0, -half_height, 0), (width / 2, half_height, depth / 2)


def _bin(width: float, height: float, depth: float, random: Generator) -> Iterator[Part]:
    yield Shape.CYLINDER, (0, -0.4 * height, 0), (depth / 2, 0.4 * height, depth / 2)


def _person(width: float, height: float, depth: float, random: Generator) -> Iterator[Part]:
    yield Shape.BALL, (0, -1.6, 0), (0.09, 0.12, 0.09)
    yield Shape.BALL, (0, -1.12, 0), (0.23, 0.4, 0.14)
    leg, stride = random.uniform(0.045, 0.08), random.uniform(0, 0.1)
    for side in (-1, 1):
        yield Shape.CYLINDER, (0.1 * side, -0.5, stride * side), (leg, 0.5, leg)
        yield Shape.BALL, (0.1 * side, -0.03, stride * side + 0.06), (0.05, 0.05, 0.13)


def _mat(width: float, height: float, depth: float, random: Generator) -> Iterator[Part]:
    yield Shape.BOX, (0, -0.003, 0), (width, 0.003, depth + 0.1)


_OFTEN_BLACK = (_box, _bin, _person, _mat)
_PIECES: list[Callable[[float, float, float, Generator], Iterator[Part]]] = [
    _table,
    _chair,
    _railing,
    _shelves,
    _cabinet,
    _sofa,
    _plant,
    *_OFTEN_BLACK,
]

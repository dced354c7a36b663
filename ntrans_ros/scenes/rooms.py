"""Random layouts: rooms seen by a person or by a low robot, and tabletops seen from close by."""

import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.furniture import cable, framed_pane, furniture, small_thing
from ntrans_ros.scenes.layout import Finish, Layout, Shape, Solid, rotation

_CABLE_RADII = (0.002, 0.007)  # per metre of range: 2 to 6 pixels wide at a focal length of 450


def random_layout(random: Generator) -> Layout:
    """A furnished room, with most of the furniture in front of the camera."""
    stance = random.choice(["person", "robot", "tabletop"], p=[0.37, 0.35, 0.28])
    half = random.uniform([1.2, 1.15, 2], [4, 1.7, 5])
    divided = stance != "tabletop" and random.random() < 0.45
    half[2] += 2 * divided
    heights, pitches, detail = {
        "person": ((0.7, 1.7), (-0.55, 0.1), 1.2),
        "robot": ((0.12, 0.7), (-0.35, 0.1), 1.7),
        "tabletop": ((1, 1.5), (-1.35, -0.4), 3.0),
    }[stance]
    eye = random.uniform([-0.6 * half[0], -heights[1], -0.9 * half[2]], [0.6 * half[0], -heights[0], -0.4 * half[2]])
    heading = rotation(y=random.uniform(-1, 1) * (0.5 if divided else 1))
    view = heading @ rotation(x=random.uniform(*pitches)) @ rotation(z=random.normal(0, 0.05))
    solids = [Solid(Shape.ROOM, np.array([0, -half[1], 0]), half, np.eye(3), 0)]

    def spot(nearest: float, farthest: float) -> Array:
        ahead = random.uniform(nearest, farthest)
        place = eye + heading @ [ahead * random.uniform(-0.6, 0.6), 0, ahead]
        return np.asarray(place.clip(0.3 - half, half - 0.3) * [1, 0, 1])

    def instance() -> int:
        return solids[-1].instance + 1

    if divided:
        solids += _partition(half, eye + heading @ [0, 0, random.uniform(1.8, 4)], instance(), random)
    if stance == "tabletop":
        solids += _tabletop(eye, view, instance(), random)
    for _ in range(random.integers(3, 8) if stance == "tabletop" else random.integers(4, 18)):
        if np.hypot(*((place := spot(1, 7 if divided else 5.5)) - eye)[::2]) > 1.1:
            solids += furniture(place, instance(), random)
    for _ in range(random.integers(6) if stance == "robot" else 0):
        solids += small_thing(spot(0.7, 2.5), 0.13, instance(), random)
    for _ in range(random.integers(4)):
        place = spot(0.8, 3)
        radius = float(np.linalg.norm(place - eye)) * random.uniform(*_CABLE_RADII)
        solids += cable(
            place - [0, radius, 0], random.uniform(1, 2.5), radius, instance(), random, lying=random.random() < 0.3
        )
    # Pictures and empty frames keep a frame from always meaning that the readings inside it are wrong.
    for finish in (Finish.MIRROR, Finish.GLASS, Finish.MATT, None):
        if stance != "tabletop" and random.random() < 0.13:
            size, sill = random.uniform([0.25, 0.35], [0.8, 0.9]), random.choice([0.04, 0.04, 0.6])
            turn = heading @ rotation(y=random.uniform(-0.9, 0.9))
            solids += framed_pane(spot(1.5, 3.5) - [0, sill + size[1], 0], size, turn, finish, instance(), random)
    light = random.uniform([-half[0], -2 * half[1], -half[2]], [half[0], -half[1], half[2]]) * 0.8
    gloss = random.uniform(0.2, 0.8) if random.random() < 0.3 else 0
    return Layout(solids, eye, view, light, gloss, detail)


def _partition(room: Array, near: Array, instance: int, random: Generator) -> list[Solid]:
    """A wall across the room, with an open doorway, a glass door or a window near a point."""
    opening = random.choice(["doorway", "glass door", "window"], p=[0.55, 0.25, 0.2])
    width, top = random.uniform(0.35, 0.9), -random.uniform(1.9, 2.2)
    sill = -random.uniform(0.4, 1) if opening == "window" else 0
    x = np.clip(near[0] + random.normal(0, 0.5), width + 0.1 - room[0], room[0] - width - 0.1)
    left, right, ceiling = x - width, x + width, -2 * room[1]
    panels = [(-room[0], left, ceiling, 0), (right, room[0], ceiling, 0), (left, right, ceiling, top)]
    if sill:
        panels.append((left, right, sill, 0))
    solids = []
    for x0, x1, y0, y1 in panels:
        low, high = np.array([x0, y0, near[2] - 0.06]), np.array([x1, y1, near[2] + 0.06])
        solids.append(Solid(Shape.BOX, (low + high) / 2, (high - low) / 2, np.eye(3), instance))
    if opening != "doorway" or random.random() < 0.5:
        finish = None if opening == "doorway" else Finish.GLASS
        centre, half = np.array([x, (top + sill) / 2, near[2]]), np.array([width, (sill - top) / 2])
        solids += framed_pane(centre, half, np.eye(3), finish, instance + 1, random)
    return solids


def _tabletop(eye: Array, view: Array, instance: int, random: Generator) -> list[Solid]:
    """A cluttered table, 0.4 to 1 m along the line of sight."""
    distance = random.uniform(0.4, 1)
    middle, turn = eye + view[:, 2] * distance, rotation(y=random.uniform(0, np.pi))
    half = np.array([random.uniform(0.5, 1.3) * distance, 0.015, random.uniform(0.4, 0.9) * distance])
    leg = np.array([0.04, -middle[1] / 2 - 0.01, 0.04])
    solids = [
        Solid(Shape.BOX, middle + np.array([0, half[1], 0]), half, turn, instance),
        Solid(Shape.CYLINDER, middle * [1, 0, 1] - leg * [0, 1, 0], leg, turn, instance),
    ]
    for number in range(1, random.integers(4, 24)):
        spot = middle + turn @ (random.uniform(-0.8, 0.8, 3) * half * [1, 0, 1])
        if random.random() < 0.12:
            radius = distance * random.uniform(*_CABLE_RADII)
            solids += cable(
                spot - [0, radius, 0], 0.5 * distance, radius, instance + number, random, lying=random.random() < 0.5
            )
        else:
            solids += small_thing(spot, 0.14 * distance, instance + number, random)
    return solids

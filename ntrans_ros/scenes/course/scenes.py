"""The scenes of the obstacle course. Each draws one variation for a given robot."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.course.episode import Check, Episode, Moment, Part, Rig
from ntrans_ros.scenes.layout import Finish, Shape

_WITHIN = 0.15  # metres from its true place at which a thing must be marked


def _approach(rig: Rig, start: float, stop: float, parts: tuple[Part, ...]) -> list[Moment]:
    """Drive from one x to another, with a frame at the very end."""
    end = (stop - start) / rig.speed
    return [Moment(end - left, stop - rig.speed * left, parts) for left in reversed(rig.times(0, end))]


def _at_end(moments: list[Moment]) -> tuple[float, float]:
    return moments[-1].seconds, math.inf


def _marked(period: tuple[float, float], part: Part, costs: tuple[int, int] = (100, 100)) -> Check:
    """At the side of the part that faces the robot."""
    return Check(period, (part.x[0] - _WITHIN, part.x[0] + _WITHIN), (part.y[0] - 0.05, part.y[1] + 0.05), costs)


def _open_floor(start: float, stop: float) -> Check:
    return Check((-math.inf, math.inf), (start, stop), (-1, 1), (-1, 99))


def _standing(x: float, y: float, size: Array, finish: Finish = Finish.MATT, shape: Shape = Shape.BOX) -> Part:
    length, width, height = size.tolist()
    return Part((x, x + length), (y - width / 2, y + width / 2), (0, height), finish, shape)


def _legs(x: float, y: float, finish: Finish, random: Generator) -> tuple[Part, ...]:
    thickness = random.uniform(0.1, 0.15)
    size = np.array([thickness, thickness, 0.9])
    legs = (_standing(x, y + side, size, finish, Shape.CYLINDER) for side in (-0.11, 0.11))
    return *legs, Part((x - 0.05, x + 0.2), (y - 0.24, y + 0.24), (0.85, 1.7), shape=Shape.CYLINDER)


def _measured(rig: Rig, random: Generator, size: Array, shape: Shape) -> Episode:
    """The robot sees a thing for 0.2 s, and then drives right up to it."""
    x = rig.distance_to_watch(random)
    thing = _standing(x, random.uniform(-0.15, 0.15), size, shape=shape)
    moments = [Moment(seconds, rig.speed * seconds, (thing,)) for seconds in rig.times(0, 0.2)]
    seen = moments[-1]
    moments += [Moment(at / rig.speed, at, (thing,)) for at in np.linspace(seen.x, x - 0.15, 5)[1:].tolist()]
    moments += [moments[-1]._replace(seconds=seconds) for seconds in moments[-1].seconds + np.arange(1, 9) / 10]
    checks = [_marked((seen.seconds, math.inf), thing), _open_floor(0, x - 0.45)]
    return Episode(rig, moments, checks, x + random.uniform(1, 4))


def small_box(rig: Rig, random: Generator) -> Episode:
    """Half of them are 8 cm cubes."""
    size = np.full(3, 0.08) if random.random() < 0.5 else random.uniform(0.08, 0.4, 3)
    return _measured(rig, random, size, Shape.BOX)


def chair_leg(rig: Rig, random: Generator) -> Episode:
    """One leg, from 2 to 4 cm thick."""
    thickness = random.uniform(0.02, 0.04)
    return _measured(rig, random, np.array([thickness, thickness, 0.45]), Shape.CYLINDER)


def beside_a_post(rig: Rig, random: Generator) -> Episode:
    """A chair leg or a small box stands just beside and behind a post, where a stereo camera makes false matches."""
    x, side = rig.distance_to_watch(random), random.choice([-1, 1])
    size = random.uniform([0.1, 0.1, 0.4], [0.2, 0.3, 1.5])
    post = _standing(max(x - random.uniform(0.4, 0.9), 0.55), -side * size[1] / 2, size)
    if random.random() < 0.6:
        size, shape = np.array([thickness := random.uniform(0.02, 0.04), thickness, 0.45]), Shape.CYLINDER
    else:
        size, shape = np.full(3, random.uniform(0.08, 0.15)), Shape.BOX
    thing = _standing(x, side * (size[1] / 2 + random.uniform(0.1, 0.25)), size, shape=shape)
    moments = [Moment(seconds, rig.speed * seconds, (post, thing)) for seconds in rig.times(0, 0.2)]
    return Episode(rig, moments, [_marked(_at_end(moments), thing)], x + random.uniform(1, 4))


def lidar_pole(rig: Rig, random: Generator) -> Episode:
    """A pole from 3 to 6 cm thick, seen by a lidar with 32 rings."""
    thickness = random.uniform(0.03, 0.06)
    return _measured(rig._replace(sensor="lidar"), random, np.array([thickness, thickness, 1.2]), Shape.CYLINDER)


def _black_thing(x: float, random: Generator, *, legs: bool) -> tuple[Part, ...]:
    y, size = random.uniform(-0.2, 0.2), random.uniform([0.2, 0.2, 0.3], [0.4, 0.5, 0.8])
    if legs and random.random() < 1 / 3:
        return _legs(x, y, Finish.DARK, random)[:2]
    if random.random() < 0.5:
        return (_standing(x, y, size[[0, 0, 2]], Finish.DARK, Shape.CYLINDER),)
    return (_standing(x, y, size, Finish.DARK),)


def black_before_wall(rig: Rig, random: Generator) -> Episode:
    """A box, a bin or two legs hide 20 cm or more of a wall, while their foot is still in view."""
    while True:
        parts, behind = _black_thing(0, random, legs=True), random.uniform(0.5, 2.5)
        nearest = max(rig.floor_in_view()[0] + 0.3, 1)
        top_ray = min((parts[0].z[1] - rig.height) / nearest, math.tan(rig.half_height - rig.pitch - math.radians(2)))
        if rig.height + top_ray * (nearest + behind) > 0.2 and nearest + behind < 5:
            break
        rig = Rig.draw(random)
    moments = _approach(rig, -nearest - 0.9, -1, parts)
    checks = [*(_marked(_at_end(moments), part) for part in parts), _open_floor(-4, -0.45)]
    return Episode(rig, moments, checks, behind)


def black_on_floor(rig: Rig, random: Generator) -> Episode:
    """A low black thing in a hall, from a camera that is well above it."""
    rig = rig._replace(height=random.uniform(0.7, 1.2), pitch=math.radians(random.uniform(20, 40)))
    (thing,) = _black_thing(0, random, legs=False)
    thing = thing._replace(z=(0, random.uniform(0.1, 0.35)))
    moments = _approach(rig, -2, -1, (thing,))
    return Episode(rig, moments, [_marked(_at_end(moments), thing, (50, 100))], 12)


def low_black_box(rig: Rig, random: Generator) -> Episode:
    """It is well below the camera. The robot stops 70 cm away, or as its foot leaves the view."""
    size = random.uniform([0.2, 0.2, 0.12], [0.4, 0.5, max(min(0.35, 0.6 * rig.height), 0.12)])
    thing, stop = _standing(0, random.uniform(-0.2, 0.2), size, Finish.DARK), max(rig.floor_in_view()[0], 0.7)
    moments = _approach(rig, -stop - 1.5, -stop, (thing,))
    return Episode(rig, moments, [_marked(_at_end(moments), thing), _open_floor(-5, -0.45)], 12)


def _drop(rig: Rig, random: Generator, finish: Finish) -> Episode:
    wide = (-6.0, 6.0)
    steps = int(random.integers(3, 10)) if random.random() < 0.5 else 0
    depth = 0.17 * (steps + 1) if steps else random.uniform(0.15, 1)
    parts = [Part((-8, 0), wide, (-depth, 0))]
    parts += [Part((0.28 * n, 0.28 * (n + 1)), wide, (-depth, -0.17 * (n + 1)), finish) for n in range(steps)]
    wall = 0.28 * steps + random.uniform(1, 2.5)
    parts.append(Part((0, wall), wide, (-depth, 0.01 - depth), finish))
    start = max(rig.floor_in_view()[0] + 0.9, 1.5)
    moments = _approach(rig, -start, -0.6, tuple(parts))
    edges = [Check(_at_end(moments), (-_WITHIN, _WITHIN), (y - 0.05, y + 0.05), (100, 100)) for y in (-0.2, 0, 0.2)]
    return Episode(rig, moments, [*edges, _open_floor(-4, -0.45)], wall, basement=depth)


def stairs(rig: Rig, random: Generator) -> Episode:
    """Half are stairs down, and half are ledges from 0.15 to 1 m deep."""
    return _drop(rig, random, Finish.MATT)


def dark_stairs(rig: Rig, random: Generator) -> Episode:
    """The same, with no depth from the steps or the floor below."""
    return _drop(rig, random, Finish.DARK)


def too_near(rig: Rig, random: Generator) -> Episode:
    """A leg or a board comes in front of the lens, either at once or from 0.8 m away."""
    gap, width = random.uniform(0.08, 0.17), random.uniform(0.12, 0.6)
    before = [gap + 20] * 3 if random.random() < 0.5 else np.linspace(0.8, gap, 5)[:-1].tolist()
    times = rig.times(len(before) / 10, 0.5)
    # Cameras measure depth along their axis, so it leans with the camera and is too near all over.
    top = rig.height + 0.5

    def board(x: float) -> tuple[Part, ...]:
        return (Part((x, x + 0.02), (-width / 2, width / 2), (2 * rig.height - top, top), tilt=-rig.pitch),)

    moments = [Moment(frame / 10, 0, board(x)) for frame, x in enumerate(before)]
    moments += [Moment(seconds, 0, board(gap)) for seconds in times]
    check = Check((times[0] + 0.2, math.inf), (0, 0.35), (-0.1, 0.1), (100, 100))
    return Episode(rig, moments, [check], random.uniform(2, 5), infinities=random.random() < 0.5)


def _harmless(rig: Rig, random: Generator, parts: tuple[Part, ...], gloss: float = 0) -> Episode:
    wall = random.uniform(1.8, 4)
    moments = _approach(rig, -rig.distance_to_watch(random), -0.1, parts)
    return Episode(rig, moments, [_open_floor(-4, min(wall - 0.5, 2.5))], wall, gloss=gloss)


def black_mat(rig: Rig, random: Generator) -> Episode:
    """The robot drives up to it."""
    size = random.uniform([0.4, 0.5, 0.005], [1.5, 2, 0.015])
    return _harmless(rig, random, (_standing(0, random.uniform(-0.3, 0.3), size, Finish.DARK),))


def shiny_floor(rig: Rig, random: Generator) -> Episode:
    """It has patches with no depth, and patches that read as their reflections."""
    return _harmless(rig, random, (), gloss=random.uniform(0.3, 0.8))


def shadow(rig: Rig, random: Generator) -> Episode:
    """A post hides a strip of the floor and the wall from the sensor's projector or second lens."""
    post = _standing(0, random.uniform(-0.3, 0.3), random.uniform([0.1, 0.1, 0.4], [0.2, 0.3, 1.5]))
    start, wall = rig.distance_to_watch(random), random.uniform(1.5, 3)
    moments = _approach(rig, -start - 0.3, -0.5, (post,))
    return Episode(rig, moments, [_open_floor(0.5, wall - 0.5)], wall)


def ramp(rig: Rig, random: Generator) -> Episode:
    """It rises at 2° to 6°."""
    angle = math.radians(random.uniform(2, 6))
    x, z = 3 * math.cos(angle), 3 * math.sin(angle)
    return _harmless(rig, random, (Part((x - 3, x + 3), (-6, 6), (z - 0.01, z), tilt=angle),))


def _door(rig: Rig, random: Generator, filling: Callable[[tuple[float, float]], tuple[Part, ...]]) -> Episode:
    half, thick = random.uniform(0.4, 0.6), (0, 0.12)
    walls = Part(thick, (-6, -half), (0, 3)), Part(thick, (half, 6), (0, 3)), Part(thick, (-half, half), (2.05, 3))
    stop = min(max(rig.floor_in_view()[0] + 0.1, 1), 0.6 * rig.floor_in_view()[1])
    moments = _approach(rig, -stop - 0.8, -stop, (*walls, *filling((-half, half))))
    check = Check(_at_end(moments), (-_WITHIN, _WITHIN), (0.2 - half, half - 0.2), (30, 99))
    return Episode(rig, moments, [check], random.uniform(1.5, 4))


def glass_door(rig: Rig, random: Generator) -> Episode:
    """The pane gives no depth."""
    episode = _door(rig, random, lambda span: (Part((0.05, 0.06), span, (0, 2.05), Finish.GLASS),))
    return episode._replace(glass_gives_depth=False)


def dark_doorway(rig: Rig, random: Generator) -> Episode:
    """Beyond it lies a black carpet, and in half of them the far wall is out of range."""
    episode = _door(rig, random, lambda _: (Part((0, 15), (-6, 6), (0, 0.005), Finish.DARK),))
    return episode._replace(wall=15) if random.random() < 0.5 else episode


def open_door(rig: Rig, random: Generator) -> Episode:
    """The floor is measured on both sides."""
    episode = _door(rig, random, lambda _: ())
    free = episode.checks[0]._replace(costs=(0, 0), everywhere=True)
    return episode._replace(checks=[free], dim_floor_gives_depth=True)


def person_leaves(rig: Rig, random: Generator) -> Episode:
    """A person stands, and then walks off to the side. In half of them, the background is out of range."""
    x, pace, seed = rig.distance_to_watch(random), random.uniform(0.8, 1.5), random.integers(2**31)
    finish = Finish.DARK if random.random() < 0.3 else Finish.MATT

    def person(seconds: float) -> tuple[Part, ...]:
        y = pace * min(max(seconds - 0.3, 0), 0.7)
        return _legs(x, y if seconds < 1 else 20, finish, np.random.default_rng(seed))

    left = 0.3 + 0.5 / pace  # from then on, the person is clear of the place
    moments = [Moment(seconds, 0, person(seconds)) for seconds in np.arange(0, left + 1.001, 0.1).tolist()]
    area = (x - 0.2, x + 0.3), (-0.25, 0.25)
    checks = [Check((0.25, 0.35), *area, (50, 100)), Check(_at_end(moments), *area, (-1, 49))]
    wall = 15 if random.random() < 0.5 else x + random.uniform(1, 3)
    return Episode(rig, moments, checks, wall, dim_floor_gives_depth=True)


def speckle(rig: Rig, random: Generator) -> Episode:
    """One frame has five false blobs from 0.5 to 2 m away. In half of them, the background is out of range."""
    wrong = 2 / rig.rate
    times = rig.times(0, wrong + 0.6)
    moments = [Moment(seconds, 0, (), seconds == wrong) for seconds in times]
    after = Check((wrong + 0.5, math.inf), (0, 2), (-1, 1), (-1, 49))
    wall = 15 if random.random() < 0.5 else random.uniform(3, 5)
    return Episode(rig, moments, [_open_floor(0, 2.5), after], wall, dim_floor_gives_depth=True)


SCENES: dict[str, Callable[[Rig, Generator], Episode]] = {
    "box from 8 cm up": small_box,
    "chair leg": chair_leg,
    "thing beside a post": beside_a_post,
    "pole, by lidar": lidar_pole,
    "black thing before a wall": black_before_wall,
    "black thing on the floor": black_on_floor,
    "low black box, from afar": low_black_box,
    "stairs down or a ledge": stairs,
    "dark stairs": dark_stairs,
    "too near to measure": too_near,
    "black mat": black_mat,
    "shiny floor": shiny_floor,
    "shadow": shadow,
    "ramp": ramp,
    "glass door": glass_door,
    "dark doorway": dark_doorway,
    "open door": open_door,
    "person who has left": person_leaves,
    "speckle": speckle,
}


def draw_episode(scene: str, seed: int) -> Episode:
    """One variation of one of SCENES. The same arguments give the same episode."""
    random = np.random.default_rng([seed, *scene.encode()])
    return SCENES[scene](Rig.draw(random), random)

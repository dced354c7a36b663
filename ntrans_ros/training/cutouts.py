"""Things pasted into a view. They give photographs exact edges, and rendered rooms real looks and tangled shapes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.layout import Finish
from ntrans_ros.scenes.sensors.noise import log_uniform, patches
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.scenes.textures import random_texture
from ntrans_ros.training.corruptions import object_outline
from ntrans_ros.training.scene import Scene, SceneSource, pick, pick_scene

_MOST_THINGS = 9
_SIDES = (0.15, 0.8)  # of the view's height
_CAMOUFLAGED_SHARE = 0.12  # or a measured thing with its background's colour would be taken for a fault


def with_cutouts(shot: Shot, donors: Sequence[SceneSource], random: Generator) -> Shot:
    """The view with a few things before what was there. They take their looks from the donors."""
    rgb, depth = shot.rgb.copy(), shot.depth.copy()
    for _ in range(random.integers(1, _MOST_THINGS + 1)):
        side = max(8, int(min(depth.shape) * log_uniform(*_SIDES, random)))
        top, left = random.integers(np.array(depth.shape) - side + 1)
        window = np.s_[top : top + side, left : left + side]
        make = _real_thing if random.random() < 0.35 else _drawn_thing
        _paste(rgb[window], depth[window], *make(pick_scene(donors, random), side, random), random)
    covered = depth != shot.depth
    finish = None if shot.finish is None else np.where(covered, np.uint8(Finish.MATT), shot.finish)
    apparent = None if shot.apparent is None else np.where(covered, depth, shot.apparent)
    return Shot(rgb, depth, shot.focal_length, finish, apparent)


def _paste(rgb: Array, depth: Array, colour: Array, relief: Array, random: Generator) -> None:
    """`relief` is the thing's depth around 1, and 0 beside it."""
    behind = depth[(relief > 0) & (depth > 0)]
    if not behind.size:
        return
    thing = relief * np.float32(np.percentile(behind[::7], random.uniform(2, 50)) * (1 - 0.55 * random.random() ** 1.5))
    seen = (relief > 0) & ((thing < depth) | (depth == 0))
    depth[seen], cover = thing[seen], seen.astype(np.float32)
    if random.random() < _CAMOUFLAGED_SHARE:
        colour, cover = np.full_like(colour, rgb[::3, ::3].mean(axis=(0, 1))), cover * (random.random() < 0.5)
    softness, fall = int(random.integers(3, 25)), np.column_stack([np.eye(2), random.normal(0, 7, 2)])
    shadow = cv2.blur(cv2.warpAffine(cover, fall, cover.shape), (softness, softness)) * 0.5 * random.random() ** 2
    cover = cv2.GaussianBlur(cover, (5, 5), random.uniform(0.4, 0.9))
    shaded = cv2.multiply(rgb, cv2.merge([1 - shadow] * 3), dtype=cv2.CV_8U)
    rgb[:] = cv2.blendLinear(colour, shaded, cover, 1 - cover)


def _real_thing(donor: Scene, side: int, random: Generator) -> tuple[Array, Array]:
    """The nearer part of a piece of the donor, with its own shape and shading."""
    length = min(int(side * random.uniform(1, 1.6)), *donor.depth.shape)
    top, left = random.integers(np.array(donor.depth.shape) - length + 1)
    window = np.s_[top : top + length, left : left + length]
    colour = cv2.resize(donor.rgb[window], (side, side))
    depth = cv2.resize(donor.depth[window], (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
    if not donor.is_true or not depth.any():
        return _drawn_thing(donor, side, random)
    limit = np.float32(np.percentile(depth[depth > 0], random.uniform(30, 80)))
    inside = (depth <= limit) & object_outline(depth.shape, (0.3, 0.6), random)
    return colour, cv2.bilateralFilter(depth / limit, 5, 0.008, 2) * (inside & (depth > 0))


def _drawn_thing(donor: Scene, side: int, random: Generator) -> tuple[Array, Array]:
    """A slanted, rounded shape, lit from one side."""
    inside = np.zeros((side, side), np.uint8)
    pick([_lump, _slab, _rods, _wheel, _grille, _leaves], random)(inside, random)
    # With no pixel outside the shape, OpenCV gives the largest float.
    inwards = cv2.blur(np.minimum(cv2.distanceTransform(inside, cv2.DIST_L2, 3), side), (5, 5))
    radius = max(float(inwards.max()) * random.uniform(0.1, 1), 1)
    bulge = radius * np.sqrt(1 - (1 - np.minimum(inwards / radius, 1)) ** 2) * (random.random() < 0.6)
    ramp = np.linspace(-side / 2, side / 2, side, dtype=np.float32)
    across, down = random.normal(0, 0.7, 2).tolist()
    nearness = 1 + (bulge + across * ramp + down * ramp[:, None]) / 900
    light = sum(random.normal(0, 0.2) * slope.clip(-1.5, 1.5) for slope in np.gradient(bulge))
    texture = cv2.resize(random_texture(random, [donor.rgb]), (side, side))
    colour = cv2.multiply(texture, cv2.merge([1 + np.asarray(light)] * 3), scale=255, dtype=cv2.CV_8U)
    return colour, inside / np.maximum(nearness, 0.5)


def _lump(inside: Array, random: Generator) -> None:
    inside[object_outline(inside.shape, (0.08, 0.3), random)] = 1


def _slab(inside: Array, random: Generator) -> None:
    """A box's face, or only its frame."""
    side, angle = len(inside), random.normal(0, pick([3, 40], random))
    corners = cv2.boxPoints(((side / 2, side / 2), (side * random.uniform(0.08, 0.7, 2)).tolist(), angle))
    outline = [(corners + random.normal(0, 0.02 * side, (4, 2))).astype(np.int32)]
    if random.random() < 0.3:
        cv2.polylines(inside, outline, True, (1,), _thickness(random))
    else:
        cv2.fillPoly(inside, outline, (1,))


def _rods(inside: Array, random: Generator) -> None:
    for _ in range(random.integers(1, 7)):
        joints = random.integers(len(inside), size=(random.integers(2, 4), 2), dtype=np.int32)
        cv2.polylines(inside, [joints], False, (1,), _thickness(random))


def _wheel(inside: Array, random: Generator) -> None:
    middle, axes = len(inside) // 2, (len(inside) * random.uniform(0.15, 0.45, 2)).astype(int).tolist()
    rim = np.array(cv2.ellipse2Poly((middle, middle), axes, int(random.integers(180)), 0, 360, 5), np.int32)
    cv2.polylines(inside, [rim], True, (1,), _thickness(random))
    thickness = max(1, _thickness(random) // 3)
    for end in rim[:: random.integers(4, 30)].tolist() if random.random() < 0.6 else []:
        cv2.line(inside, (middle, middle), end, (1,), thickness)


def _grille(inside: Array, random: Generator) -> None:
    """Slats, or a mesh."""
    place, angle = np.arange(len(inside), dtype=np.float32), random.normal(0, pick([0.05, 1], random))
    for turn in random.permutation([0, np.pi / 2])[: random.integers(1, 3)] + angle:
        phase = (np.cos(turn) * place + np.sin(turn) * place[:, None]) / log_uniform(12, 60, random) % 1
        inside[phase < random.uniform(0.12, 0.6)] = 1
    inside *= object_outline(inside.shape, (0.2, 0.5), random)


def _leaves(inside: Array, random: Generator) -> None:
    ragged = patches(inside.shape, random.uniform(0.25, 0.7), log_uniform(8, 40, random), random)
    inside[ragged & object_outline(inside.shape, (0.2, 0.45), random)] = 1


def _thickness(random: Generator) -> int:
    return int(log_uniform(2, 22, random))

"""A frame to learn from, and the ways in which it is varied."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.sensors.shot import Shot

Item = TypeVar("Item")


class Scene(NamedTuple):
    """Depths are float32 metres, and 0 where unknown."""

    rgb: Array
    depth: Array
    labels: Array | None = None
    """uint8 classes or instances."""
    raw: Array | None = None
    """What a sensor gave for this depth."""
    is_true: bool = True
    """False where `depth` is itself only what a sensor gave."""
    shot: Shot | None = None
    """What a simulated sensor can use besides colour and depth, if more is known."""

    def is_stereo_pair(self) -> bool:
        """Whether a real matcher can be run on it."""
        return self.shot is not None and self.shot.right is not None


SceneSource = Scene | Callable[[], Scene]
"""A frame in memory, or a way to read it."""


def pick(items: Sequence[Item], random: Generator) -> Item:
    """One of the items."""
    return items[int(random.integers(len(items)))]


def pick_scene(scenes: Sequence[SceneSource], random: Generator) -> Scene:
    """A random frame, read if it is not in memory."""
    return first_scene([pick(scenes, random)])


def first_scene(scenes: Sequence[SceneSource]) -> Scene:
    """A data set's first frame, which tells what kind it is."""
    return scenes[0] if isinstance(scenes[0], Scene) else scenes[0]()


def crop_scene(
    scene: Scene, crop: tuple[int, int], factor: int, step: float, random: Generator, *, plain: bool
) -> Scene:
    """A turned and perhaps mirrored window of `crop` cells, each `factor` pixels wide and `step` of the scene's.

    A `plain` window is neither turned nor bent, and a sensor's is not turned, because its faults run along rows.
    """
    source_size, size = np.array(scene.depth.shape[::-1]), np.array(crop) * factor
    step = min(step, *(source_size / crop))
    angle = random.normal(0, 0.07) * (random.random() < 0.5 and not plain and scene.raw is None)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * [random.choice([-1, 1]), 1] * step / factor
    slack = (source_size - step * np.array(crop)) / 2
    centre = (source_size - 1) / 2 + np.clip(random.uniform(-1.3, 1.3, 2), -1, 1) * slack
    corner = centre - linear @ (size - 1) / 2
    to_source = np.column_stack([linear, corner.round() if step == factor else corner])

    def warp(image: Array, interpolation: int = cv2.INTER_NEAREST) -> Array:
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, to_source, size.tolist(), flags=flags, borderMode=cv2.BORDER_REFLECT)

    # Shrinking a depth image mixes the two surfaces at an edge, as NYUv2's usual protocol does.
    mixed = factor == 1 and (plain or random.random() < 0.5) and scene.raw is None and scene.depth.min() > 0
    depth = warp(scene.depth, cv2.INTER_LINEAR if mixed else cv2.INTER_NEAREST)
    labels, raw = (None if image is None else warp(image) for image in (scene.labels, scene.raw))
    if not plain:
        tilt = _tilt(depth, random)
        depth, raw = _bent(depth, tilt), None if raw is None else _bent(raw, tilt)
    return Scene(warp(scene.rgb, cv2.INTER_LINEAR), depth, labels, raw, scene.is_true)


def _tilt(depth: Array, random: Generator) -> Array:
    ramps = [np.linspace(0, random.normal(0, 0.08), side, dtype=np.float32) for side in depth.shape[::-1]]
    plane = ramps[0][None] + ramps[1][:, None] + np.float32(random.uniform(-0.25, 0.15))
    return np.asarray(plane / max(depth.max(), 0.1))


def _bent(depth: Array, tilt: Array) -> Array:
    """Adding a plane in inverse depth keeps planes flat, and makes a scene that the network cannot know by heart."""
    return np.asarray(depth / np.maximum(1 + depth * tilt, 0.3))


def with_thin_things(scene: Scene, random: Generator) -> Scene:
    """Cables and legs that the sensor has measured. Real ones are too rare to teach that they are no fault."""
    assert scene.raw is not None
    rgb, depth, raw = scene.rgb.copy(), scene.depth.copy(), scene.raw.copy()
    along = np.linspace(0, 1, 24)[:, None]
    for _ in range(random.integers(1, 6)):
        start, end = random.uniform(-0.1, 1.1, (2, 2)) * depth.shape[::-1]
        if random.random() < 0.35:  # upright, as legs are
            end[0] = start[0] + random.normal(0, 4)
        sag = random.normal(0, 0.2, 2) * np.linalg.norm(end - start) * (random.random() < 0.5)
        path = (16 * (start + along * (end - start) + 2 * along * (1 - along) * sag)).astype(np.int32)
        drawn = cv2.polylines(np.zeros(depth.shape, np.uint8), [path], False, (1,), shift=4)
        rows, columns = np.nonzero(cv2.dilate(drawn, np.ones((random.choice([2, 2, 3, 3, 4, 5, 7]),) * 2, np.uint8)))
        if not depth[rows, columns].any():
            continue
        behind = depth[rows, columns]
        slant = np.exp(random.normal(0, 0.1) * (rows + columns - np.mean(rows + columns)) / sum(depth.shape))
        depth[rows, columns] = np.percentile(behind[behind > 0], 5) * random.uniform(0.35, 0.95) * slant
        noise = random.normal(1, 0.004 * random.random() ** 2, len(rows))
        raw[rows, columns] = depth[rows, columns] * noise * ((raw[rows, columns] > 0) | (random.random() < 0.7))
        colour = 255 * random.random() ** 1.5 + random.normal(0, random.choice([5, 50]), 3)
        rgb[rows, columns] = (colour + random.normal(0, 4 * random.random(), (len(rows), 1))).clip(0, 255)
    return scene._replace(rgb=rgb, depth=depth, raw=raw)


def recolour(rgb: Array, random: Generator) -> Array:
    """Another exposure, white balance and saturation; sometimes other hues or none."""
    saturation = random.uniform(0.6, 1.4) * (random.random() > 0.04)
    mix = (saturation * np.eye(3) + (1 - saturation) / 3) * np.exp(random.normal(0, 0.06, (3, 1)))
    if random.random() < 0.2:
        mix = random.permutation(mix)
    curve = 255 * (np.arange(256) / 255) ** np.exp(random.normal(0, 0.2)) * random.uniform(0.7, 1.2)
    return cv2.LUT(cv2.transform(rgb, mix), curve.clip(0, 255).astype(np.uint8))


def washed_out(rgb: Array, random: Generator) -> Array:
    """A picture that says little or nothing: in the dark, in glare, or out of focus. Depth sensors still work there."""
    softness, contrast = 2 * int(12 * random.random() ** 2) + 1, 0.15 * random.random() * (random.random() < 0.6)
    level = random.uniform(0, 15) if random.random() < 0.5 else random.uniform(15, 255)
    return cv2.convertScaleAbs(cv2.blur(rgb, (softness, softness)), alpha=contrast, beta=level * (1 - contrast))


def roughen(rgb: Array, factor: int, random: Generator) -> Array:
    """Sharpening and grain. The training photographs are softer than many cameras' pictures."""
    amount, side = random.uniform(0.5, 3), 2 * factor + 1
    sharp = cv2.addWeighted(rgb, 1 + amount, cv2.blur(rgb, (side, side)), -amount, 0)
    grain = random.standard_normal((rgb.shape[0] // factor, rgb.shape[1] // factor, 3), np.float32) * random.uniform(
        0, 8
    )
    return cv2.add(sharp, cv2.resize(grain, rgb.shape[1::-1]), dtype=cv2.CV_8U)

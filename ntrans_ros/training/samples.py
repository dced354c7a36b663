"""An endless, repeatable stream of training samples: crops of frames with some of their depth hidden."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from ntrans_ros.arrays import Array
from ntrans_ros.model.resolution import reduce_depth, reduce_frame
from ntrans_ros.removal.hiding import hide_object
from ntrans_ros.training import corruptions

Item = TypeVar("Item")

_REMOVED_AREA = (0.04, 0.25)  # of a crop


class Scene(NamedTuple):
    """A frame to learn from. Depth is in metres, 0 where unknown; labels are uint8."""

    rgb: Array
    depth: Array
    labels: Array | None


SceneSource = Scene | Callable[[], Scene]
"""A frame in memory, or a way to read it."""


class Sample(NamedTuple):
    """The network's three inputs, the true log depth (NaN where unknown), and the share of each pixel to learn."""

    colour: Tensor
    log_depth: Tensor
    coverage: Tensor
    truth: Tensor
    weight: Tensor


class Samples(Dataset[Sample]):
    """Sample i depends only on the seed and i, so a resumed run sees new samples."""

    def __init__(
        self,
        scenes: Sequence[SceneSource],
        hole_patterns: Sequence[Array],
        *,
        crop: tuple[int, int],
        sparse_share: float,
        seed: int,
        removal_share: float = 0.0,
        plain_share: float = 0.0,
    ) -> None:
        self._scenes, self._patterns, self._plain_share = scenes, hole_patterns, plain_share
        self._crop, self._sparse_share, self._seed = crop, sparse_share, seed
        self._removal_share = removal_share

    def __getitem__(self, index: int) -> Sample:
        random = np.random.default_rng([self._seed, index])
        plain = self._plain_share > 0 and random.random() < self._plain_share
        sparse = random.random() < self._sparse_share
        # Most holes are cut at twice the network's resolution, as a camera's are, so some pixels are partly measured.
        factor = 2 if random.random() < (0.15 if sparse else 0.88) else 1
        zoom = np.exp(random.uniform(-0.25, 0.2) if sparse else random.uniform(-0.1, 0.45))
        scene = crop_scene(pick_scene(self._scenes, random), self._crop, factor, zoom, random, plain=plain)
        hidden = hide_most(scene, factor, random) if sparse else hide_holes(scene, self._patterns, random)
        measured = scene.depth
        if random.random() < 0.15 and not plain:
            measured = corruptions.with_outliers(measured, random)
        if random.random() < 0.15 and not plain:
            measured = corruptions.with_quantisation(measured, random)
        rgb, measured, task = scene.rgb if plain else recolour(scene.rgb, random), measured * ~hidden, random.random()
        if random.random() < 0.2 and not plain:
            rgb = _roughen(rgb, factor, random)
        if not sparse and task < self._removal_share:
            rgb, measured = hide_object(rgb, measured, corruptions.object_outline(hidden.shape, _REMOVED_AREA, random))[
                :2
            ]
        return _to_sample(rgb, measured, scene.depth, factor)


def crop_scene(
    scene: Scene, crop: tuple[int, int], factor: int, zoom: float, random: Generator, *, plain: bool
) -> Scene:
    """A turned and perhaps mirrored window, `factor` times the size of `crop`.

    At a `zoom` of 1 the network would see the whole frame at about 320x240, and at 1.5 as it sees a VGA camera's.
    A `plain` window is neither turned nor bent.
    """
    source_size, size = np.array(scene.depth.shape[::-1]), np.array(crop) * factor
    step = min(zoom * np.sqrt(source_size.prod() / 72_000), *(source_size / crop))  # source pixels per network pixel
    angle = random.normal(0, 0.07) * (random.random() < 0.5 and not plain)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * [random.choice([-1, 1]), 1] * step / factor
    slack = (source_size - step * np.array(crop)) / 2
    centre = (source_size - 1) / 2 + np.clip(random.uniform(-1.3, 1.3, 2), -1, 1) * slack
    to_source = np.column_stack([linear, centre - linear @ (size - 1) / 2])

    def warp(image: Array, interpolation: int) -> Array:
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, to_source, size.tolist(), flags=flags, borderMode=cv2.BORDER_REFLECT)

    # Some sensors mix two surfaces at an edge, and so does shrinking a depth image.
    mixed = (random.random() < 0.5 or (plain and factor == 1)) and scene.depth.min() > 0
    depth = warp(scene.depth, cv2.INTER_LINEAR if mixed else cv2.INTER_NEAREST)
    labels = None if scene.labels is None else warp(scene.labels, cv2.INTER_NEAREST)
    return Scene(warp(scene.rgb, cv2.INTER_LINEAR), depth if plain else _bent(depth, random), labels)


def _bent(depth: Array, random: Generator) -> Array:
    """Adding a plane in inverse depth keeps planes flat, and makes a scene that the network cannot know by heart."""
    ramps = [np.linspace(0, random.normal(0, 0.08), side, dtype=np.float32) for side in depth.shape[::-1]]
    tilt = (ramps[0][None] + ramps[1][:, None] + np.float32(random.uniform(-0.25, 0.15))) / max(depth.max(), 0.1)
    return np.asarray(depth / np.maximum(1 + depth * tilt, 0.3))


def hide_holes(scene: Scene, patterns: Sequence[Array], random: Generator) -> Array:
    """What a depth camera misses: a random mix of its faults, leaving a tenth of the view at least."""
    rgb, depth, labels = scene
    shape = (depth.shape[0], depth.shape[1])
    faults: list[tuple[float, Callable[[], Array]]] = [
        (
            0.7 * bool(patterns),
            lambda: corruptions.pattern_holes(_pick(patterns, random), shape, random),
        ),
        (0.5, lambda: corruptions.shadow_holes(depth, random.uniform(15, 80) * random.choice([-1, 1]))),
        (0.25, lambda: corruptions.edge_holes(depth, random)),
        (0.6, lambda: corruptions.colour_segment_holes(rgb, random)),
        (0.15 * (labels is not None), lambda: corruptions.object_holes(np.asarray(labels), random)),
        (0.2, lambda: corruptions.blob_holes(shape, random)),
        (0.15, lambda: corruptions.specular_holes(rgb)),
        (0.2, lambda: corruptions.black_holes(rgb)),
        (0.12, lambda: corruptions.speck_holes(shape, random)),
        (0.15, lambda: corruptions.border_holes(shape, random)),
        (0.5, lambda: corruptions.far_holes(depth, random)),
    ]
    hidden = np.zeros(shape, bool)
    for probability, fault in faults:
        if random.random() < probability and np.count_nonzero(more := hidden | fault()) < 0.9 * hidden.size:
            hidden = more
    return hidden if np.count_nonzero(hidden) > 0.03 * hidden.size else hidden | corruptions.blob_holes(shape, random)


def hide_most(scene: Scene, factor: int, random: Generator) -> Array:
    """What a sparse sensor misses: all but 20 to 20,000 points in a frame, most often about 500."""
    shape = (scene.depth.shape[0], scene.depth.shape[1])
    kind = random.random()
    if kind < 0.08:
        return corruptions.between_scan_lines(shape, random)
    points = np.exp(random.uniform(np.log(20), np.log(20_000)) if kind < 0.25 else random.normal(np.log(500), 0.3))
    return corruptions.between_points(shape, points / (72_000 * factor**2), random)


def pick_scene(scenes: Sequence[SceneSource], random: Generator) -> Scene:
    """A random frame, read if it is not in memory."""
    source = _pick(scenes, random)
    return source if isinstance(source, Scene) else source()


def _pick(items: Sequence[Item], random: Generator) -> Item:
    return items[int(random.integers(len(items)))]


def recolour(rgb: Array, random: Generator) -> Array:
    """Another exposure, white balance and saturation; sometimes other hues or none."""
    saturation = random.uniform(0.6, 1.4) * (random.random() > 0.04)
    mix = (saturation * np.eye(3) + (1 - saturation) / 3) * np.exp(random.normal(0, 0.06, (3, 1)))
    if random.random() < 0.2:
        mix = random.permutation(mix)
    curve = 255 * (np.arange(256) / 255) ** np.exp(random.normal(0, 0.2)) * random.uniform(0.7, 1.2)
    return cv2.LUT(cv2.transform(rgb, mix), curve.clip(0, 255).astype(np.uint8))


def _roughen(rgb: Array, factor: int, random: Generator) -> Array:
    """Sharpening and grain. The training photographs are softer than many cameras' pictures."""
    amount, side = random.uniform(0.5, 3), 2 * factor + 1
    sharp = cv2.addWeighted(rgb, 1 + amount, cv2.blur(rgb, (side, side)), -amount, 0)
    grain = random.standard_normal((rgb.shape[0] // factor, rgb.shape[1] // factor, 3), np.float32) * random.uniform(
        0, 8
    )
    return cv2.add(sharp, cv2.resize(grain, rgb.shape[1::-1]), dtype=cv2.CV_8U)


def _to_sample(rgb: Array, measured: Array, truth: Array, factor: int) -> Sample:
    def tensor(depth: Array) -> Tensor:
        return torch.from_numpy(depth).float()[None, None]

    colour, log_depth, coverage = reduce_frame(torch.from_numpy(rgb)[None], tensor(measured), factor)
    # A partly measured pixel is only ever used for its hidden part, so that part is its truth.
    hidden_truth, weight = reduce_depth(tensor(truth * (measured == 0)), factor)
    target = torch.where(weight > 0, hidden_truth, torch.where(coverage > 0, log_depth, torch.nan))
    return Sample(colour[0], log_depth[0], coverage[0], target[0], weight[0])

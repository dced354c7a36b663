"""An endless, repeatable stream of training samples: crops of frames whose depth is hidden or spoiled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from ntrans_ros.arrays import Array
from ntrans_ros.model.architecture import SPARSE
from ntrans_ros.removal.hiding import hide_object
from ntrans_ros.scenes.sensors.faults import with_strays
from ntrans_ros.scenes.sensors.noise import log_uniform
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.scenes.sensors.sight import shadow_holes
from ntrans_ros.training import corruptions
from ntrans_ros.training.cutouts import with_cutouts
from ntrans_ros.training.scene import (
    Scene,
    SceneSource,
    crop_scene,
    pick,
    pick_scene,
    recolour,
    roughen,
    washed_out,
    with_thin_things,
)
from ntrans_ros.training.simulation import Simulation
from ntrans_ros.training.targets import Crop, Sample, to_crop, to_sample

_REMOVED_AREA = (0.04, 0.25)  # of a crop
_MOST_ENLARGED = 1.25  # so that small frames serve a camera's usual factor too
_THIN_SHARE = 0.25
_CUTOUT_SHARE = 0.5
_WASHED_OUT_SHARE = 0.07
_CELLS = 72_000  # at a zoom of 1 the network sees a whole frame at about 320x240, and at 1.5 as it sees a VGA camera's


@dataclass
class Mix:
    """The shares of each kind of sample. docs/training.md describes them."""

    sparse_share: float = 0.0
    sensor_share: float = 0.0
    plain_share: float = 0.0
    removal_share: float = 0.0


class Samples(Dataset[Sample]):
    """Sample i depends only on the seed and i, so a resumed run sees new samples."""

    def __init__(
        self,
        scenes: Sequence[SceneSource],
        hole_patterns: Sequence[Array],
        simulation: Simulation,
        *,
        crop: tuple[int, int],
        mix: Mix,
        seed: int,
    ) -> None:
        self._scenes, self._patterns, self._simulation = scenes, hole_patterns, simulation
        self._crop, self._mix, self._seed = crop, mix, seed

    def __getitem__(self, index: int) -> Sample:
        return to_sample(*self.crop(index))

    def crop(self, index: int) -> tuple[Crop, int]:
        """What sample `index` is made from, and its factor."""
        random = np.random.default_rng([self._seed, index])
        plain = random.random() < self._mix.plain_share
        # The kinds take turns evenly, so that every batch holds its share of each.
        kind = index * 0.6180339887 % 1
        if kind < self._mix.sensor_share:
            scene, factor = self._from_a_sensor(index, random)
            plain = plain and random.random() < 0.3  # there are few real stereo pairs, and they are soon known by heart
        elif kind < self._mix.sensor_share + self._mix.sparse_share:
            scene, factor = self._sparse(random, plain=plain)
        else:
            scene, factor = self._with_holes(random, plain=plain)
        if random.random() < _THIN_SHARE and scene.is_true and not _is_sparse(scene):
            scene = with_thin_things(scene, random)
        if not plain:
            rgb = (washed_out if random.random() < _WASHED_OUT_SHARE else recolour)(scene.rgb, random)
            scene = scene._replace(rgb=roughen(rgb, factor, random) if random.random() < 0.2 else rgb)
        return to_crop(scene, factor, random), factor

    def _from_a_sensor(self, index: int, random: Generator) -> tuple[Scene, int]:
        scene = self._simulation.frame(index, random)
        room = min(scene.depth.shape[1] / self._crop[0], scene.depth.shape[0] / self._crop[1])
        is_sparse = _is_sparse(scene)
        factor = max(1, min(int(_MOST_ENLARGED * room), pick([2, 2, 3] if is_sparse else [2, 3, 3, 3, 4, 5], random)))
        cropped = crop_scene(scene, self._crop, factor, factor, random, plain=random.random() < 0.5)
        if random.random() < 0.25 and not is_sparse:
            cropped = cropped._replace(raw=cropped.raw * ~hide_holes(cropped, self._patterns, random))
        return cropped, factor

    def _sparse(self, random: Generator, *, plain: bool) -> tuple[Scene, int]:
        factor = 2 if random.random() < 0.2 else 1
        scene = self._window(factor, random.uniform(-0.25, 0.2), random, plain=plain)
        return scene._replace(raw=_readings(scene, random, plain=plain) * ~hide_most(scene, factor, random)), factor

    def _with_holes(self, random: Generator, *, plain: bool) -> tuple[Scene, int]:
        factor = pick([1, 2, 2, 2, 2, 2, 2, 3], random)
        scene = self._window(factor, random.uniform(0, 0.5), random, plain=plain)
        if random.random() < _CUTOUT_SHARE and not plain:
            pasted = with_cutouts(Shot(scene.rgb, scene.depth, 0), self._scenes, random)
            scene = scene._replace(rgb=pasted.rgb, depth=pasted.depth)
        rgb, raw = scene.rgb, _readings(scene, random, plain=plain) * ~hide_holes(scene, self._patterns, random)
        if random.random() < self._mix.removal_share:
            rgb, raw, _ = hide_object(rgb, raw, corruptions.object_outline(raw.shape, _REMOVED_AREA, random))
        elif random.random() < 0.2 and scene.is_true:
            raw = _with_speckle(raw, random)
        return scene._replace(rgb=rgb, raw=raw), factor

    def _window(self, factor: int, log_zoom: float, random: Generator, *, plain: bool) -> Scene:
        scene = pick_scene(self._scenes, random)._replace(raw=None)
        step = np.exp(log_zoom) * np.sqrt(scene.depth.size / _CELLS)
        return crop_scene(scene, self._crop, factor, step, random, plain=plain)


def _is_sparse(scene: Scene) -> bool:
    assert scene.raw is not None
    return bool(np.count_nonzero(scene.raw[::3, ::3]) < SPARSE * scene.raw.size / 9)


def _readings(scene: Scene, random: Generator, *, plain: bool) -> Array:
    """The scene's depth, sometimes with noise."""
    depth = scene.depth
    if random.random() < 0.15 and not plain:
        depth = corruptions.with_outliers(depth, random)
    if random.random() < 0.15 and not plain:
        depth = corruptions.with_quantisation(depth, random)
    return depth


def _with_speckle(raw: Array, random: Generator) -> Array:
    """Stray readings in the holes, of which one may be a large part of the view."""
    if not raw.any():
        return raw
    distance = float(raw[raw > 0].mean()) * log_uniform(0.3, 1.5, random)
    if random.random() < 0.5:
        np.rot90(raw, int(random.integers(4)))[: random.integers(min(raw.shape) * 2 // 3)] = 0
    return with_strays(raw, raw == 0, int(log_uniform(3, 150, random)), distance, random)


def hide_holes(scene: Scene, patterns: Sequence[Array], random: Generator) -> Array:
    """What a depth camera misses: a random mix of its faults, leaving a tenth of the view at least."""
    rgb, depth, labels = scene[:3]
    shape = (depth.shape[0], depth.shape[1])
    faults: list[tuple[float, Callable[[], Array]]] = [
        (
            0.7 * bool(patterns),
            lambda: corruptions.pattern_holes(pick(patterns, random), shape, random),
        ),
        (0.5, lambda: shadow_holes(depth, random.uniform(15, 80) * random.choice([-1, 1]))),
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
    return corruptions.between_points(shape, points / (_CELLS * factor**2), random)

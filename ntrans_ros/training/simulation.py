"""Frames as faulty sensors give them, with their truth."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import typical_camera
from ntrans_ros.geometry.depth import in_mid_air
from ntrans_ros.scenes.sensors.cameras import random_camera
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.training.scene import Scene, SceneSource, first_scene, pick, pick_scene

_KINDS = ["stereo"] * 9 + ["structured"] * 5 + ["tof"] * 3 + ["lidar"] * 2 + ["coarse"] * 4
_SAMPLES_PER_FRAME = 8  # a matcher takes longer than learning from its frame, so each is cropped several times
_FRAMES_IN_USE = 300
_MOST_WRONG, _TRIES = 0.2, 3  # a frame that is largely wrong is beyond repair, and its loss drowns the others


class Simulation:
    """Frame n depends only on the seed and n. Recent frames are kept, and each sample takes one of them."""

    def __init__(self, data_sets: Sequence[Sequence[SceneSource]], seed: int) -> None:
        """Small data sets count for more than their size, since the large ones seldom have exact edges."""
        present = [scenes for scenes in data_sets if scenes]
        self._data_sets = [scenes for scenes in present if first_scene(scenes).is_true] or present
        weights = np.array(
            [len(scenes) ** 0.3 * (1 + first_scene(scenes).is_stereo_pair()) for scenes in self._data_sets]
        )
        self._chances, self._seed = weights / weights.sum(), seed
        self._frames: dict[int, tuple[int, Scene]] = {}

    def frame(self, sample: int, random: Generator) -> Scene:
        """A frame with `raw` for the sample of this number."""
        number = sample // _SAMPLES_PER_FRAME + int(random.integers(_FRAMES_IN_USE))
        place = number % _FRAMES_IN_USE
        if place not in self._frames or self._frames[place][0] != number:
            self._frames[place] = number, self._simulate(np.random.default_rng([self._seed, number, 1]))
        return self._frames[place][1]

    def _simulate(self, random: Generator) -> Scene:
        scene = pick_scene(self._data_sets[random.choice(len(self._chances), p=self._chances)], random)
        if scene.raw is not None and random.random() < 0.8:
            return scene
        shot = scene.shot or Shot(scene.rgb, scene.depth, typical_camera(scene.depth.shape).fx)
        if shot.finish is None:
            shot = shot._replace(depth=_cleaned(shot.depth))
        kind = pick(_KINDS, random)
        if scene.is_stereo_pair():
            kind = "stereo" if random.random() < 0.6 else kind
            # Shifting the disparities gives the same pair many depths.
            shot = shot._replace(
                depth=shot.depth / (1 + shot.depth * np.float32(random.random() ** 2 / shot.distance()))
            )
        for _ in range(_TRIES):
            raw = _coarse(shot, random) if kind == "coarse" else random_camera(shot, random, kind)
            judged = (raw > 0) & (shot.depth > 0)
            if np.count_nonzero(judged & (np.abs(raw - shot.depth) > 0.05 * shot.depth)) <= _MOST_WRONG * judged.sum():
                break
        return Scene(shot.rgb, shot.depth, scene.labels, raw.astype(np.float32))


def _cleaned(truth: Array) -> Array:
    """A recorded truth without its own steps and noise, and unknown where it hangs between two surfaces."""
    known = truth > 0
    smooth = np.exp(cv2.bilateralFilter(np.log(np.where(known, truth, np.float32(1e-3))), 7, 0.008, 2.5))
    return np.asarray(smooth * (known & ~in_mid_air(truth, 0.015)))


def _coarse(shot: Shot, random: Generator) -> Array:
    """Exact depth at a fraction of the colour's size."""
    size, scale = shot.depth.shape[::-1], 1 / pick([2, 3, 4, 4, 4, 5, 7.5], random)
    small = cv2.resize(shot.depth, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.resize(small, size, interpolation=cv2.INTER_NEAREST_EXACT)

"""Frames as faulty sensors give them, with their truth."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import typical_camera
from ntrans_ros.geometry.depth import in_mid_air
from ntrans_ros.geometry.enlargement import enlarge_depth
from ntrans_ros.scenes.sensors.cameras import random_camera
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.training.cutouts import with_cutouts
from ntrans_ros.training.scene import Scene, SceneSource, first_scene, pick, pick_scene

_KINDS = ["stereo"] * 11 + ["structured"] * 5 + ["tof"] * 3 + ["lidar"] * 2 + ["coarse"] * 4
_SAMPLES_PER_FRAME = 12  # a matcher takes longer than learning from its frame, so each is cropped several times
_FRAMES_IN_USE = 300
_CUTOUT_SHARE, _LONG_LENS_SHARE = 0.5, 0.15
_PAIR_RESAMPLING = (cv2.INTER_CUBIC, cv2.INTER_CUBIC, cv2.INTER_NEAREST_EXACT)
_MOST_WRONG, _TRIES = 0.2, 3  # a frame that is largely wrong is beyond repair, and its loss drowns the others


class Simulation:
    """Frame n depends only on the seed and n. Recent frames are kept, and each sample takes one of them."""

    def __init__(self, data_sets: Sequence[Sequence[SceneSource]], seed: int) -> None:
        """Small data sets count for more than their size, since the large ones seldom have exact edges."""
        present = [scenes for scenes in data_sets if scenes]
        self._data_sets = [scenes for scenes in present if first_scene(scenes).is_true] or present
        weights = np.array([len(scenes) ** 0.3 * _worth(first_scene(scenes)) for scenes in self._data_sets])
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
        if scene.is_stereo_pair() and random.random() < 0.6:
            kind, shot = "stereo", _varied_pair(shot, random)
        elif random.random() < _CUTOUT_SHARE:
            shot = with_cutouts(shot, pick(self._data_sets, random), random)
        for _ in range(_TRIES):
            raw = _coarse(shot, random) if kind == "coarse" else random_camera(shot, random, kind)
            judged = (raw > 0) & (shot.depth > 0)
            if np.count_nonzero(judged & (np.abs(raw - shot.depth) > 0.05 * shot.depth)) <= _MOST_WRONG * judged.sum():
                break
        depth, raw = shot.depth, raw.astype(np.float32)
        if scene.is_stereo_pair() or random.random() < _LONG_LENS_SHARE:
            # Shifting the disparities flattens the scene, as a longer lens does, and gives one pair many depths.
            shift = np.float32(1.5 * random.random() ** 2 / shot.distance())
            depth, raw = (image / (1 + image * shift) for image in (depth, raw))
        return Scene(shot.rgb, depth, scene.labels, raw)


def _worth(scene: Scene) -> float:
    """Real pairs and rendered rooms have exact edges, and more for a sensor to go wrong on."""
    return 1 if scene.shot is None else 1.6


def _varied_pair(shot: Shot, random: Generator) -> Shot:
    """At another size, so that the matcher errs in other places, and sometimes upside down."""
    assert shot.right is not None
    scale, order = max(1, random.uniform(0.8, 1.6)), -1 if random.random() < 0.2 else 1
    rgb, right, depth = (
        cv2.resize(image[::order], None, fx=scale, fy=scale, interpolation=method)
        for image, method in zip((shot.rgb, shot.right, shot.depth), _PAIR_RESAMPLING, strict=True)
    )
    return Shot(rgb, _cleaned(depth), shot.focal_length * scale, right=right)


def _cleaned(truth: Array) -> Array:
    """A recorded truth without its own steps and noise, and unknown where it hangs between two surfaces."""
    known = truth > 0
    smooth = np.exp(cv2.bilateralFilter(np.log(np.where(known, truth, np.float32(1e-3))), 7, 0.008, 2.5))
    return np.asarray(smooth * (known & ~in_mid_air(truth, 0.015)))


def _coarse(shot: Shot, random: Generator) -> Array:
    """Exact depth at a fraction of the colour's size, as a completer enlarges it or as a driver repeats it."""
    size, scale = shot.depth.shape[::-1], 1 / pick([2, 3, 4, 4, 4, 5, 7.5], random)
    small = cv2.resize(shot.depth, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST_EXACT)
    if random.random() < 0.6:
        return enlarge_depth(small, shot.rgb)
    return cv2.resize(small, size, interpolation=cv2.INTER_NEAREST_EXACT)

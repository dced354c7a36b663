"""Samples for the colour-only head: nearly whole views, with their depth in true metres."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ntrans_ros.model.architecture import VIEW
from ntrans_ros.model.cells import normalise_colour
from ntrans_ros.training.scene import SceneSource, first_scene, pick, pick_scene, recolour

_SMALLEST_SHARE = 0.8  # of a picture's sides


class View(NamedTuple):
    """The head's input, the true log depth at its output's size, and where that is known."""

    colour: Tensor
    truth: Tensor
    weight: Tensor


class Views(Dataset[View]):
    """View i depends only on the seed and i."""

    def __init__(self, data_sets: Sequence[Sequence[SceneSource]], seed: int) -> None:
        """A data set counts by the root of its size, so that a few tabletops are not lost among many rooms."""
        self._data_sets = [
            scenes for scenes in data_sets if _is_in_metres(scenes) for _ in range(round(len(scenes) ** 0.5))
        ]
        self._seed = seed

    def __getitem__(self, index: int) -> View:
        random = np.random.default_rng([self._seed, index])
        rgb, depth = pick_scene(pick(self._data_sets, random), random)[:2]
        share = min(1, random.uniform(_SMALLEST_SHARE, 1.1))
        sides = (share * np.array(depth.shape)).astype(int)
        top, left = random.integers(depth.shape - sides + 1)
        window = slice(top, top + sides[0]), slice(left, left + sides[1])
        rgb = cv2.resize(rgb[window], VIEW)
        # Zooming in looks like stepping nearer.
        depth = share * cv2.resize(depth[window], (VIEW[0] // 8, VIEW[1] // 8), interpolation=cv2.INTER_NEAREST_EXACT)
        if random.random() < 0.5:
            rgb, depth = cv2.flip(rgb, 1), cv2.flip(depth, 1)
        truth = torch.from_numpy(depth).float()[None]
        levels = torch.from_numpy(recolour(rgb, random) if random.random() < 0.5 else rgb)
        colour = normalise_colour(levels.permute(2, 0, 1))
        return View(colour, truth.clamp_min(1e-3).log(), (truth > 0).float())


def _is_in_metres(scenes: Sequence[SceneSource]) -> bool:
    """Stereo pairs have only disparities."""
    return bool(scenes) and not first_scene(scenes).is_stereo_pair()

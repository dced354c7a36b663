"""Samples for the colour-only head: nearly whole views, with their depth in true metres."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ntrans_ros.inference.colour_only import whole_view
from ntrans_ros.model.colour_only import VIEW
from ntrans_ros.training.samples import SceneSource, pick_scene, recolour

_SMALLEST_SHARE = 0.8  # of a picture's sides


class View(NamedTuple):
    """The head's input, the true log depth at its output's size, and where that is known."""

    colour: Tensor
    truth: Tensor
    weight: Tensor


class Views(Dataset[View]):
    """View i depends only on the seed and i."""

    def __init__(self, scenes: Sequence[SceneSource], seed: int) -> None:
        self._scenes, self._seed = scenes, seed

    def __getitem__(self, index: int) -> View:
        random = np.random.default_rng([self._seed, index])
        rgb, depth, _ = pick_scene(self._scenes, random)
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
        colour = whole_view(recolour(rgb, random) if random.random() < 0.5 else rgb)
        return View(colour, truth.clamp_min(1e-3).log(), (truth > 0).float())

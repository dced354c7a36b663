"""Judging the readings before anything is built on them."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ntrans_ros.model import colour_encoder
from ntrans_ros.model.cells import Cells
from ntrans_ros.model.layers import (
    Head,
    as_features,
    blur,
    conv_norm,
    dilate,
    enlarge,
    repeat,
    residual_blocks,
    spread_out,
    squash,
)

CHANNELS = (32, 48, 64, 96)
"""At strides 2 to 16."""

_BLOCKS = (0, 1, 2, 1)
_CUES = 24
_HIDDEN = 16
_OUT_OF_REACH = 100.0  # in log depth
_REJECTED_BELOW, _ACCEPTED_ABOVE = 0.4, 0.9  # the chance that a reading is sound
_ROUNDING = 1e-5  # of the depth; equal readings must count as the nearest on every engine


class Judgement(NamedTuple):
    """What is left of each cell's readings."""

    soundness: Tensor
    """Nx2xHxW logits: that the cell's nearest reading is sound, and that its farthest is."""
    depth: Tensor
    """Nx1xHxW; the log depth of those readings that are believed, or 0."""
    weight: Tensor
    """Nx1xHxW; their share of the cell's readings, from 0 to 1."""
    features: list[Tensor]
    """At strides 2 to 16."""


class Doubt(nn.Module):
    """A U-Net on how each cell's readings differ from those around, on T, I and F, and on the colour's features."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 2, stride=2)
            for inputs, outputs in zip((_CUES, *CHANNELS), CHANNELS, strict=False)
        )
        self.from_colour = nn.ModuleList(map(conv_norm, colour_encoder.CHANNELS, CHANNELS))
        self.mix = nn.ModuleList(
            nn.Sequential(conv_norm(width, width, 3), residual_blocks(width, count))
            for width, count in zip(CHANNELS, _BLOCKS, strict=True)
        )
        self.up = nn.ModuleList(map(conv_norm, CHANNELS[1:], CHANNELS))
        self.merge = nn.ModuleList(conv_norm(width, width, 3) for width in CHANNELS[:-1])
        self.from_coarser = nn.Conv2d(CHANNELS[0], _HIDDEN, 1)
        self.from_cues = nn.Conv2d(_CUES, _HIDDEN, 1)
        self.by_place = Head(CHANNELS[0], torch.zeros(8))
        self.by_cues = Head(_HIDDEN, torch.full((2,), 3.0))

    def forward(self, cells: Cells, known: Tensor, sets: list[Tensor], colour: list[Tensor]) -> Judgement:
        """Depths are relative to their mean. `sets` are the depth's T, I, F and deviation, and the colour's I."""
        cues = _cues(cells, known, sets)
        features = [cues]
        for down, from_colour, mix, guide in zip(self.down, self.from_colour, self.mix, colour, strict=True):
            features.append(mix(torch.relu(down(features[-1]) + from_colour(guide))))
        features = features[1:]
        for level in (2, 1, 0):
            features[level] = self.merge[level](features[level] + repeat(self.up[level](features[level + 1])))
        hidden = torch.relu(self.from_cues(cues) + repeat(self.from_coarser(features[0])))
        soundness = self.by_cues(hidden) + spread_out(self.by_place(features[0]))
        return Judgement(soundness, *believed(cells, known, soundness.detach()), features)


def believed(cells: Cells, known: Tensor, soundness: Tensor) -> tuple[Tensor, Tensor]:
    """A cell's depth and weight as evidence, taking each of its readings to be either its nearest or its farthest."""
    belief = ((soundness.sigmoid() - _REJECTED_BELOW) / (_ACCEPTED_ABOVE - _REJECTED_BELOW)).clamp(0, 1)
    mean, farthest = torch.exp(cells.depth - cells.nearest) - 1, torch.exp(cells.farthest - cells.nearest) - 1
    far_share = ((mean - _ROUNDING) / (farthest + 1e-6)).clamp(0, 1)
    far = far_share * belief[:, 1:]
    weight = (1 - far_share) * belief[:, :1] + far
    return cells.nearest + torch.log(1 + farthest * far / (weight + 1e-9)), weight * known


def _cues(cells: Cells, known: Tensor, sets: list[Tensor]) -> Tensor:
    truth, indeterminacy, falsity, deviation, colour_indeterminacy = sets
    depth = cells.depth
    right = functional.pad((depth[..., 1:] - depth[..., :-1]) * known[..., 1:], (0, 1))
    below = functional.pad((depth[:, :, 1:] - depth[:, :, :-1]) * known[:, :, 1:], (0, 0, 0, 1))
    sums = blur(functional.avg_pool2d(torch.cat([depth, known], dim=1), 8))
    wide_mean = enlarge(sums[:, :1] / (sums[:, 1:] + 1e-6), 8)
    excluded = (1 - known) * _OUT_OF_REACH
    large = [depth - wide_mean, _highest_around(depth - excluded) - depth, _highest_around(-depth - excluded) + depth]
    inside = [cells.farthest - depth, depth - cells.nearest]
    # Faults are a few percent of the depth or more, and noise a few tenths of one.
    differences = [each * known for each in (deviation, right, below, *large, *inside)]
    magnified = 12 * torch.cat([*differences[:3], cells.farthest - cells.nearest], dim=1)
    density = cells.coverage.mean(dim=(2, 3), keepdim=True).sqrt().expand_as(known)
    return as_features(
        squash(torch.cat([*differences, magnified], dim=1)),
        depth.clamp(-2, 2),
        known,
        cells.coverage,
        density,
        truth,
        indeterminacy,
        falsity,
        colour_indeterminacy,
        cells.texture.clamp_max(2),
        cells.colour,
    )


def _highest_around(image: Tensor) -> Tensor:
    """Over the 3x3 blocks of 4x4 cells around each cell. ONNX Runtime repeats quickly only by two."""
    return repeat(repeat(dilate(functional.max_pool2d(image, 4))))

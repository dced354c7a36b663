"""The multi-scale decoder: each stage chooses among proposed depths."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ntrans_ros.model.evidence import Evidence
from ntrans_ros.model.layers import (
    Head,
    Weights,
    as_features,
    channel_sum,
    conv_norm,
    dilate,
    enlarge,
    erode,
    repeat,
    residual_blocks,
    squash,
)
from ntrans_ros.model.ordinal import OrdinalScale

_KEY_CHANNELS = 6


class Bins(NamedTuple):
    """A head's logits for the offset from `centre`: an ordinal vector, or one class if `exclusive`."""

    scale: OrdinalScale
    centre: Tensor
    logits: Tensor
    exclusive: bool = False


class Estimate(NamedTuple):
    """One stage's log depth, how much its sources disagree, and its features."""

    depth: Tensor
    spread: Tensor
    features: Tensor
    bins: Bins | None = None


def blend(logits: Tensor, changes: Tensor) -> tuple[Tensor, Tensor]:
    """The softmax-weighted mean of proposed changes, and their mean distance from it."""
    weights = Weights(logits)
    change = weights.mean(changes)
    return change, weights.mean((changes - change).abs()).detach()


def edge_proposals(coarse: Tensor) -> tuple[Tensor, Tensor]:
    """A depth map at twice the size, and the nearest and farthest depth around, which can sharpen its edges."""
    return enlarge(coarse), repeat(torch.cat([erode(coarse), dilate(coarse)], dim=1))


class Stage(nn.Module):
    """Doubles an estimate's resolution.

    Its proposals are the estimate itself, the near and far side of its edges, and those it is given.
    """

    def __init__(self, inputs: int, width: int, *, proposals: int, cues: int, layers: int, blocks: int) -> None:
        super().__init__()
        self.from_coarser = nn.Conv2d(inputs, width, 1)
        self.from_cues = nn.Conv2d(proposals + cues + 3, width, 1)
        self.body = nn.Sequential(*(conv_norm(width, width, 3) for _ in range(layers)))
        self.blocks = residual_blocks(width, blocks)
        self.choose = Head(width, torch.tensor([1.0, -1.0, -1.0] + [0.0] * proposals))

    def join(self, coarser: Estimate, skip: Tensor) -> Tensor:
        """The encoder's features with the coarser stage's."""
        return skip + repeat(self.from_coarser(coarser.features))

    def settle(self, features: Tensor, depth: Tensor, proposals: Tensor, cues: Tensor) -> Estimate:
        """Weigh the proposals against `depth`, given the features and further cues."""
        changes = proposals - depth
        features = features + self.from_cues(as_features(squash(changes.detach()), cues))
        features = self.blocks(features + self.body(torch.relu(features)))
        change, spread = blend(self.choose(features), functional.pad(changes, (0, 0, 0, 0, 1, 0)))
        return Estimate(depth + change, spread, features)


class ContextStage(Stage):
    """Stride 8: chooses the surface that a region belongs to."""

    def __init__(self, inputs: int, width: int, *, blocks: int) -> None:
        super().__init__(inputs, width, proposals=8, cues=0, layers=2, blocks=blocks)

    def forward(self, coarser: Estimate, skip: Tensor, evidence: Evidence) -> Estimate:
        depth, sides = edge_proposals(coarser.depth)
        proposals = torch.cat([sides, functional.avg_pool2d(evidence.proposals, 2)], dim=1)
        return self.settle(self.join(coarser, skip), depth, proposals, squash(enlarge(coarser.spread)))


class AnchoredStage(Stage):
    """Strides 4 and 2: also proposes the estimate, shifted to pass through each quadrant's measurements."""

    def __init__(self, inputs: int, width: int, *, proposals: int, layers: int, blocks: int, match: bool) -> None:
        super().__init__(inputs, width, proposals=proposals + 4, cues=4 * match, layers=layers, blocks=blocks)
        self.keys = nn.Conv2d(width, _KEY_CHANNELS, 1) if match else None

    def forward(self, coarser: Estimate, skip: Tensor, evidence: Evidence) -> Estimate:
        features = self.join(coarser, skip)
        depth, sides = edge_proposals(coarser.depth)
        shifted = depth + evidence.quadrants.fill(evidence.depth - depth).flatten(1, 2)
        cues = squash(enlarge(coarser.spread))
        if self.keys is not None:
            # Tells whether a quadrant's measurements lie on something that looks like this cell.
            keys = self.keys(features).float().contiguous()
            mismatch = channel_sum((evidence.quadrants.fill(keys) - keys[:, :, None]).square()).flatten(1, 2)
            cues = torch.cat([cues, torch.log(mismatch / _KEY_CHANNELS + 0.05)], dim=1)
        return self.settle(features, depth, torch.cat([sides, evidence.proposals, shifted], dim=1), cues)

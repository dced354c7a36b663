"""Unified ordinal vectors: depth as K thresholds passed, plus a fraction inside the last."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ntrans_ros.model.layers import channel_sum

_UNIT = 4.0  # the exponential's unit of distance, in bins
_TAIL = 1 / (1 - math.exp(-1 / _UNIT))  # sum of exp(-i / _UNIT) over all i >= 0


@dataclass(frozen=True)
class OrdinalScale:
    """K thresholds around an estimate, evenly spaced in log depth, so their spacing in metres increases.

    An offset is log(depth / estimate). Threshold i lies at the offset `-span + i * step`.
    """

    bins: int
    span: float

    @property
    def step(self) -> float:
        """A bin's width in log depth."""
        return 2 * self.span / self.bins

    def encode(self, offset: Tensor) -> Tensor:
        """Nx1xHxW offsets to NxKxHxW vectors: 1 - exp(-distance) past each threshold, 0 before it."""
        position = ((offset + self.span) / self.step).clamp(0, self.bins)
        thresholds = torch.arange(self.bins, device=offset.device).view(1, -1, 1, 1)
        return 1 - torch.exp((thresholds - position).clamp_max(0) / _UNIT)

    def decode(self, vectors: Tensor) -> Tensor:
        """The exact inverse of `encode`, taken from the vector's sum, so that it is differentiable."""
        # With the first entry standing in for the thresholds below the scale, the geometric
        # series sums to: index of the last active bin + _TAIL * (that bin's entry).
        total = channel_sum(vectors) + (_TAIL - 1) * vectors[:, :1]
        last_active = total.floor()
        fraction = -_UNIT * torch.log(1 - (total - last_active) / _TAIL)
        return (last_active + fraction) * self.step - self.span

    def spread(self, vectors: Tensor) -> Tensor:
        """How undecided a vector is, in log depth. A certain one has about two bins."""
        return (channel_sum(vectors) - channel_sum(vectors * vectors)) * self.step

"""Carry values from measured cells to every cell, from each of four quadrants.

The kernel falls off so steeply that its mean is nearly the nearest measurement in that quadrant.
It is separable, so a fill is two matrix products: differentiable, and the same on any device.
"""

import torch
from torch import Tensor

_WRONG_SIDE = 15.0  # an empty quadrant borrows from its neighbours at this cost
_LARGEST_COST = 33.0  # keeps the product of two kernels among float32's normal numbers


class Quadrants:
    """The four quadrant fills from one Nx1xHxW map of how far each cell's measurement counts, from 0 to 1."""

    def __init__(self, known: Tensor, steepness: float) -> None:
        self._known = known
        self._vertical = torch.cat(_one_sided_kernels(known.shape[2], steepness, known.device))
        # Each kernel is the other's transpose.
        self._horizontal = torch.stack(_one_sided_kernels(known.shape[3], steepness, known.device)[::-1])
        support = self._sums(known) + 1e-30
        self._normaliser = 1 / support
        self.remoteness = -torch.log(support.flatten(1, 2))
        """Nx4xHxW; grows with the distance to the quadrant's nearest measurement."""

    def fill(self, values: Tensor) -> Tensor:
        """NxCxHxW to NxCx4xHxW, as seen up-left, down-left, up-right and down-right."""
        return self._sums(values * self._known) * self._normaliser

    def _sums(self, values: Tensor) -> Tensor:
        batch, channels, height, width = values.shape
        with torch.autocast(values.device.type, enabled=False):
            rows = values[:, :, None] @ self._horizontal
            return (self._vertical @ rows).view(batch, channels, 4, height, width)


def _one_sided_kernels(size: int, steepness: float, device: torch.device) -> tuple[Tensor, Tensor]:
    """Weights [target, source] for sources at or before the target, and at or after it."""
    index = torch.arange(size, dtype=torch.float32, device=device)
    ahead = index[None] - index[:, None]
    cost = steepness * ahead.abs() ** 0.7 + _WRONG_SIDE * (ahead > 0)
    before = torch.exp(-cost.clamp_max(_LARGEST_COST))
    return before, before.t()

"""The neutrosophic transform: each pixel as truth, indeterminacy and falsity."""

from typing import NamedTuple

import torch
from torch import Tensor

from ntrans_ros.model.layers import box_mean

_FLAT = 1e-4  # a smaller range than this is rounding, not signal
_OUT_OF_REACH = 1e4


class Neutrosophic(NamedTuple):
    """T, I and F in [0, 1], and the difference from the local mean that I is made from. All Nx1xHxW."""

    truth: Tensor
    indeterminacy: Tensor
    falsity: Tensor
    deviation: Tensor


def neutrosophic(image: Tensor, window: int, known: Tensor | None = None) -> Neutrosophic:
    """Transform an Nx1xHxW image. Where `known` is 0, a pixel enters no mean and is fully indeterminate."""

    def masked(values: Tensor) -> Tensor:
        return values if known is None else values * known

    def stretch(values: Tensor) -> Tensor:
        """Map the known pixels' range onto [0, 1]."""
        lifted, lowered = (values, values) if known is None else (values + excluded, values - excluded)
        low, high = lifted.amin(dim=(2, 3), keepdim=True), lowered.amax(dim=(2, 3), keepdim=True)
        return ((values - low) / (high - low).clamp_min(_FLAT)).clamp(0, 1)

    present = torch.ones_like(image) if known is None else known
    excluded = (1 - present) * _OUT_OF_REACH
    local_mean = box_mean(masked(image), window) / box_mean(present, window).clamp_min(1e-6)
    deviation = masked(image - local_mean)
    truth, indeterminacy = masked(stretch(local_mean)), stretch(deviation.abs())
    if known is not None:
        indeterminacy = torch.maximum(indeterminacy, 1 - known)
    return Neutrosophic(truth, indeterminacy, (1 - truth - indeterminacy).clamp_min(0), deviation)

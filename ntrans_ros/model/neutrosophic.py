"""The neutrosophic transform: each pixel as truth, indeterminacy and falsity."""

from typing import NamedTuple

import torch
from torch import Tensor

from ntrans_ros.model.layers import box_mean

_FLAT = 1e-4  # a smaller range than this is rounding, not signal
_OUT_OF_REACH = 1e4


class Neutrosophic(NamedTuple):
    """T, I and F in [0, 1], and the distance from the local mean that I is made from. All Nx1xHxW."""

    truth: Tensor
    indeterminacy: Tensor
    falsity: Tensor
    deviation: Tensor


def neutrosophic(image: Tensor, known: Tensor, window: int) -> Neutrosophic:
    """Transform an Nx1xHxW image. Where `known` is 0, a pixel enters no mean and is fully indeterminate."""
    local_mean = box_mean(image * known, window) / box_mean(known, window).clamp_min(1e-6)
    deviation = (image - local_mean).abs() * known
    unknown = 1 - known
    truth = _stretch(local_mean, unknown) * known
    indeterminacy = torch.maximum(_stretch(deviation, unknown), unknown)
    return Neutrosophic(truth, indeterminacy, (1 - truth - indeterminacy).clamp_min(0), deviation)


def _stretch(image: Tensor, unknown: Tensor) -> Tensor:
    """Map the known pixels' range onto [0, 1]."""
    excluded = unknown * _OUT_OF_REACH
    low = (image + excluded).amin(dim=(2, 3), keepdim=True)
    high = (image - excluded).amax(dim=(2, 3), keepdim=True)
    return ((image - low) / (high - low).clamp_min(_FLAT)).clamp(0, 1)

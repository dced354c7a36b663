"""Between a camera's resolution and the network's. Training and inference both prepare frames here."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ntrans_ros.model.architecture import STRIDE
from ntrans_ros.model.layers import dilate, enlarge, erode, is_positive, pool_known, repeat

_WORKING_PIXELS = 40_000  # 320x240 stays; 640x480 and 848x480 are divided by three, and 1280x720 by five
_SAME_SURFACE = 0.025  # in log depth, across three pixels
_STEEPENING = 3.0
_DENSE = 0.2  # the share of a frame that is measured


def reduction_factor(height: int, width: int) -> int:
    """The whole number that a frame's sides are divided by."""
    return max(1, round(math.sqrt(height * width / _WORKING_PIXELS)))


def normalise_colour(levels: Tensor) -> Tensor:
    """By ImageNet's mean and deviation, which the colour encoder was first trained with."""
    return (levels - 114.5) / 57.6


def reduce_depth(depth: Tensor, factor: int) -> tuple[Tensor, Tensor]:
    """Log of each block's mean measurement, and the share measured. `depth` is 0 where there is none."""
    mean, coverage = pool_known(depth, is_positive(depth), factor)
    return torch.log(mean + (1 - is_positive(coverage))), coverage


def reduce_frame(rgb: Tensor, depth: Tensor, factor: int) -> tuple[Tensor, Tensor, Tensor]:
    """NxHxWx3 uint8 and Nx1xHxW depth to the network's colour, log depth and coverage, padded to its stride."""
    height, width = int(depth.shape[2]), int(depth.shape[3])
    colour = rgb.permute(0, 3, 1, 2).contiguous().float()
    padding = (0, -width % (factor * STRIDE), 0, -height % (factor * STRIDE))
    if any(padding):
        colour, depth = functional.pad(colour, padding, mode="replicate"), functional.pad(depth, padding)
    return (normalise_colour(functional.avg_pool2d(colour, factor)), *reduce_depth(depth, factor))


def enlarge_depth(log_depth: Tensor, coverage: Tensor, factor: int) -> Tensor:
    """Interpolate along surfaces, and push what lies across an edge to its nearer side, out of mid-air.

    Between scattered points an edge's place is unknown, and a soft one errs less, so it stays soft there.
    """
    near, far = erode(log_depth), dilate(log_depth)
    density = (coverage.mean(dim=(2, 3), keepdim=True) / _DENSE).clamp_max(1) ** 2
    steepening = _STEEPENING * density * ((far - near) / _SAME_SURFACE - 1).clamp(0, 1)
    steep = enlarge(log_depth + steepening * (log_depth - (near + far) / 2), factor)
    return torch.minimum(torch.maximum(steep, repeat(near, factor)), repeat(far, factor))

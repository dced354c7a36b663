"""Between a camera's pixels and the network's cells. Training and inference both prepare frames here.

A cell is a square of P = factor² pixels. Pixels are held as P planes of the cells' size, so that a cell's values reach
its pixels by broadcasting, and one network serves every factor.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ntrans_ros.model.architecture import STRIDE
from ntrans_ros.model.layers import channel_sum, extend, is_positive

_TINY = 1e-20


class Pixels(NamedTuple):
    """A frame's pixels, or some of the planes."""

    colour: Tensor
    """Nx3xPxHxW levels from 0 to 255."""
    depth: Tensor
    """NxPxHxW metres, and 0 where there is no reading."""
    known: Tensor
    """NxPxHxW; 1 where there is a reading."""
    interpolation: Tensor
    """NxPx9; each plane's bilinear weights for the 3x3 cells around its own."""


class Cells(NamedTuple):
    """What the network sees. Depths are logarithms, and 0 where a cell has no reading. All but `colour` are Nx1xHxW."""

    colour: Tensor
    """Nx3xHxW, normalised."""
    texture: Tensor
    """The range of the green levels, normalised."""
    depth: Tensor
    """Of the mean reading."""
    nearest: Tensor
    farthest: Tensor
    coverage: Tensor
    """The share of the pixels that have a reading."""


def normalise_colour(levels: Tensor) -> Tensor:
    """By ImageNet's mean and deviation, which the colour encoder was first trained with."""
    return (levels - 114.5) / 57.6


def split(rgb: Tensor, depth: Tensor, factor: int) -> Pixels:
    """NxHxWx3 colour and Nx1xHxW metres as planes, padded to whole cells and to the network's stride."""
    height, width = depth.shape[2:]
    block = factor * STRIDE
    right, below = (block - width % block) % block, (block - height % block) % block
    planes = to_planes(functional.pad(depth, (0, right, 0, below)).flatten(0, 1)[..., None], factor).flatten(1, 2)
    weights = _interpolation(factor, depth.device).expand(depth.shape[0], -1, -1)
    return Pixels(to_planes(_padded_colour(rgb, right, below), factor).float(), planes, is_positive(planes), weights)


def to_planes(image: Tensor, factor: int) -> Tensor:
    """NxHxWxC to NxCxPxHxW, by moves of one axis each, which ONNX Runtime does much faster than a general one."""
    batch, channels = image.shape[0], int(image.shape[3])
    rows, columns = image.shape[1] // factor, image.shape[2] // factor
    across = image.reshape(batch, -1, factor * channels).transpose(1, 2)
    down = across.reshape(batch, factor, channels, rows, factor, columns).permute(0, 2, 1, 4, 3, 5)
    return down.reshape(batch, channels, -1, rows, columns)


def from_planes(planes: Tensor, factor: int) -> Tensor:
    """NxPxHxW to an Nx1xHxW image, with its padding."""
    batch, _, rows, columns = planes.shape
    down = planes.reshape(-1, factor, rows, columns).transpose(1, 2)
    return down.reshape(batch, factor, -1).transpose(1, 2).reshape(batch, 1, rows * factor, columns * factor)


def to_pixels(cells: Tensor, factor: int, height: int, width: int) -> Tensor:
    """An Nx1xHxW map of the cells as an image of this size, in which each pixel has its cell's value."""
    batch, _, rows, _ = cells.shape
    wide = cells.flatten(2).expand(-1, factor, -1).transpose(1, 2).reshape(batch, 1, rows, -1)[..., :width]
    return wide.index_select(2, torch.arange(height, device=cells.device) // factor)


def summarise(pixels: Pixels) -> Cells:
    """Needs all the planes."""
    count = channel_sum(pixels.known)
    empty = 1 - count.clamp_max(1)
    mean = channel_sum(pixels.depth) / (count + empty)
    red, green, blue = pixels.colour.unbind(1)
    # Extremes are taken row by row, because ONNX Runtime reduces a leading axis several times slower.
    depth_rows, green_rows = pixels.depth.transpose(1, 2), green.transpose(1, 2)
    nearness = (depth_rows - _TINY).reciprocal().amax(dim=2)[:, None]  # a hole's is negative
    nearest = torch.log((nearness.clamp_min(0) + empty).reciprocal())
    mean, farthest = (torch.log(metres + empty) for metres in (mean, depth_rows.amax(dim=2)[:, None]))
    texture = (green_rows.amax(dim=2) - green_rows.amin(dim=2))[:, None] / 57.6
    planes = pixels.known.shape[1]
    colour = torch.cat([normalise_colour(channel_sum(levels) / planes) for levels in (red, green, blue)], dim=1)
    return Cells(colour, texture, mean, nearest, farthest, count / planes)


def interpolate(image: Tensor, pixels: Pixels) -> Tensor:
    """Each pixel's bilinear value from an Nx1xHxW map of the cells."""
    wider = extend(image)
    shifts = (slice(0, -2), slice(1, -1), slice(2, None))
    around = torch.cat([wider[:, :, down, across] for across in shifts for down in shifts], dim=1)
    with torch.autocast(image.device.type, enabled=False):
        return (pixels.interpolation @ around.flatten(2)).view_as(pixels.depth)


def _padded_colour(rgb: Tensor, right: int, below: int) -> Tensor:
    """With its border repeated, by block copies. No piece is ever empty, which ONNX Runtime's optimiser gets wrong."""
    wide = torch.cat([rgb[:, :, :-1], rgb[:, :, -1:].expand(-1, -1, right + 1, -1)], dim=2)
    rows = functional.pad(wide.flatten(2)[:, None], (0, 0, 0, below), mode="replicate")
    return rows.reshape(rgb.shape[0], rows.shape[2], -1, 3)


def _interpolation(factor: int, device: torch.device) -> Tensor:
    offset = (torch.arange(factor, device=device) + 0.5) / factor - 0.5
    line = (1 - (offset[:, None] - torch.arange(-1, 2, device=device)).abs()).clamp_min(0)
    return (line[:, None, :, None] * line[None, :, None, :]).reshape(1, -1, 9)

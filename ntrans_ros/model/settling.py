"""From cells back to the camera's pixels: each takes a side of an edge, and keeps, denoises or drops its reading."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ntrans_ros.model.cells import Cells, Pixels, interpolate
from ntrans_ros.model.layers import blur, dilate, erode
from ntrans_ros.model.polish import Rules

_SURELY_AN_EDGE = (0.1, 0.16)  # of the depth, across three cells
_DENSE = 0.2  # the share of a frame that is measured
_COLOUR_NOISE = 0.01  # a variance of normalised colour
_NOISE = 0.012  # of the depth; a reading that differs by much more is kept or dropped whole
_DOUBTFUL = 0.033  # an expected error, as a share of the depth
_TAILS = (0.85, 1.35)  # below and above that; measured on held-back scenes
_GRAIN = 0.002  # of the depth; even a kept reading moves this far towards the surface, or it would roughen the normals


class Settled(NamedTuple):
    """Maps are NxPxHxW, but for the two sides. The last five serve the losses."""

    depth: Tensor
    """Metres."""
    error: Tensor
    """The expected absolute error, in metres."""
    surface: Tensor
    """The depth without the pixel's own reading."""
    near: Tensor
    far: Tensor
    side: Tensor
    """A logit for the far side."""
    keep: Tensor
    """A logit for keeping the reading."""


def settle(log_depth: Tensor, rules: Rules, cells: Cells, pixels: Pixels) -> Settled:
    """`log_depth` is the cells' surface."""
    metres = log_depth.exp()
    near, far = erode(metres), dilate(metres)
    gap = far - near
    smooth = interpolate(metres, pixels)
    side = _side(metres.detach(), smooth.detach(), near.detach(), gap.detach(), rules, cells, pixels)

    low, high = _SURELY_AN_EDGE
    forced = density(cells) * ((gap.detach() / near.detach() - low) / (high - low)).clamp(0, 1)
    edge = torch.maximum(rules.edge.sigmoid(), forced)
    jump = edge * gap
    surface = smooth * (1 - edge) + edge * near + jump * functional.hardsigmoid(48 * side.detach())
    undecided = torch.sigmoid(rules.side_margin - side.detach().abs())

    # Agreement fades into "before" or "behind" as the reading leaves the surface.
    change = (pixels.depth - surface) * pixels.known
    signed = change.detach()
    size = signed.abs()
    either = (rules.keep_farther + rules.keep_nearer) / 2 - rules.keep
    behind = (rules.keep_farther - rules.keep_nearer) / 2
    halfway = 0.03 * near.detach()
    by_distance = rules.keep + either + (behind * signed - either * halfway) / (size + halfway)
    keep = by_distance + rules.keep_at_edge * undecided.detach()
    decisive = size * (1 / _NOISE / near.detach())
    kept = functional.hardsigmoid(keep * (1 + decisive * decisive)) * pixels.known
    grain = _GRAIN * near.detach()
    depth = surface + kept * (change - torch.maximum(torch.minimum(change, grain), -grain))

    filled_error = rules.filled_error * depth.detach() + jump.detach() * undecided
    error = filled_error + kept.detach() * (rules.kept_error * depth.detach() - filled_error)
    error = error + size * torch.sigmoid(rules.keep_margin - keep.detach().abs())
    return Settled(depth, error, surface, near, far, side, keep)


def with_tails(error: Tensor, depth: Tensor) -> Tensor:
    """The expected error, weighted so that one multiple of it covers 95% of the errors among sure and doubtful pixels.

    A doubtful pixel is mostly right and sometimes far off, so its errors reach further beyond their mean.
    """
    return error * (error / depth * (1 / _DOUBTFUL)).clamp(*_TAILS)


def density(cells: Cells) -> Tensor:
    """1 for a depth camera's frame, falling to 0 for scattered points, between which a soft edge errs less."""
    return (cells.coverage.mean(dim=(2, 3), keepdim=True) / _DENSE).clamp_max(1) ** 2


def _side(
    metres: Tensor, smooth: Tensor, near: Tensor, gap: Tensor, rules: Rules, cells: Cells, pixels: Pixels
) -> Tensor:
    """How far a pixel's place, and its colour, put it beyond the middle of the gap."""
    colours = torch.split(cells.colour, [1, 1, 1], dim=1)
    mean_depth, mean_colours = blur(metres), [blur(colour) for colour in colours]
    # As in a guided filter, depth is fitted to colour over the 3x3 cells.
    variance = blur(_sum_of_squares(colours)) - _sum_of_squares(mean_colours)
    scale, middle = 8 / (gap + 0.01 * near), near + gap / 2
    by_place, by_colour = rules.by_place * scale, rules.by_colour * scale
    by_covariance = by_colour / (57.6 * (variance.clamp_min(0) + _COLOUR_NOISE))
    side, offset = by_place * smooth, rules.lean + by_colour * (mean_depth - middle) - by_place * middle
    for colour, mean, levels in zip(colours, mean_colours, pixels.colour.unbind(1), strict=True):
        by_level = by_covariance * (blur(metres * colour) - mean_depth * mean)
        side, offset = side + by_level * levels, offset - by_level * (57.6 * mean + 114.5)
    return side + offset


def _sum_of_squares(channels: Sequence[Tensor]) -> Tensor:
    red, green, blue = channels
    return red * red + green * green + blue * blue

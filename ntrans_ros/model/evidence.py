"""What the measurements alone say about every cell, before anything is learned."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ntrans_ros.model.layers import (
    Weights,
    as_features,
    box_mean,
    channel_sum,
    enlarge,
    pixel_centres,
    pool_known,
    squash,
)
from ntrans_ros.model.quadrants import Quadrants

_STEEPEST_SURFACE = 0.06  # log depth per stride-4 cell; more is a jump between two surfaces
_LONGEST_EXTRAPOLATION = 0.5  # in log depth

FINE_CHANNELS = 12
COARSE_CHANNELS = 27


class Evidence(NamedTuple):
    """The measurements at one stride. Depths are logarithms."""

    depth: Tensor
    """Nx1xHxW; a cell's mean measurement, or 0."""
    known: Tensor
    """Nx1xHxW; 1 where a cell holds a measurement, and less if that is doubted."""
    quadrants: Quadrants
    proposals: Tensor
    """NxPxHxW; depths that the quadrants propose."""
    prefill: Tensor
    """Nx1xHxW; the proposals, weighted by nearness."""
    features: Tensor
    """How the proposals differ in depth, distance and colour."""


def fine_evidence(colour: Tensor, depth: Tensor, known: Tensor) -> Evidence:
    """Evidence at stride 2: each quadrant proposes its nearest depth."""
    (cell_depth, share), (cell_colour, _) = pool_known(depth, known, 2), pool_known(colour, known, 2)
    occupied = (4 * share).clamp_max(1)
    quadrants = Quadrants(occupied, steepness=1.5)
    flat = quadrants.fill(cell_depth).flatten(1, 2)
    prefill = _weigh_by_nearness(flat, quadrants)
    difference = quadrants.fill(cell_colour) - functional.avg_pool2d(colour, 2)[:, :, None]
    colour_change = channel_sum(difference.abs()).flatten(1, 2)
    features = as_features(squash(flat - prefill), _closeness(quadrants), colour_change / (colour_change + 1))
    return Evidence(cell_depth, occupied, quadrants, flat, prefill, features)


def coarse_evidence(depth: Tensor, known: Tensor) -> Evidence:
    """Evidence at stride 4: each quadrant proposes its nearest depth, and that surface continued along its slope."""
    position = pixel_centres(depth).expand(depth.shape[0], -1, -1, -1) / 4
    (cell_depth, share), (cell_position, _) = pool_known(depth, known, 4), pool_known(position, known, 4)
    occupied = (16 * share).clamp_max(1)
    quadrants = Quadrants(occupied, steepness=2.2)
    filled = quadrants.fill(torch.cat([cell_depth, cell_position, _slopes(cell_depth, cell_position, share)], dim=1))
    flat, source, slope = filled[:, 0], filled[:, 1:3], filled[:, 3:]
    way = pixel_centres(cell_depth)[:, :, None] - source  # Nx2x4xHxW, in cells
    rise = channel_sum(slope * way).flatten(1, 2).clamp(-_LONGEST_EXTRAPOLATION, _LONGEST_EXTRAPOLATION)
    prefill = _weigh_by_nearness(flat, quadrants)
    features = as_features(
        squash(torch.cat([flat - prefill, rise], dim=1)),
        (2 * way / (way.abs() + 4)).flatten(1, 2),
        _closeness(quadrants),
        squash(4 * slope.mean(dim=2)),
        squash(prefill - enlarge(functional.avg_pool2d(prefill, 4), 4)),
        2 * prefill,
        share,
        occupied,
        squash(cell_depth - prefill) * occupied,
    )
    return Evidence(cell_depth, occupied, quadrants, torch.cat([flat, flat + rise], dim=1), prefill, features)


def _weigh_by_nearness(proposals: Tensor, quadrants: Quadrants) -> Tensor:
    return Weights(-0.5 * quadrants.remoteness).mean(proposals)


def _closeness(quadrants: Quadrants) -> Tensor:
    return 8 / (quadrants.remoteness + 6)


def _slopes(depth: Tensor, position: Tensor, share: Tensor) -> Tensor:
    """Nx2xHxW slopes of densely measured surfaces along x and y, fading to 0 where there are none."""
    slopes = []
    for axis, padding in enumerate([(0, 1, 0, 0), (0, 0, 0, 1)]):
        cells = torch.cat([depth, position[:, axis : axis + 1], share], dim=1)
        before, after = (cells[..., :-1], cells[..., 1:]) if axis == 0 else (cells[:, :, :-1], cells[:, :, 1:])
        rise, run = (after[:, :2] - before[:, :2]).chunk(2, dim=1)
        trust = before[:, 2:] * after[:, 2:] * (1 - rise.abs() / _STEEPEST_SURFACE).clamp_min(0) ** 2
        sums = box_mean(functional.pad(torch.cat([rise, run], dim=1) * trust, padding), 5)
        slopes.append(sums[:, :1] / (sums[:, 1:] + 0.005))
    return torch.cat(slopes, dim=1)

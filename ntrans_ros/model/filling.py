"""From cells back to pixels for weights format 1, whose network has no repair and only fills holes."""

import torch
from torch import Tensor

from ntrans_ros.model.cells import Cells, Pixels, interpolate
from ntrans_ros.model.layers import box_mean, dilate, erode
from ntrans_ros.model.network import NTransNet, Prediction
from ntrans_ros.model.settling import density

_SAME_SURFACE = 0.025  # in log depth, across three cells
_STEEPENING = 3.0


def fill_holes(
    network: NTransNet, prediction: Prediction, cells: Cells, pixels: Pixels, noise: Tensor
) -> tuple[Tensor, Tensor]:
    """Depth and sigma in metres, each NxPxHxW."""
    # Such a network is trained only where something is missing.
    completed = torch.where(cells.coverage > 1 - 1e-4, cells.depth, prediction.log_depth)
    filled_sigma = network.sigma_per_error * torch.exp(prediction.log_error + completed)

    # Along a clean edge every cell deviates from the local mean; only an outlier does so alone.
    deviation, distance = prediction.measurements.deviation.abs(), cells.depth.exp()
    disagreement = (deviation - 1.5 * box_mean(deviation, network.architecture.window)).clamp_min(0)
    measured_sigma = noise[0] + distance * (noise[1] * distance + disagreement)

    # What lies across an edge is pushed to its nearer side, out of mid-air.
    near, far = erode(completed), dilate(completed)
    steepening = _STEEPENING * density(cells) * ((far - near) / _SAME_SURFACE - 1).clamp(0, 1)
    steep = interpolate(completed + steepening * (completed - (near + far) / 2), pixels)
    filled, missing = torch.minimum(torch.maximum(steep, near), far).exp(), 1 - pixels.known
    return pixels.depth + missing * filled, pixels.known * measured_sigma + missing * filled_sigma

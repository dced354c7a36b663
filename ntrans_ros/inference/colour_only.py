"""Depth for a picture that has none."""

import cv2
import numpy as np
import torch
from torch import Tensor

from ntrans_ros.arrays import Array
from ntrans_ros.model.colour_only import VIEW
from ntrans_ros.model.network import NTransNet
from ntrans_ros.model.resolution import normalise_colour


def whole_view(rgb: Array) -> Tensor:
    """A picture as the colour-only head sees it, 3xHxW."""
    small = cv2.resize(np.ascontiguousarray(rgb), VIEW, interpolation=cv2.INTER_AREA)
    return normalise_colour(torch.from_numpy(small).permute(2, 0, 1))


@torch.no_grad()
def depth_from_colour(network: NTransNet, rgb: Array) -> tuple[Array, Array]:
    """Depth and its standard deviation, in metres."""
    sigma_per_error = network.colour_only.sigma_per_error
    log_depth, log_error = network.from_colour(whole_view(rgb)[None].to(sigma_per_error.device))
    maps = log_depth.exp(), sigma_per_error * (log_depth + log_error).exp()
    depth, sigma = (cv2.resize(small[0, 0].cpu().numpy(), rgb.shape[1::-1]) for small in maps)
    return depth, sigma

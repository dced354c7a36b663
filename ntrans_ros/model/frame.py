"""The whole computation for one frame, at the camera's resolution. Every fast path is derived from this module."""

import torch
from torch import Tensor, nn

from ntrans_ros.model.cells import from_planes, normalise_colour, split, summarise, to_pixels
from ntrans_ros.model.filling import fill_holes
from ntrans_ros.model.layers import is_positive
from ntrans_ros.model.network import NTransNet
from ntrans_ros.model.settling import settle, with_tails


class FrameModel(nn.Module):
    """Preparation, the network, and the way back to full size."""

    def __init__(self, network: NTransNet) -> None:
        super().__init__()
        self.network = network
        self.eval()

    def forward(self, rgb: Tensor, depth: Tensor, noise: Tensor, factor: int) -> tuple[Tensor, Tensor, Tensor]:
        """Depth, uncertainty and indeterminacy, each Nx1xHxW.

        Args:
            rgb: NxHxWx3 levels.
            depth: Nx1xHxW metres, and 0 where missing.
            noise: a and b; a reading at z metres has a standard deviation of at least a + b·z² metres.
            factor: The side of a cell in pixels.
        """
        pixels = split(rgb, depth, factor)  # NxPxhxw
        cells = summarise(pixels)  # Nx1xhxw
        prediction = self.network(cells)
        if prediction.rules is None:
            completed, sigma = fill_holes(self.network, prediction, cells, pixels, noise)
        else:
            completed, error = settle(prediction.log_depth, prediction.rules, cells, pixels)[:2]
            floor = (noise[0] + noise[1] * (completed * completed)) * pixels.known
            sigma = torch.maximum(self.network.sigma_per_error * with_tails(error, completed), floor)
        height, width = depth.shape[2:]
        completed, sigma = (from_planes(planes, factor)[:, :, :height, :width] for planes in (completed, sigma))
        of_cells = to_pixels(prediction.measurements.indeterminacy, factor, height, width)
        return completed, sigma, torch.maximum(1 - is_positive(depth), of_cells)


class ColourModel(nn.Module):
    """Depth for a picture that has none."""

    def __init__(self, network: NTransNet) -> None:
        super().__init__()
        self.network = network
        self.eval()

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """NxHxWx3 levels of the size VIEW to depth and its standard deviation in metres, each Nx1xH/8xW/8."""
        log_depth, log_error = self.network.from_colour(normalise_colour(rgb.float().permute(0, 3, 1, 2)))
        return log_depth.exp(), self.network.colour_only.sigma_per_error * (log_depth + log_error).exp()

"""The whole computation for one frame, at the camera's resolution. Every fast path is derived from this module."""

import torch
from torch import Tensor, nn

from ntrans_ros.model.layers import repeat
from ntrans_ros.model.network import NTransNet
from ntrans_ros.model.resolution import enlarge_depth, reduce_frame, reduction_factor

INPUT_NAMES = ("rgb", "depth")
OUTPUT_NAMES = ("completed", "uncertainty", "indeterminacy")


class FrameModel(nn.Module):
    """Preparation, the network, and the way back to full size."""

    def __init__(self, network: NTransNet, noise: tuple[float, float]) -> None:
        """`noise` is (a, b): a measurement at z metres has a standard deviation of a + b·z² metres."""
        super().__init__()
        self.network = network
        self.noise = noise
        self.eval()

    def forward(self, rgb: Tensor, depth: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """1xHxWx3 uint8 and 1x1xHxW metres (0 where missing) to depth, uncertainty and indeterminacy, each 1x1xHxW."""
        height, width = int(depth.shape[2]), int(depth.shape[3])
        factor = reduction_factor(height, width)
        colour, log_depth, coverage = reduce_frame(rgb, depth, factor)
        prediction = self.network(colour, log_depth, coverage)

        # The network is trained only where something is missing.
        completed = torch.where(coverage > 1 - 1e-4, log_depth, prediction.log_depth)
        filled_sigma = self.network.sigma_per_error * torch.exp(prediction.log_error + completed)
        floor, growth = self.noise
        distance = log_depth.exp()
        measured_sigma = floor + distance * (growth * distance + prediction.measurements.deviation)

        def full_size(image: Tensor) -> Tensor:
            return repeat(image, factor)[:, :, :height, :width]

        measured = depth > 0
        return (
            torch.where(measured, depth, enlarge_depth(completed, factor)[:, :, :height, :width].exp()),
            torch.where(measured, full_size(measured_sigma), full_size(filled_sigma)),
            torch.where(measured, full_size(prediction.measurements.indeterminacy), 1.0),
        )

"""The whole computation for one frame, at the camera's resolution. Every fast path is derived from this module."""

import torch
from torch import Tensor, nn

from ntrans_ros.model.layers import box_mean, is_positive, repeat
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
        """NxHxWx3 uint8 and Nx1xHxW metres (0 where missing) to depth, uncertainty and indeterminacy, each Nx1xHxW."""
        height, width = int(depth.shape[2]), int(depth.shape[3])
        factor = reduction_factor(height, width)
        colour, log_depth, coverage = reduce_frame(rgb, depth, factor)
        prediction = self.network(colour, log_depth, coverage)

        # The network is trained only where something is missing.
        completed = torch.where(coverage > 1 - 1e-4, log_depth, prediction.log_depth)
        filled_sigma = self.network.sigma_per_error * torch.exp(prediction.log_error + completed)
        measured_sigma = self._measured_sigma(log_depth.exp(), prediction.measurements.deviation)

        def unpadded(image: Tensor) -> Tensor:
            return image if tuple(map(int, image.shape[2:])) == (height, width) else image[:, :, :height, :width]

        # Masks multiply here because ONNX Runtime's Where is slow. A measurement plus zero is still exact.
        measured = is_positive(depth)
        missing = 1 - measured
        return (
            depth + missing * unpadded(enlarge_depth(completed, coverage, factor)).exp(),
            measured * unpadded(repeat(measured_sigma, factor)) + missing * unpadded(repeat(filled_sigma, factor)),
            torch.maximum(missing, unpadded(repeat(prediction.measurements.indeterminacy, factor))),
        )

    def _measured_sigma(self, distance: Tensor, deviation: Tensor) -> Tensor:
        floor, growth = self.noise
        # Along a clean edge every pixel deviates from the local mean; only an outlier does so alone.
        disagreement = (deviation - 1.5 * box_mean(deviation, self.network.architecture.window)).clamp_min(0)
        return floor + distance * (growth * distance + disagreement)

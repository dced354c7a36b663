"""Small building blocks."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def conv_norm(
    inputs: int, outputs: int, kernel: int = 1, *, stride: int = 1, groups: int = 1, relu: bool = True
) -> nn.Sequential:
    """Convolution, batch normalisation and an optional ReLU."""
    padding = (kernel - 1) // 2
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True) if relu else nn.Identity())


class Head(nn.Conv2d):
    """A 1x1 convolution that starts at its bias and answers in float32."""

    def __init__(self, inputs: int, bias: Tensor) -> None:
        super().__init__(inputs, len(bias), 1)
        nn.init.zeros_(self.weight)
        self.bias = nn.Parameter(bias.clone())

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features).float().contiguous()


def as_features(*maps: Tensor) -> Tensor:
    """Stack maps for a convolution, in the memory layout that convolutions run fastest on."""
    return torch.cat(maps, dim=1).contiguous(memory_format=torch.channels_last)


def squash(difference: Tensor) -> Tensor:
    """Compress log-depth differences, so that both 1% and 50% are visible to a convolution."""
    return difference / (0.5 * difference.abs() + 0.04)


def weighted_mean(logits: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """The mean over channels under softmax(logits), and the weights."""
    # Written out, because ONNX Runtime's Softmax is ten times slower across channels.
    scores = logits.clamp(-40, 40).exp()
    weights = scores / scores.sum(dim=1, keepdim=True)
    return (weights * values).sum(dim=1, keepdim=True), weights


def enlarge(image: Tensor, factor: int = 2) -> Tensor:
    """Bilinear upsampling."""
    return functional.interpolate(image, scale_factor=float(factor), mode="bilinear")


def repeat(image: Tensor, factor: int = 2) -> Tensor:
    """Nearest-neighbour upsampling."""
    return functional.interpolate(image, scale_factor=float(factor), mode="nearest")


def box_mean(image: Tensor, window: int) -> Tensor:
    """Mean over a square window, counting what lies outside the image as zero."""
    return functional.avg_pool2d(image, window, stride=1, padding=window // 2)


def dilate(image: Tensor, window: int = 3) -> Tensor:
    """Maximum over a square window."""
    return functional.max_pool2d(image, window, stride=1, padding=window // 2)


def erode(image: Tensor, window: int = 3) -> Tensor:
    """Minimum over a square window."""
    return -dilate(-image, window)


def pool_known(values: Tensor, known: Tensor, factor: int) -> tuple[Tensor, Tensor]:
    """Mean of the known values in each block (0 where there is none), and the share that is known."""
    share = functional.avg_pool2d(known, factor)
    return functional.avg_pool2d(values * known, factor) / share.clamp_min(1e-6), share


def pixel_centres(like: Tensor) -> Tensor:
    """The (x, y) of every pixel's centre, as 1x2xHxW."""
    rows, columns = (torch.arange(int(size), device=like.device) + 0.5 for size in like.shape[-2:])
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"))[None]

"""Small building blocks."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def conv_norm(
    inputs: int,
    outputs: int,
    kernel: int = 1,
    *,
    stride: int = 1,
    groups: int = 1,
    relu: bool = True,
    ceiling: float | None = None,
) -> nn.Sequential:
    """Convolution, batch normalisation and an optional ReLU, which may have a ceiling."""
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, groups=groups, bias=False)
    activation = nn.ReLU(inplace=True) if ceiling is None else nn.Hardtanh(0.0, ceiling, inplace=True)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), activation if relu else nn.Identity())


def silent_link(inputs: int, outputs: int) -> nn.Conv2d:
    """A 1x1 convolution that starts at zero, so that adding it changes nothing until it is trained."""
    link = nn.Conv2d(inputs, outputs, 1, bias=False)
    nn.init.zeros_(link.weight)
    return link


class Residual(nn.Module):
    """A 3x3 and a 1x1 convolution, added to their input. It starts as the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = conv_norm(width, width, 3)
        self.project = silent_link(width, width)

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = features + self.project(self.mix(features))
        return result


def residual_blocks(width: int, count: int) -> nn.Sequential:
    """`count` residual blocks in a row."""
    return nn.Sequential(*(Residual(width) for _ in range(count)))


class Head(nn.Conv2d):
    """A 1x1 convolution that starts at its bias, and answers in float32 and within a range that is safe for exp."""

    def __init__(self, inputs: int, bias: Tensor) -> None:
        super().__init__(inputs, len(bias), 1)
        nn.init.zeros_(self.weight)
        self.bias = nn.Parameter(bias.clone())

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features).clamp(-40, 40).float().contiguous()


def as_features(*maps: Tensor) -> Tensor:
    """Stack maps for a convolution, in the memory layout that convolutions run fastest on."""
    return torch.cat(maps, dim=1).contiguous(memory_format=torch.channels_last)


def squash(difference: Tensor) -> Tensor:
    """Compress log-depth differences, so that both 1% and 50% are visible to a convolution."""
    return difference / (0.5 * difference.abs() + 0.04)


def channel_sum(maps: Tensor) -> Tensor:
    """The sum over the second axis, which is kept."""
    return maps.sum(dim=1, keepdim=True)


def is_positive(image: Tensor) -> Tensor:
    """1 where the image is positive, and else 0."""
    return (image > 0).float()


def spread_out(cells: Tensor) -> Tensor:
    """`pixel_shuffle` by 2, as two moves of one axis each from channels last, which ONNX Runtime does much faster."""
    channels, height, width = int(cells.shape[1]) // 4, *cells.shape[2:]
    pairs = cells.permute(0, 2, 3, 1).reshape(-1, height * width, 2 * channels, 2).transpose(1, 2)
    return pairs.reshape(-1, 2, height, 2 * width).transpose(1, 2).reshape(-1, channels, 2 * height, 2 * width)


class Weights:
    """A softmax across channels, written out: ONNX Runtime's is ten times slower on that axis."""

    def __init__(self, logits: Tensor) -> None:
        """The logits must lie within ±80, so that their exponentials fit float32."""
        self._scores = logits.exp()
        self._total = channel_sum(self._scores)

    def mean(self, values: Tensor) -> Tensor:
        """The weighted mean across channels."""
        return channel_sum(self._scores * values) / self._total


def enlarge(image: Tensor, factor: int = 2) -> Tensor:
    """Bilinear upsampling."""
    return functional.interpolate(image, scale_factor=float(factor), mode="bilinear")


def repeat(image: Tensor, factor: int = 2) -> Tensor:
    """Nearest-neighbour upsampling."""
    return functional.interpolate(image, scale_factor=float(factor), mode="nearest")


def box_mean(image: Tensor, window: int) -> Tensor:
    """Mean over a square window, counting what lies outside the image as zero."""
    return functional.avg_pool2d(image, window, stride=1, padding=window // 2)


def extend(image: Tensor) -> Tensor:
    """One more pixel on each side, copied from the border."""
    return functional.pad(image, (1, 1, 1, 1), mode="replicate")


def blur(image: Tensor) -> Tensor:
    """Mean over 3x3 pixels."""
    return functional.avg_pool2d(extend(image), 3, stride=1)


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
    rows, columns = (torch.arange(size, device=like.device) + 0.5 for size in like.shape[-2:])
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"))[None]

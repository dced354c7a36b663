"""Depth from colour alone: a head on the colour encoder, which judges a whole view at once."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ntrans_ros.model.colour_encoder import CHANNELS
from ntrans_ros.model.layers import Head, as_features, conv_norm, enlarge, pixel_centres, residual_blocks

_WIDTH = 64
_DROPOUT = 0.1


class ColourOnlyHead(nn.Module):
    """Its depth is in metres, as far as rooms and lenses are like those that it was trained on."""

    sigma_per_error: Tensor

    def __init__(self) -> None:
        super().__init__()
        inputs = sum(CHANNELS[2:])
        self.normalise = nn.Sequential(nn.BatchNorm2d(inputs), nn.Dropout(_DROPOUT))
        self.local = nn.Sequential(conv_norm(inputs + 2, _WIDTH), residual_blocks(_WIDTH, 1))
        self.wide = nn.Sequential(conv_norm(_WIDTH, _WIDTH, 3, stride=2), residual_blocks(_WIDTH, 2))
        self.whole = nn.Conv2d(_WIDTH, _WIDTH, 1)
        self.answer = nn.Sequential(residual_blocks(_WIDTH, 2), Head(_WIDTH, torch.tensor([0.9, -1.4])))
        self.register_buffer("sigma_per_error", torch.tensor(2**0.5))

    def forward(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Log depth and the logarithm of its expected absolute error, at stride 8."""
        cells = self.normalise(torch.cat([functional.avg_pool2d(features[2], 2), features[3]], dim=1))
        # How low a thing lies in the picture says much about how near it is.
        place = (pixel_centres(cells) / 4 - 1.75).expand(len(cells), -1, -1, -1)
        local = self.local(as_features(cells, place.to(cells.dtype)))
        wide = self.wide(local)
        answer = self.answer(local + enlarge(wide) + self.whole(wide.relu().mean(dim=(2, 3), keepdim=True)))
        log_depth, log_error = enlarge(answer).chunk(2, dim=1)
        return log_depth, log_error

"""NeutroTR: a colour encoder and a depth encoder, each ending in indeterminacy-guided attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ntrans_ros.model import colour_encoder, doubt
from ntrans_ros.model.architecture import STRIDE, Architecture
from ntrans_ros.model.attention import GuidedAttention
from ntrans_ros.model.evidence import COARSE_CHANNELS, FINE_CHANNELS, Evidence
from ntrans_ros.model.layers import as_features, conv_norm, silent_link

PIXEL_CHANNELS = 9


class NeutroTR(nn.Module):
    """Colour features join the depth encoder at every stride."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        widths = architecture.widths
        self.attends = architecture.attention
        self.colour = colour_encoder.ColourEncoder()
        self.colour_attention = GuidedAttention(colour_encoder.CHANNELS[-1], architecture.heads)
        self.from_colour = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 1) for inputs, outputs in zip(colour_encoder.CHANNELS, widths, strict=True)
        )
        self.from_evidence = nn.ModuleList(
            [nn.Conv2d(FINE_CHANNELS, widths[0], 1), nn.Conv2d(COARSE_CHANNELS, widths[1], 1)]
        )
        self.down = nn.ModuleList(
            [
                nn.Conv2d(PIXEL_CHANNELS, widths[0], 2, stride=2),
                nn.Conv2d(widths[0], widths[1], 2, stride=2),
                nn.Conv2d(widths[1], widths[2], 3, stride=2, padding=1),
                nn.Conv2d(widths[2], widths[3], 3, stride=2, padding=1),
            ]
        )
        self.mix = nn.ModuleList([nn.Identity(), *(conv_norm(width, width, 3) for width in widths[1:])])
        self.depth_attention = GuidedAttention(widths[-1], architecture.heads)
        if architecture.repair:
            self.from_doubt = nn.ModuleList(map(silent_link, doubt.CHANNELS, widths))

    def encode_colour(self, colour: Tensor, indeterminacy: Tensor) -> list[Tensor]:
        """Features at strides 2 to 16."""
        features: list[Tensor] = self.colour(as_features(colour))
        if self.attends:
            features[-1] = self.colour_attention(features[-1], functional.avg_pool2d(indeterminacy, STRIDE))
        return features

    def forward(
        self,
        pixels: Tensor,
        colour: list[Tensor],
        evidence: list[Evidence],
        doubts: list[Tensor],
        indeterminacy: Tensor,
    ) -> list[Tensor]:
        """Features at strides 2 to 16, from the colour's and the doubt's at the same strides, if there are any."""
        features = [pixels]
        for level, guide in enumerate(colour):
            joined = self.down[level](features[-1]) + self.from_colour[level](guide)
            if doubts:
                joined = joined + self.from_doubt[level](doubts[level])
            if level < len(evidence):
                joined = joined + self.from_evidence[level](evidence[level].features)
            features.append(self.mix[level](torch.relu(joined)))
        if self.attends:
            # One sure pixel speaks for its 4x4 block; a plain mean would call all of a sparse map indeterminate.
            indeterminacy = functional.avg_pool2d(-functional.max_pool2d(-indeterminacy, 4), STRIDE // 4)
            features[-1] = self.depth_attention(features[-1], indeterminacy)
        return features[1:]

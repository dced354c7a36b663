"""NeutroTR: a colour encoder and a depth encoder, each ending in indeterminacy-guided attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ntrans_ros.model import colour_encoder
from ntrans_ros.model.architecture import STRIDE, Architecture
from ntrans_ros.model.attention import GuidedAttention
from ntrans_ros.model.evidence import COARSE_CHANNELS, FINE_CHANNELS, Evidence
from ntrans_ros.model.layers import as_features, conv_norm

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

    def forward(
        self, colour: Tensor, pixels: Tensor, evidence: list[Evidence], indeterminacy: tuple[Tensor, Tensor]
    ) -> list[Tensor]:
        """Features at strides 2 to 16. `indeterminacy` holds the colour's map and the depth's."""
        colour_doubt, depth_doubt = indeterminacy
        colour_features = self.colour(as_features(colour))
        if self.attends:
            colour_features[-1] = self.colour_attention(
                colour_features[-1], functional.avg_pool2d(colour_doubt, STRIDE)
            )
        features = [pixels]
        for level, guide in enumerate(colour_features):
            joined = self.down[level](features[-1]) + self.from_colour[level](guide)
            if level < len(evidence):
                joined = joined + self.from_evidence[level](evidence[level].features)
            features.append(self.mix[level](torch.relu(joined)))
        if self.attends:
            # One sure pixel speaks for its 4x4 block; a plain mean would call all of a sparse map indeterminate.
            depth_doubt = functional.avg_pool2d(-functional.max_pool2d(-depth_doubt, 4), STRIDE // 4)
            features[-1] = self.depth_attention(features[-1], depth_doubt)
        return features[1:]

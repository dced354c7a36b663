"""Indeterminacy-guided attention."""

import torch
from torch import Tensor, nn

from ntrans_ros.model.layers import conv_norm, pixel_centres


class GuidedAttention(nn.Module):
    """A transformer block that listens less to indeterminate cells, and less to distant ones.

    Distance stands in for a position encoding, so a network trained on crops works at any size.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = conv_norm(width, 3 * width, relu=False)
        self.merge = conv_norm(width, width, relu=False)
        self.feed_forward = nn.Sequential(conv_norm(width, 2 * width), conv_norm(2 * width, width, relu=False))
        self.distrust = nn.Parameter(torch.full((heads,), 3.0))
        self.log_falloff = nn.Parameter(-0.6 * torch.arange(heads, dtype=torch.float32))

    def bias(self, indeterminacy: Tensor) -> Tensor:
        """What is added to the logits, as N x heads x queries x keys."""
        cells = pixel_centres(indeterminacy).flatten(2)
        distance = (cells[..., None] - cells[:, :, None]).square().sum(dim=1, keepdim=True).sqrt()
        falloff, distrust = self.log_falloff.exp().view(1, -1, 1, 1), self.distrust.abs().view(1, -1, 1, 1)
        return -falloff * distance - distrust * indeterminacy.flatten(2)[:, :, None]

    def forward(self, features: Tensor, indeterminacy: Tensor) -> Tensor:
        batch, width = features.shape[:2]
        head_width = int(width) // self.heads
        query, key, value = self.project(features).reshape(batch, 3, self.heads, head_width, -1).unbind(1)
        logits = (query.transpose(2, 3) * head_width**-0.5) @ key + self.bias(indeterminacy)
        attended = (value @ logits.softmax(dim=-1).transpose(2, 3)).reshape(features.shape)
        features = features + self.merge(attended.contiguous(memory_format=torch.channels_last))
        result: Tensor = features + self.feed_forward(features)
        return result

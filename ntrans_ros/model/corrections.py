"""Heads that correct a stage's depth: by an ordinal vector, or for ablations by regression or classification."""

import torch
from torch import Tensor, nn

from ntrans_ros.model.decoder import Bins, Estimate
from ntrans_ros.model.layers import Head
from ntrans_ros.model.ordinal import OrdinalScale


class OrdinalHead(nn.Module):
    """Predicts and decodes an ordinal vector centred on the estimate."""

    def __init__(self, width: int, scale: OrdinalScale) -> None:
        super().__init__()
        self.scale = scale
        self.logits = Head(width, scale.encode(torch.zeros(1, 1, 1, 1)).flatten().logit(eps=2e-3))

    def forward(self, estimate: Estimate) -> Estimate:
        logits = self.logits(estimate.features)
        vectors = logits.sigmoid()
        return Estimate(
            estimate.depth + self.scale.decode(vectors),
            estimate.spread + self.scale.spread(vectors.detach()),
            estimate.features,
            Bins(self.scale, estimate.depth, logits),
        )


class RegressionHead(nn.Module):
    """Predicts the offset as one number."""

    def __init__(self, width: int, scale: OrdinalScale) -> None:
        super().__init__()
        self.unit = 0.1 * scale.span
        self.offset = Head(width, torch.zeros(1))

    def forward(self, estimate: Estimate) -> Estimate:
        return estimate._replace(depth=estimate.depth + self.unit * self.offset(estimate.features))


class ClassificationHead(nn.Module):
    """Takes the likeliest threshold as the offset."""

    def __init__(self, width: int, scale: OrdinalScale) -> None:
        super().__init__()
        self.scale = scale
        self.logits = Head(width, -0.2 * (torch.arange(scale.bins) - scale.bins // 2).abs())

    def forward(self, estimate: Estimate) -> Estimate:
        logits: Tensor = self.logits(estimate.features)
        offset = logits.argmax(dim=1, keepdim=True) * self.scale.step - self.scale.span
        bins = Bins(self.scale, estimate.depth, logits, exclusive=True)
        return estimate._replace(depth=estimate.depth + offset, bins=bins)


CORRECTIONS = {"ordinal": OrdinalHead, "regression": RegressionHead, "classification": ClassificationHead}

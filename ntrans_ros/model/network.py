"""NTrans-Net, from a reduced frame to log depth and its uncertainty."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ntrans_ros.model.architecture import Architecture
from ntrans_ros.model.colour_only import ColourOnlyHead
from ntrans_ros.model.corrections import CORRECTIONS
from ntrans_ros.model.decoder import AnchoredStage, ContextStage, Estimate
from ntrans_ros.model.evidence import coarse_evidence, fine_evidence
from ntrans_ros.model.layers import as_features, channel_sum, enlarge, is_positive, residual_blocks, squash
from ntrans_ros.model.neutrosophic import Neutrosophic, neutrosophic
from ntrans_ros.model.neutrotr import NeutroTR
from ntrans_ros.model.ordinal import OrdinalScale
from ntrans_ros.model.pixel_stage import PixelStage

_ORDINAL_SPANS = (1.2, 0.6, 0.3)  # in log depth, at strides 16, 8 and 4


class Prediction(NamedTuple):
    """The network's answer. Maps are Nx1xHxW."""

    log_depth: Tensor
    log_error: Tensor
    """The logarithm of the expected absolute error of `log_depth`."""
    measurements: Neutrosophic
    """The transform of the input depth."""
    level: Tensor
    """The mean measured log depth, which `stages` are relative to."""
    stages: list[Estimate]
    """Strides 16, 8, 4 and 2, for the multi-scale loss."""


class NTransNet(nn.Module):
    """The network. It sees depth only relative to its mean, so the unit of length does not matter."""

    sigma_per_error: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width2, width4, width8, width16 = architecture.widths
        blocks2, blocks4, blocks8, blocks16 = architecture.blocks
        self.encoder = NeutroTR(architecture)
        self.stride16 = residual_blocks(width16, blocks16)
        self.stride8 = ContextStage(width16, width8, blocks=blocks8)
        self.stride4 = AnchoredStage(width8, width4, proposals=8, layers=2, blocks=blocks4, match=True)
        self.stride2 = AnchoredStage(width4, width2, proposals=4, layers=1, blocks=blocks2, match=False)
        self.stride1 = PixelStage(width2)
        self.ordinal = nn.ModuleList(
            CORRECTIONS[architecture.correction](width, OrdinalScale(architecture.bins, span))
            for width, span in zip((width16, width8, width4), _ORDINAL_SPANS, strict=True)
        )
        self.colour_only = ColourOnlyHead()
        # A Laplace distribution's ratio, until training calibrates it.
        self.register_buffer("sigma_per_error", torch.tensor(2**0.5))

    def forward(self, colour: Tensor, log_depth: Tensor, coverage: Tensor) -> Prediction:
        """Takes what `reduce_frame` returns."""
        known = is_positive(coverage)
        level = (log_depth * known).sum(dim=(2, 3), keepdim=True) / known.sum(dim=(2, 3), keepdim=True).clamp_min(1)
        depth = (log_depth - level) * known

        grey = channel_sum(colour) / 3
        colour_sets = neutrosophic(grey, self.architecture.window)
        depth_sets = neutrosophic(depth, self.architecture.window, known)
        fine, coarse = fine_evidence(colour, depth, known), coarse_evidence(depth, known)
        partly_known = (known - coverage).clamp_max(0.75)
        detail = squash(depth - enlarge(fine.prefill)) * known
        sets = [*colour_sets[:3], *depth_sets[:3]]
        if not self.architecture.neutrosophic:
            sets = [torch.zeros_like(grey)] * len(sets)
        pixels = as_features(*sets, grey, partly_known, detail)
        skip2, skip4, skip8, deepest = self.encoder(colour, pixels, [fine, coarse], (sets[1], sets[4]))

        prefill = functional.avg_pool2d(coarse.prefill, 4)
        at16 = self.ordinal[0](Estimate(prefill, torch.zeros_like(prefill), self.stride16(deepest)))
        at8 = self.ordinal[1](self.stride8(at16, skip8, coarse))
        if not self.architecture.multi_scale:  # the coarse stages hand on their features only
            prefill = functional.avg_pool2d(coarse.prefill, 2)
            at8 = Estimate(prefill, torch.zeros_like(prefill), at8.features)
        at4 = self.ordinal[2](self.stride4(at8, skip4, coarse))
        at2 = self.stride2(at4, skip2, fine)
        completed, log_error = self.stride1(at2._replace(spread=at2.spread + 0.5 * enlarge(at4.spread)), depth, known)
        stages = [at16, at8, at4, at2] if self.architecture.multi_scale else [at4]
        return Prediction(completed + level, log_error, depth_sets, level, stages)

    def from_colour(self, colour: Tensor) -> tuple[Tensor, Tensor]:
        """The colour-only head's answer for whole views. Training it leaves the encoder as it is."""
        encoder, training = self.encoder.colour, self.training
        with torch.no_grad():
            features = encoder.eval()(as_features(colour))
        encoder.train(training)
        answer: tuple[Tensor, Tensor] = self.colour_only(features)
        return answer

"""NTrans-Net, from a reduced frame to log depth and its uncertainty."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ntrans_ros.model.architecture import Architecture
from ntrans_ros.model.cell_stage import CellStage
from ntrans_ros.model.cells import Cells
from ntrans_ros.model.colour_only import ColourOnlyHead
from ntrans_ros.model.corrections import CORRECTIONS
from ntrans_ros.model.decoder import AnchoredStage, ContextStage, Estimate
from ntrans_ros.model.doubt import Doubt
from ntrans_ros.model.evidence import coarse_evidence, fine_evidence
from ntrans_ros.model.layers import as_features, channel_sum, enlarge, is_positive, residual_blocks, squash
from ntrans_ros.model.neutrosophic import Neutrosophic, neutrosophic
from ntrans_ros.model.neutrotr import NeutroTR
from ntrans_ros.model.ordinal import OrdinalScale
from ntrans_ros.model.polish import Polish, Rules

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
    """Strides 16 to 1, for the multi-scale loss."""
    soundness: Tensor | None = None
    """With the repair: Nx2xHxW logits that a cell's nearest and its farthest reading are sound."""
    rules: Rules | None = None
    """With the repair: how each cell's pixels are settled."""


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
        self.stride1 = CellStage(width2)
        self.ordinal = nn.ModuleList(
            CORRECTIONS[architecture.correction](width, OrdinalScale(architecture.bins, span))
            for width, span in zip((width16, width8, width4), _ORDINAL_SPANS, strict=True)
        )
        if architecture.repair:
            self.doubt, self.polish = Doubt(), Polish(width2)
        self.colour_only = ColourOnlyHead()
        # A Laplace distribution's ratio, until training calibrates it.
        self.register_buffer("sigma_per_error", torch.tensor(2**0.5))

    def forward(self, cells: Cells) -> Prediction:
        """Doubt the readings, encode what is left with the colour, decode from coarse to fine, and polish."""
        known = is_positive(cells.coverage)  # Nx1xHxW, as are all maps without a note
        count = known.sum(dim=(2, 3), keepdim=True).clamp_min(1)
        level = cells.depth.sum(dim=(2, 3), keepdim=True) / count
        depth, nearest, farthest = ((image - level) * known for image in (cells.depth, cells.nearest, cells.farthest))
        cells = cells._replace(depth=depth, nearest=nearest, farthest=farthest)

        grey = channel_sum(cells.colour) / 3
        measurements = neutrosophic(depth, self.architecture.window, known)
        sets = [*neutrosophic(grey, self.architecture.window)[:3], *measurements[:3]]  # T, I and F of each
        if not self.architecture.neutrosophic:
            sets = [torch.zeros_like(grey)] * len(sets)
        colour = self.encoder.encode_colour(cells.colour, sets[1])  # NxCxH/2xW/2 to NxCxH/16xW/16
        if not self.architecture.repair:
            log_depth, log_error, stages = self._complete(cells, grey, sets, colour, depth, known, [])
            return Prediction(log_depth + level, log_error, measurements, level, stages)

        judged = self.doubt(cells, known, [*sets[3:], measurements.deviation, sets[1]], colour)
        estimate, log_error, stages = self._complete(cells, grey, sets, colour, *judged[1:])
        log_depth, rules = self.polish(estimate, log_error, stages[-1].features, cells, judged)
        return Prediction(log_depth + level, log_error, measurements, level, stages, judged.soundness, rules)

    def _complete(
        self,
        cells: Cells,
        grey: Tensor,
        sets: list[Tensor],
        colour: list[Tensor],
        depth: Tensor,
        weight: Tensor,
        doubts: list[Tensor],
    ) -> tuple[Tensor, Tensor, list[Estimate]]:
        """Log depth and log error from the evidence `depth`, which counts by `weight`; and the stages on the way."""
        fine, coarse = fine_evidence(cells.colour, depth, weight), coarse_evidence(depth, weight)  # strides 2 and 4
        partly_known = weight * (1 - cells.coverage).clamp_max(0.75)
        detail = squash(depth - enlarge(fine.prefill)) * weight
        if self.architecture.neutrosophic:  # a rejected reading is a hole
            sets = [*sets[:3], sets[3] * weight, torch.maximum(sets[4], 1 - weight), sets[5] * weight]
        pixels = as_features(*sets, grey, partly_known, detail)  # Nx9xHxW
        skip2, skip4, skip8, deepest = self.encoder(pixels, colour, [fine, coarse], doubts, sets[4])

        prefill = functional.avg_pool2d(coarse.prefill, 4)  # Nx1xH/16xW/16
        at16 = self.ordinal[0](Estimate(prefill, torch.zeros_like(prefill), self.stride16(deepest)))
        at8 = self.ordinal[1](self.stride8(at16, skip8, coarse))
        if not self.architecture.multi_scale:  # the coarse stages hand on their features only
            prefill = functional.avg_pool2d(coarse.prefill, 2)
            at8 = Estimate(prefill, torch.zeros_like(prefill), at8.features)
        at4 = self.ordinal[2](self.stride4(at8, skip4, coarse))
        at2 = self.stride2(at4, skip2, fine)
        last = at2._replace(spread=at2.spread + 0.5 * enlarge(at4.spread))
        log_depth, log_error = self.stride1(last, depth, is_positive(weight))
        at1 = Estimate(log_depth, log_error.exp(), at2.features)
        return log_depth, log_error, [at16, at8, at4, at2, at1] if self.architecture.multi_scale else [at4, at1]

    def from_colour(self, colour: Tensor) -> tuple[Tensor, Tensor]:
        """The colour-only head's answer for whole views. Training it leaves the encoder as it is."""
        encoder, training = self.encoder.colour, self.training
        with torch.no_grad():
            features = encoder.eval()(as_features(colour))
        encoder.train(training)
        answer: tuple[Tensor, Tensor] = self.colour_only(features)
        return answer

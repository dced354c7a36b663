"""From the decoder's estimate to a denoised surface, and to the rules by which each cell's pixels are settled."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ntrans_ros.model import doubt
from ntrans_ros.model.cells import Cells
from ntrans_ros.model.doubt import Judgement
from ntrans_ros.model.layers import (
    Head,
    as_features,
    blur,
    channel_sum,
    dilate,
    enlarge,
    erode,
    is_positive,
    repeat,
    squash,
)

_CUES = 16
_HIDDEN = 24
_LEAST_ERROR = 0.0005  # of the depth


class Rules(NamedTuple):
    """What `settle` needs of a cell besides its depth. Each is Nx1xHxW."""

    edge: Tensor
    """A logit: the cell lies at a jump in depth, so each pixel takes one side."""
    by_place: Tensor
    by_colour: Tensor
    lean: Tensor
    """These three weigh what speaks for the far side."""
    keep: Tensor
    keep_nearer: Tensor
    keep_farther: Tensor
    keep_at_edge: Tensor
    """Logits for keeping a reading that agrees with the surface, lies before it, or lies behind it."""
    filled_error: Tensor
    kept_error: Tensor
    """The expected relative error of a pixel that takes the surface, and of one that keeps its reading."""
    side_margin: Tensor
    keep_margin: Tensor
    """A choice whose logit is smaller than this may well be wrong."""


class Polish(nn.Module):
    """Each cell weighs its own readings, the decoder's estimate, and three ever smoother surfaces."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.from_coarser = nn.Conv2d(width + doubt.CHANNELS[0], _HIDDEN, 1)
        self.from_cues = nn.Conv2d(_CUES, _HIDDEN, 1)
        self.mix = nn.Conv2d(_HIDDEN, _HIDDEN, 1)
        self.head = Head(_HIDDEN, torch.tensor([-1.0, -2, -3, -3, -1, 1, 0.5, 0, 1, 0, 0, 0, 0, -5.5, 0, 0]))

    def forward(
        self, estimate: Tensor, log_error: Tensor, features: Tensor, cells: Cells, judged: Judgement
    ) -> tuple[Tensor, Rules]:
        """Log depth and the rules. `features` are the decoder's at stride 2."""
        start = estimate + judged.weight * (judged.depth - estimate)
        half = functional.avg_pool2d(start, 2)
        smoother = [
            blur(start),
            enlarge(blur(half)),
            enlarge(blur(blur(functional.avg_pool2d(half, 2))), 4),
        ]
        changes = [surface - start for surface in (estimate, *smoother)]
        known, soundness = is_positive(cells.coverage), judged.soundness.detach()
        differences = [
            *(8 * change for change in changes),
            erode(start) - start,
            dilate(start) - start,
            (cells.nearest - start) * known,
            (cells.farthest - start) * known,
            12 * (cells.farthest - cells.nearest),
        ]
        cues = as_features(
            squash(torch.cat(differences, dim=1).detach()),
            soundness * known / 4,
            judged.weight,
            cells.coverage,
            log_error.detach() / 2 + 2,
            cells.texture.clamp_max(2),
            squash(changes[0].detach()),
        )
        coarser = repeat(self.from_coarser(as_features(features, judged.features[0])))
        answer = self.head(torch.relu(self.mix(torch.relu(self.from_cues(cues) + coarser))))
        logits, *maps = torch.split(answer, [4] + [1] * len(Rules._fields), dim=1)
        scores, rules = logits.exp(), Rules(*maps)  # a softmax in which "no change" has the logit 0
        change = channel_sum(scores * torch.cat(changes, dim=1)) / (channel_sum(scores) + 1)
        return start + change, rules._replace(
            keep_nearer=rules.keep_nearer + soundness[:, :1],
            keep_farther=rules.keep_farther + soundness[:, 1:],
            filled_error=torch.exp(rules.filled_error + log_error) + _LEAST_ERROR,
            kept_error=torch.exp(rules.kept_error) + _LEAST_ERROR,
        )
